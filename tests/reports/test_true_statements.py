"""Things that a report could easily say, and that would not be so."""

import os
import subprocess

import numpy as np

import reports
from tests.pages.runs import rows, value

BASE = np.array([0.30, 0.45, 0.20, 0.50, 0.35, 0.40])
JITTER = np.array([0.01, -0.01, 0.02, -0.02, 0.0, 0.005])


def warning(summary, code):
    (text,) = (found.text for found in summary.warnings if found.code == code)
    return text


def test_a_trial_with_no_runner_is_paused_with_its_cause_day_and_last_progress(written):
    written.notes(written.trial("journal", 0, None, status="running", days=9, days_done=2), ["a", "b"])
    text = warning(written.summary(), "paused")
    assert text.startswith("1 trial paused after day 2 of 9, with the last progress at 202")
    assert text.endswith(f"The runner ended without warning. To go on: daybook resume {written.folder}")
    assert value(written.folder, "SELECT status FROM trials") == "paused"


def test_the_verdict_names_the_businesses_where_notes_won_and_the_rest_are_ranked(written):
    for business, gain in (("farm", 0.3 + JITTER), ("mill", 0.2 - JITTER), ("shop", 90 * JITTER)):
        written.arm("none", BASE.tolist(), business=business)
        for memory, more in (("journal", 0), ("scratchpad", 0.05)):
            written.arm(memory, (BASE + gain + more).tolist(), business=business)
    summary = written.summary()
    claims = [finding.claim for finding in summary.verdict]
    assert "Across 3 businesses, journal cannot yet be told from no notes." in claims
    assert "In farm and mill, scratchpad and journal did better than no notes." in claims
    assert [c.a for c in summary.comparisons if c.business == "farm" and c.b == "none"] == [
        "scratchpad",
        "journal",
    ]


def test_comparisons_that_are_not_spelt_out_are_still_named(written, printed):
    written.arm("none", BASE.tolist())
    for place, memory in enumerate("abcdef"):
        written.arm(memory, (BASE + 0.1 * place + JITTER).tolist())
    summary = written.summary()
    assert [finding.claim for finding in summary.verdict[-2:]] == [
        "In shop, b did better than no notes.",
        "In shop, a cannot yet be told from no notes.",
    ]
    results = printed(summary).split("Results")[1].splitlines()[2:9]
    assert [line.split()[0] for line in results] == [*"fedcba", "none"]


def test_score_and_cost_come_from_the_same_trials_and_no_unknown_cost_is_averaged_away(written, printed):
    for trial in written.arm("none", [0.1, 0.2], cost_usd=1):
        written.call(trial, cost_usd=1)
    written.call(written.trial("none", 2, None, status="paused", cost_usd=40), cost_usd=40)
    written.trial("journal", 0, cost_usd=2)
    written.trial("journal", 1, cost_usd=None)
    summary = written.summary()
    assert [arm.cost_usd for arm in summary.arms] == [None, 1]
    assert summary.comparisons[0].cost_usd.mean is None
    assert summary.usage[0].spent_usd == 42 and "unfinished trials" in printed(summary)


def test_a_memory_with_no_price_makes_the_whole_unknown_and_is_no_change_of_model(written):
    written.call(trial := written.trial("mem0", 0))
    written.add("memory_calls", trial, service="model", model="other", input_tokens=300, output_tokens=9)
    written.add("memory_calls", trial, service="embeddings", model="local", cost_usd=0)
    summary = written.summary()
    (used,) = summary.usage
    assert (used.memory_calls, used.uncounted) == (2, 0)
    assert (used.input_tokens, used.spent_usd, used.agent_spent_usd) == (2300, None, 0.01)
    assert rows(written.folder, "SELECT cost_usd, memory_cost_usd FROM costs") == [
        {"cost_usd": None, "memory_cost_usd": None}
    ]
    assert warning(summary, "unpriced") and "changed during" not in str(summary.warnings)


def test_a_command_that_ran_unconfined_is_named_and_tokens_that_it_kept_quiet_are_unknown(written, printed):
    for agent, confined in (("boxed", True), ("free", False), ("old", None)):
        trial = written.trial("journal", 0, agent=agent, agent_kind="command", confined=confined)
        written.add("command_runs", trial, confined=confined, cost_usd=0.5)
    summary = written.summary()
    assert "of free and old ran unconfined in 2 trials" in warning(summary, "unconfined")
    assert "free and old ran unconfined" in summary.methods
    assert ["boxed", "1", "unknown", "unknown", "$0.50"] in map(str.split, printed(summary).splitlines())


def test_a_trend_has_its_interval_and_the_seeds_that_it_rests_on(written, printed):
    for seed in range(4):
        for memory, late in (("none", "missed"), ("journal", "applied")):
            steps = [(1, "missed")] * (seed == 0) + [(3, late)]
            written.lesson(written.trial(memory, seed), steps)
    assert "+100 on 1 seed" in printed(written.summary())


def test_a_missing_score_has_its_reason(written, printed):
    written.trial("journal", 0, None, outcome=5)
    written.trial("none", 0, None, status="paused")
    text = " ".join(printed(written.summary()).split())
    assert "No score for journal: the expert's lead over doing nothing is too small." in text
    assert "No score for none: no trial has finished." in text


def test_notes_that_stay_stale_are_one_regression_with_one_first_day(written):
    for seed in range(12):
        for memory, step in (("none", "applied"), ("journal", "stale")):
            trial = written.trial(memory, seed, days=28)
            written.lesson(trial, [(day, "applied") for day in range(1, 29)], name="Ford")
            written.lesson(trial, [(9, "reversed"), *((day, step) for day in range(10, 29))], kind="reversed")
    found = reports.regressions(written.load())
    assert [(fall.among, fall.first_day, fall.last_day) for fall in found] == [("reversed", 10, 28)]


def test_the_coach_is_never_cut_by_the_cap(daybook):
    options = (
        "--set",
        "difficulty=hard",
        "--set",
        "memory.cap=100",
        "--days",
        6,
        "--no-regret",
        "--no-report",
    )
    daybook(
        "run",
        "--business",
        "desk",
        "--memory",
        "coached",
        "--seeds",
        0,
        "--out",
        "r",
        "--workers",
        0,
        *options,
    )
    assert reports.notes_health(reports.load("r"))["shown"].item() > 100


def test_long_transcripts_are_read_whole(written):
    written.notes(written.trial("transcript", 0, days=700), [f"{day:100000}" for day in range(700)])
    assert reports.notes_health(written.load())["size"].to_list() == [100_000]


def test_the_page_is_rewritten_although_nobody_reads_to_the_end(written, program):
    written.arm("journal", [0.1, 0.2])
    page = written.save() / "report.html"
    page.write_text("old")
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [program, "report", written.folder], stdout=writing, stderr=subprocess.PIPE, text=True
    )
    os.close(writing)
    assert "journal" in page.read_text() and "Traceback" not in done.stderr
