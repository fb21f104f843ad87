"""Several folders are one study only where they hold the same things."""

from pathlib import Path

import pytest

import reports
import trials

ANALYSIS = {"comparisons": [["scratchpad", "none"]], "primary": "outcome"}


@pytest.fixture
def run(tmp_path, bakery, monkeypatch):
    monkeypatch.chdir(tmp_path)
    usual = {"businesses": bakery, "memory": ["none", "scratchpad"], "seeds": "0-2", "days": 8}
    return lambda out, **keys: trials.run(out=out, workers=0, regret=False, **usual | keys)


def report():
    summary = reports.summarise(reports.load("a", "b"))
    gains = sorted((c.difference.seeds, c.difference.mean) for c in summary.comparisons if c.against_control)
    return summary, gains, {caution.code: caution.text for caution in summary.warnings}


def own_gain(folder):
    comparison = reports.compare(reports.load(folder))[0]
    return comparison.difference.seeds, comparison.difference.mean


def test_other_seeds_of_the_same_arms_are_pooled_wherever_their_files_are(run, bakery):
    Path("copy.py").write_text(f"{Path(bakery).read_text()}\n# A comment.\n")
    run("a"), run("b", seeds="3-5", businesses="copy.py")

    summary, gains, cautions = report()

    assert len(summary.arms) == 2 and [seeds for seeds, _ in gains] == [6]
    assert "pooled" in cautions and "kept_apart" not in cautions


@pytest.mark.parametrize(
    ("second", "why"),
    [
        ({"agents": {"name": "apprentice", "slip": 0.5}, "seeds": "3-5"}, "the agent's"),
        ({"max_turns": 3, "seeds": "3-5"}, "the agent's"),
        ({}, "the same seeds"),
        ({"businesses": "dearer.py", "seeds": "3-5"}, "the business"),
    ],
)
def test_unlike_runs_are_kept_apart_each_with_its_own_control(run, bakery, second, why):
    Path("dearer.py").write_text(Path(bakery).read_text().replace("= 400, 150", "= 500, 150"))
    run("a"), run("b", **second)

    summary, gains, cautions = report()

    assert len({arm.label for arm in summary.arms}) == 4 and why in cautions["kept_apart"]
    assert gains == sorted(map(own_gain, "ab"))


def test_a_strategy_of_one_name_and_two_sources_is_two_arms(run, daybook):
    daybook("new", "memory", "own")
    run("a", memory="own.py")
    Path("own.py").write_text(f"{Path('own.py').read_text()}\nOwn.instructions += ' Be brief.'\n")
    run("b", memory="own.py", seeds="3-5")

    assert [arm.memory for arm in report()[0].arms] == ["own (a)", "own (b)"]


def test_one_folders_analysis_is_not_applied_to_anothers_seeds(run):
    run("a", analysis=ANALYSIS), run("b", seeds="3-5")

    summary, _, cautions = report()

    assert summary.analysis.primary is None and "named in the study file" not in summary.methods
    assert "analyses_differ" in cautions


def test_an_analysis_that_both_folders_name_is_applied_within_each(run):
    run("a", analysis=ANALYSIS), run("b", analysis=ANALYSIS, agents={"name": "apprentice", "slip": 0.5})

    summary, gains, _ = report()

    assert len(summary.comparisons) == 2 and gains == sorted(map(own_gain, "ab"))


def test_a_trial_too_short_to_have_a_score_is_not_perfect(run, new_run):
    short = run("a", agents="expert", days=1)
    (earlier := new_run("earlier")).trial("none", 0, None, outcome=1000, perfect=True)

    assert short.trials["score", "perfect"].unique().rows() == [(None, None)]
    for folder in (short.folder, earlier.save()):
        assert trials.Run(folder).sql("SELECT count(perfect) FROM leaderboard").item() == 0
        assert not any(arm.perfect.seeds for arm in reports.summarise(reports.load(folder)).arms)
