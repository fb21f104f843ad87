"""`daybook compare`, on ledgers whose right answer is known."""

import json
import random
from collections import Counter
from itertools import count

import pytest

from reports.reading.results import Account, Bill, Result, read_account
from reports.summary.change import change

SCORES = [0.5, 0.7, 0.6, 0.8, 0.4, 0.6]
WOBBLE = [0.01, -0.02, 0.02, 0.0, -0.01, 0.0]


def moved(by, wobble=1):
    return [score + by + wobble * each for score, each in zip(SCORES, WOBBLE, strict=True)]


@pytest.fixture
def folder(new_run):
    names = count()

    def folder(*arms):
        """Each arm is its strategy, its scores and anything else."""
        run = new_run(f"run{next(names)}")
        for memory, scores, *changes in arms:
            for seed, score in enumerate(scores):
                run.trial(memory, seed, score, **(changes[0] if changes else {}))
        return run.save()

    return folder


def arm(scores, agent="bot", memory="notes", **changes):
    """Trials as they are read from a ledger. A seed's scores may be a list, of its repeats."""
    world = {"business": "shop", "business_version": 1, "settings": {"days": 3}, "status": "finished"}
    return [
        Result(
            f"shop/{agent}/{memory}", agent, memory, seed=seed, score=score, outcome=1000 + 1000 * score,
            idle_outcome=1000, expert_outcome=2000, **world | changes,
        )
        for seed, repeats in enumerate(scores)
        for score in (repeats if isinstance(repeats, list) else [repeats])
    ]  # fmt: skip


def test_a_loss_exits_1_with_the_paired_interval_and_a_gain_exits_0(folder, daybook):
    old, new = folder(("notes", SCORES)), folder(("notes", moved(-0.2)))
    assert daybook("compare", old, new, code=1).out.startswith("Worse")
    found = daybook("compare", old, new, "--json", code=1).json()
    # The gaps have a deviation of 0.01414, and t is 2.571 for six seeds.
    gap = found["pairs"][0]["difference"]
    assert (gap["mean"], gap["low"], gap["high"]) == pytest.approx((-0.2, -0.21484, -0.18516), abs=1e-5)
    assert (found["verdict"], found["exit_code"]) == ("worse", 1)
    assert daybook("compare", new, old).out.startswith("Passed")
    assert "by 0.3 or more" in daybook("compare", old, new, "--margin", 0.3).out


@pytest.mark.parametrize(
    ("new", "margin", "verdict"),
    [
        (moved(0), 0, "passed"),
        (moved(-0.05), 0, "worse"),
        (moved(-0.05), 0.1, "passed"),
        (moved(-0.05), 0.05, "undecided"),
        (moved(-0.05), 0.02, "worse"),
        (moved(0), 0.005, "undecided"),
        (moved(0, wobble=10), 0, "undecided"),
        (SCORES[:3], 0, "passed"),
        (moved(-1, wobble=0)[:3], 0, "worse"),
        (moved(-0.05, wobble=0)[:3], 0.1, "passed"),
        (SCORES[:2], 0, "undecided"),
        (moved(-1)[:1], 0, "undecided"),
    ],
)
def test_the_verdict_follows_the_loss_the_margin_and_the_seeds(new, margin, verdict):
    assert change([arm(SCORES)], [arm(new)], margin).verdict == verdict


def test_too_few_seeds_exit_4_and_say_how_many_would_do(folder, daybook):
    # In the tables of the paired t-test, a gap of 0.707 deviations needs 18 pairs.
    out = daybook("compare", folder(("notes", SCORES)), folder(("notes", moved(0, 10))), code=4).out
    assert "about 18 seeds" in out


def test_repeats_are_averaged_and_are_no_more_seeds():
    (pair,) = change([arm([0.5, 0.5])], [arm([[0.1, 0.11, 0.12, 0.11], [0.2]])]).pairs
    assert (pair.difference.seeds, pair.new, pair.verdict) == (2, pytest.approx(0.155), "undecided")


@pytest.mark.parametrize("status", ["pending", "running", "paused", "failed"])
def test_an_unfinished_trial_is_never_a_pass_but_hides_no_loss(status):
    whole, broken = arm(SCORES), arm([0], status=status)
    assert change([whole], [whole + broken]).exit_code == 3
    assert change([whole + broken], [whole]).exit_code == 3
    assert change([whole], [broken]).exit_code == 3
    assert change([whole], [whole, arm([0], agent="added", status=status)]).exit_code == 3
    assert change([whole], [arm(moved(-0.5)) + broken]).exit_code == 1


def test_failed_trials_are_named_and_forks_are_left_out(folder, daybook):
    failed = ("notes", [None], {"status": "failed", "repeat": 2})
    fork = ("notes", [-5], {"kind": "fork", "repeat": 3})
    old = folder(("notes", SCORES), fork)
    assert (
        "the new run has 1 failed" in daybook("compare", old, folder(("notes", SCORES), failed), code=3).out
    )
    assert daybook("compare", old, folder(("notes", SCORES)), "--json").json()["pairs"][0]["old"] == 0.6


