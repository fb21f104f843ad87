"""The standard suite: its run, its results files and their ranking."""

import json
from pathlib import Path

import pytest
import yaml
from msgspec.structs import replace

from reports.reading.results import Bill
from reports.reading.suite import REPORTING_SEEDS, TUNING_SEEDS, Suite
from reports.summary import suite_file
from tests.standin.server import StandIn
from trials.play.spec import VERSION, Progress
from trials.play.trial import play_scripted
from trials.running import suite as suites

QUICK, FULL = Suite("quick", False), Suite("full", False)
SHIPPED = suite_file.SCRIPTED / QUICK.name
MODEL = "anthropic:claude-sonnet-5-5"


def saved(name, like="conclusions-scratchpad", gain=lambda seed: 0, **changes):
    """A file as `daybook suite` would write it, for a player who gains so much score on a shipped one."""
    results = suite_file.read(SHIPPED / f"{like}.json")
    trials = [
        replace(t, outcome=t.outcome + gain(t.seed) * (t.expert_outcome - t.idle_outcome))
        for t in results.trials
    ]
    agent = replace(results.agent, label=name, bill=Bill(21.5, 1000, 100))
    fields = {"agent": agent, "trials": trials, "score": suite_file.figure(trials)} | changes
    suite_file.write(replace(results, **fields), path := Path(f"{name}.json"))
    return path


def test_one_command_plays_the_suite_and_writes_what_was_shipped(daybook):
    done = daybook("suite", "--agent", "apprentice", "--memory", "none", "--workers", 0, "--json")
    (entry,) = [entry for entry in done.json()["entries"] if entry["rank"]]
    ours, shipped = suite_file.read(Path(entry["file"])), suite_file.read(SHIPPED / "apprentice-none.json")
    assert (ours.trials, ours.score, ours.agent) == (shipped.trials, shipped.score, shipped.agent)
    folder = Path(entry["file"]).parent
    (row,) = daybook("sql", folder, "SELECT score, score_se FROM leaderboard", "--format", "json").json()
    # t is 2.131 for 16 seeds.
    reach = 2.1314 * row["score_se"]
    assert (ours.score.low, ours.score.high) == pytest.approx(
        (row["score"] - reach, row["score"] + reach), 1e-4
    )
    assert done.err.count("trials finished") == 5
    assert daybook("compare", entry["file"], folder).out.startswith("Passed")
    assert "not both" in daybook("report", entry["file"], folder, code=2).err


@pytest.mark.parametrize("place", range(6))
def test_the_shipped_results_are_what_the_scripted_players_get_today(place):
    """Each is played on a seed of its own. To remake them: python -m benchmarks.suite_scripted"""
    full, quick = (suite_file.scripted_results(suite.name)[place] for suite in (FULL, QUICK))
    assert quick.trials == [trial for trial in full.trials if trial.business == "fleet"]
    agent = {"name": full.agent.name, **full.agent.options}
    plan, _ = suites.load(FULL, None, {"agent": [agent], "memory": [full.memory.name]}, Path("unused"))
    for spec in (spec for spec in plan.trials if spec.seed == REPORTING_SEEDS[place]):
        (shipped,) = [t for t in full.trials if (t.business, t.seed) == (spec.business_name, spec.seed)]
        commit, _ = play_scripted(spec, Progress(), None, spec.last_wake)
        assert commit.played.outcome == round(100 * shipped.outcome)
        if full.agent.name in ("idle", "expert"):
            assert all(trial.score == (full.agent.name == "expert") for trial in full.trials)


def test_tuning_never_plays_a_seed_for_reporting():
    plan, folder = suites.load(Suite("quick", True), None, {"agent": ["idle"]}, None)
    assert (
        {spec.seed for spec in plan.trials} == set(TUNING_SEEDS) - set(REPORTING_SEEDS) == set(TUNING_SEEDS)
    )
    assert folder != suites.load(QUICK, None, {"agent": ["idle"]}, None)[1]


@pytest.mark.parametrize(
    "line", ["seeds = 3", "Days = 5", "max-turns = 9", "business = 'cash'", "settings.lessons = 1"]
)
def test_what_the_suite_fixes_cannot_be_changed(daybook, line):
    Path("s.toml").write_text(f"agent = 'idle'\n{line}")
    assert "fixes" in daybook("suite", "s.toml", code=2).err
    assert not Path("runs").exists()


