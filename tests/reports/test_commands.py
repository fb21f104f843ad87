import subprocess
import sys

import pytest


def test_report_fills_in_regret_and_gives_the_same_answer_as_text_and_json(daybook, bakery, monkeypatch):
    arms = ("--memory", "none", "--memory", "scratchpad", "--seeds", "0-5", "--days", "12")
    daybook("run", "--business", bakery, *arms, "--out", "r", "--workers", "0", "--no-regret", "--no-report")
    summary = daybook("report", "r", "--json").json()

    gain, saved = summary["memory_gain"][0]["outcome"]["mean"], summary["regret"][1]["saved"]["mean"]
    control, keeper = (row["unattributed"] for row in summary["regret"])
    assert gain > 0 and saved + control - keeper == pytest.approx(gain)
    text = daybook("report", "r").out
    assert summary["verdict"][0]["claim"] == "In bakery, scratchpad did better than no notes."
    assert summary["verdict"][0]["claim"] in text
    assert summary["methods"] in text.splitlines()
    monkeypatch.setenv("COLUMNS", "80")
    lines = daybook("report", "r").out.splitlines()
    assert max(map(len, lines)) <= 80 and not any(line.endswith(" ") for line in lines)
    assert "no paid model calls" in daybook("plan", "r", "--budget", "50").out


def test_plan_says_how_many_seeds_a_budget_buys(daybook, written):
    written.arm("none", [0.3, 0.4, 0.5], cost_usd=1)
    written.arm("journal", [0.5, 0.5, 0.8], cost_usd=2)
    folder = written.save()
    assert "$40.00 buys 13 seeds" in daybook("plan", folder, "--budget", "40").out
    assert "cannot tell a difference" in daybook("plan", folder, "--budget", "4").out
    assert daybook("plan", folder, "--budget", "40", "--json").json()["seeds"] == 13


def test_bad_input_is_named(daybook, written):
    assert "not a run folder" in daybook("report", "nowhere", code=2).err
    assert "no trial of the pilot" in daybook("plan", written.save(), "--budget", "5", code=2).err
    for budget in ("0", "nan", "inf"):
        assert "--budget must be" in daybook("plan", written.folder, "--budget", budget, code=2).err


def test_the_runner_can_use_reports_text_without_loading_polars():
    code = "import sys, reports.text; assert not {'polars', 'scipy', 'numpy'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_plan_warns_of_a_pilot_that_sat_at_the_ceiling(daybook, bakery):
    arms = ("--agent", "random", "--agent", "expert", "--seeds", "0-2")
    daybook("run", "--business", bakery, *arms, "--out", "r", "--workers", 0, "--no-report", "--no-regret")
    assert daybook("plan", "r", "--budget", 5, "--json").json()["at_a_bound"] == ["bakery/expert/scratchpad"]
    assert "spread may be far too small" in daybook("plan", "r", "--budget", 5).out