@pytest.mark.parametrize(
    ("old", "new", "partners"),
    [
        ("a/x", "b/y", "b/y"),
        ("a/x a/y", "b/y b/x", "b/x b/y"),
        ("a/x b/x", "b/y a/y", "a/y b/y"),
        ("a/x b/x", "c/x a/x", "a/x c/x"),
        ("a/x", "a/y a/x", "a/x"),
    ],
)
def test_arms_find_their_partners_when_a_model_or_strategy_changes(old, new, partners):
    found = change(*([arm(SCORES, *name.split("/")) for name in run.split()] for run in (old, new)))
    assert [pair.new_arm for pair in found.pairs] == [f"shop/{name}" for name in partners.split()]
    assert len(found.only_new) == len(new.split()) - len(old.split())


def test_a_dropped_or_doubtful_arm_is_refused_until_the_arms_are_chosen(folder, daybook):
    two, one = folder(("none", moved(-0.3)), ("journal", SCORES)), folder(("diary", SCORES))
    assert "it is not clear whether" in daybook("compare", one, two, code=2).err
    assert "none has no partner" in daybook("compare", two, folder(("journal", SCORES)), code=2).err
    assert "diary -> shop/bot/journal" in daybook("compare", one, two, "--new-arm", "Journal").out
    assert "Did you mean 'journal'" in daybook("compare", one, two, "--new-arm", "jornal", code=2).err
    assert "would always pass" in daybook("compare", two, two / "ledger.duckdb", code=2).err
    daybook("compare", two, two, "--old-arm", "journal", "--new-arm", "none", code=1)


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"days": 5}, "days was 3 and is 5"),
        ({"business_version": 2}, "version was 1 and is 2"),
        ({"business": "farm"}, "business was shop and is farm"),
        ({"expert_outcome": 2001}, "does not behave the same"),
    ],
)
def test_unlike_worlds_are_refused(folder, daybook, changes, why):
    assert (
        why in daybook("compare", folder(("notes", SCORES)), folder(("notes", SCORES, changes)), code=2).err
    )


def test_a_business_that_was_edited_is_refused_although_its_baselines_stand(new_run, daybook):
    runs = [new_run(name) for name in ("old", "new")]
    for run in runs:
        for trial in run.arm("notes", SCORES):
            run.add("specs", trial, spec=json.dumps({"identity": {"business": run.folder.name}}))
    assert "Was its code edited" in daybook("compare", *(run.save() for run in runs), code=2).err


def test_only_shared_seeds_count_and_the_rest_are_named(folder, new_run, daybook):
    old, elsewhere = folder(("notes", SCORES)), new_run("elsewhere")
    assert "2 seeds left out" in daybook("compare", old, folder(("notes", SCORES[:4]))).out
    elsewhere.trial("notes", 99)
    assert "no seed in common" in daybook("compare", old, elsewhere.save(), code=2).err


def test_a_business_with_no_expert_is_compared_on_outcome(new_run, daybook):
    runs = [new_run(name) for name in ("old", "new")]
    for run, scores in zip(runs, (SCORES, moved(-0.2)), strict=True):
        for seed, score in enumerate(scores):
            run.trial("notes", seed, None, outcome=round(1000 * score), expert_outcome=None)
    folders = [run.save() for run in runs]
    assert "--margin is in GBP" in daybook("compare", *folders, code=1).out
    daybook("compare", *folders, "--margin", 250)


def test_trouble_never_exits_1(folder, daybook, monkeypatch):
    from ledger.files import LedgerHeld

    old = folder(("notes", SCORES))
    assert "not a run folder" in daybook("compare", old, "nowhere", code=2).err
    assert "has no trials" in daybook("compare", old, folder(), code=2).err
    for margin in ("-0.1", "nan"):
        assert "--margin is" in daybook("compare", old, old, "--margin", margin, code=2).err

    def held(*_, **__):
        raise LedgerHeld("Another client has the ledger open.")

    # A real hold is waited on for 15 seconds first.
    monkeypatch.setattr("ledger.reading.attach", held)
    assert "Another client" in daybook("compare", old, old, code=2).err


def test_false_alarms_and_false_passes_are_held_to_their_rate():
    rng = random.Random(1)

    def run(mean, arms):
        return [arm([rng.gauss(mean, 0.1) for _ in range(6)], f"a{n}") for n in range(arms)]

    # 2.5% of 400 is 10. Four arms with no correction would give 39.
    assert 2 <= Counter(change(run(0.6, 4), run(0.6, 4)).verdict for _ in range(400))["worse"] <= 20
    assert 2 <= Counter(change(run(0.6, 1), run(0.5, 1)).verdict for _ in range(400))["passed"] <= 20


def test_an_account_keeps_the_memorys_bill_apart_and_takes_no_unknown_cost_for_zero(written):
    first, second = written.arm("notes", [0.5, 0.6])
    fork, (unpriced,) = written.trial("notes", 0, kind="fork", repeat=2), written.arm("other", [0.5])
    for trial, cost in ((first, 1), (second, 2), (fork, 4), (unpriced, None), (unpriced, 1)):
        written.call(trial, cost_usd=cost, output_tokens=10)
    asked = {"day": 1, "wake": 1, "step": 0, "seq": 1, "service": "model", "purpose": "", "request": "{}"}
    used = {"model": "m2", "input_tokens": 7, "output_tokens": 3, "cost_usd": 0.5}
    written.add("memory_calls", first, **asked, **used, called_at="2026-01-01T00:00:00Z")
    folder = written.save()
    assert read_account(folder, ["shop/bot/notes"]) == Account(
        Bill(3, 4000, 20), Bill(0.5, 7, 3), ["m1"], edited=False, unconfined=False
    )
    other = read_account(folder, ["shop/bot/other"])
    assert (other.agent.usd, other.memory) == (None, None)