def test_a_mid_sized_model_is_about_25_dollars_and_needs_a_cap_that_covers_it(daybook):
    refusal = daybook("suite", "--agent", MODEL, code=2).err
    assert 20 < float(refusal.partition("estimated at $")[2].partition(",")[0]) < 30
    assert "--max-cost" in refusal and not Path("runs").exists()
    assert "say who plays" in daybook("suite", code=2).err


def test_a_suite_that_pauses_has_no_figure(daybook):
    with StandIn() as server:
        flags = ["--agent", MODEL, "--base-url", server.url, "--max-cost", 0, "--workers", 0, "--out", "r"]
        done = daybook("suite", *flags, code=3)
    assert "may pause" in done.err and "repeat the command with --max-cost" in done.err
    assert done.err.count(" paused after day 0") == 1
    assert not done.out and not list(Path("r").glob("*.json"))


def test_files_are_ranked_among_the_scripted_players_with_paired_gaps(daybook):
    files = [
        saved("middle"),
        saved("best", gain=lambda seed: 0.02 + seed % 2 / 100),
        saved("near", gain=lambda seed: 0.2 * (seed % 2) - 0.101),
    ]
    found = daybook("report", *files, files[0], "--json").json()
    assert [(entry["rank"], entry["agent"]["label"]) for entry in found["entries"] if entry["rank"]] == [
        *enumerate(["best", "middle", "near"], 1)
    ]
    assert [gap["reliable"] for gap in found["gaps"]] == [True, False, False]
    assert found["gaps"][0]["difference"]["mean"] == pytest.approx(0.025)
    out = daybook("report", *files, "--out", "paper").out
    assert (
        r"1 & best/scratchpad & 0.65 (0.60 to 0.70) & \$21.50" in Path("paper/tables/ranking.tex").read_text()
    )
    assert "expert/none (scripted)" in out and "$21.50" in out


def test_a_file_outlasts_being_saved_by_other_tools(daybook):
    path = saved("mine")
    before = daybook("report", path).out
    values = json.loads(
        path.read_text(), parse_float=lambda text: int(x) if (x := float(text)) % 1 == 0 else x
    )
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_text(json.dumps(values, indent=4, sort_keys=True), encoding=encoding, newline="\r\n")
        assert daybook("report", path).out == before


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (lambda text: text.replace('"outcome": ', '"outcome": 1', 1), "checksum"),
        (lambda text: text.replace("21.5", "2.5"), "checksum"),
        (lambda text: text.replace("21.5", "NaN"), "edited or damaged"),
        (lambda text: text.replace('"cautions"', '"notes"'), "edited or damaged"),
        (lambda text: text.replace("daybook-1-", "daybook-2-"), "has version 1 of the suite"),
        (lambda text: text[:300], "not valid JSON"),
        (lambda text: "[" * 100_000, "not valid JSON"),
        (lambda text: "[1, 2]", "not a results file"),
        (lambda text: text + " " * 1_000_000, "is over"),
    ],
)
def test_a_damaged_or_edited_file_is_refused(daybook, edit, why):
    path = saved("mine")
    path.write_text(edit(path.read_text()))
    assert why in daybook("report", path, code=2).err


def test_a_sound_checksum_does_not_excuse_other_trials_or_another_suite(daybook):
    trials = suite_file.read(saved("mine")).trials
    tuning = [replace(trial, seed=seed) for trial, seed in zip(trials, TUNING_SEEDS, strict=True)]
    for why, changes in {
        "exactly the 16 trials": {"trials": trials[1:]},
        "not that of its trials": {"score": suite_file.figure(trials[:4])},
        "cannot be scored": {"trials": [replace(t, idle_outcome=t.expert_outcome) for t in trials]},
        "other worlds": {"trials": [replace(t, idle_outcome=t.idle_outcome + 0.01) for t in trials]},
        "Only results of one suite": {"trials": tuning, "suite": "daybook-1-quick-tuning"},
    }.items():
        assert why in daybook("report", "mine.json", saved("other", **changes), code=2).err
    assert "cannot be read" in daybook("report", "missing.json", code=2).err


def test_a_results_file_names_no_server_and_no_folder():
    options = {"command": ["/home/ana/bin/bot", "-v"], "model": {"name": "m", "base_url": "http://10.0.0.1"}}
    assert suites._public(options) == {"command": ["bot", "-v"], "model": {"name": "m"}}


def test_the_citation_is_of_this_version():
    citation = yaml.safe_load((Path(__file__).parents[2] / "CITATION.cff").read_text())
    assert citation["version"] == VERSION
