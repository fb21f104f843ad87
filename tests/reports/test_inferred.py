"""The measures of inferred lessons, on choices written by hand."""

import numpy as np
import pytest

import reports


def play(run, memory, shares, *, scale=1, seeds=8, **changes):
    """Each day has ten choices, and takes the best of them often enough to gain about that day's share."""
    rng = np.random.default_rng(len(memory))
    for trial in run.arm(memory, [0.5] * seeds, days=len(shares), **changes):
        for day, share in enumerate(shares, 1):
            for right in rng.random(10) < (1 + 2 * share) / 3:
                run.choice(trial, day, 0 if right else -15 * scale, fixed=-10 * scale)


def test_value_share_is_a_ratio_of_sums_that_counts_waste_on_a_day_with_nothing_to_gain(written):
    first, second = written.arm("journal", [0.5, 0.5])
    written.choice(first, 1, made=-5, fixed=-20, expert=-2)
    written.choice(second, 1, made=-25, fixed=0, kind="rule", wasted=25)
    study = written.load()
    for frame in (reports.learning_curve(study), reports.learning_gain(study)):
        (row,) = frame.to_dicts()
        assert (row["value_share"]["mean"], row["expert_value_share"]["mean"]) == pytest.approx((-0.5, 0.9))
        assert (row["value_share"]["seeds"], row["share"]["seeds"]) == (2, 0)
    assert reports.causes_by_arm(study).unnest("wasted")["mean"].to_list() == [12.5]


def test_a_gain_in_value_uses_only_the_seeds_that_both_arms_finished(written):
    for trial, made in zip(written.arm("journal", [0.5] * 3), (-2, -4, -100), strict=True):
        written.choice(trial, 1, made)
    for trial in written.arm("none", [0.5] * 2):
        written.choice(trial, 1, -10)
    gain = reports.learning_gain(written.load())["value_gain"][0]
    assert (gain["seeds"], gain["mean"]) == (2, pytest.approx(0.7))


def test_chances_on_reversed_and_false_lessons_are_counted_apart(written):
    trial = written.trial("none", 0)
    written.lesson(trial, [(1, "missed"), (2, "reversed"), (2, "applied"), (3, "applied"), (3, "stale")])
    written.lesson(trial, [(3, "applied")], name="Ford", kind="rumour")
    (row,) = reports.learning_gain(written.load()).to_dicts()
    shares = [row[name]["mean"] for name in ("share", "reversed_share", "false_share")]
    assert shares == pytest.approx([0, 2 / 3, 1])


def test_a_learner_is_judged_on_value_and_one_that_only_copies_is_told_apart(written, printed):
    written.define(analysis={"primary": "learning", "comparisons": [["journal", "playbook"]]})
    for memory, shares in (("none", [0] * 6), ("playbook", [0] * 6), ("journal", [0, 0.4, 0.8, 0.8, 1, 1])):
        play(written, memory, shares, seeds=10)
    for trial in written.rows["trials"]:
        written.lesson(trial["trial_id"], [(1, "applied" if trial["memory"] == "playbook" else "missed")])
    summary = written.summary()
    called = [(row.learned_inferred, row.learned_told, row.learner) for row in summary.learning_gain]
    assert called == [(True, False, True), (False, False, False), (False, True, True)]
    assert summary.learning_gain[0].value_trend.low > 0.4
    assert [(c.measure, c.verdict) for c in summary.comparisons] == [("value_share", "better")]
    assert "journal learned from experience" in printed(summary)
    assert "playbook learned told lessons" in printed(summary)
    assert summary.regressions == []


def test_a_fall_in_value_is_a_regression_whatever_the_size_of_the_money(new_run):
    found = []
    for scale in (0.01, 1000):
        run = new_run(f"times {scale}")
        play(run, "journal", [0.8] * 6 + [-0.3] * 4, scale=scale)
        (fall,) = reports.regressions(run.load())
        found.append((fall.among, fall.first_day, fall.last_day, fall.share < 0, fall.p))
    assert found[0] == found[1] and found[0][:4] == ("value", 7, 10, True)


def test_a_cause_is_found_by_a_run_of_right_choices_and_not_by_a_lucky_one(written):
    trial = written.trial("journal", 0, days=12)
    for lesson, rights in (("found", [1, 0, 0, *[1] * 6]), ("lucky", [1, 1, 0] * 3), ("brief", [1] * 5)):
        written.cause(trial, lesson, "lag", began=2)
        for day, right in enumerate(rights, 2):
            written.choice(trial, day, 0 if right else -15, kind="lag", lesson=lesson)
    study = written.load()
    traces = reports.cause_traces(study)["lesson", "found_day", "days_to_find", "days_to_let_go"]
    assert traces.rows() == [("found", 5, 3, None), ("lucky", None, 9, None)]
    assert reports.causes_by_arm(study)["causes", "found"].rows() == [(2, 1)]


def test_an_ended_cause_is_held_until_the_agent_moves_on_and_a_later_slip_is_not_holding_it(written):
    trial = written.trial("journal", 0, days=14)
    written.cause(trial, "hub", "lag", began=1, ended=7)
    written.cause(trial, "next hub", "lag", began=7)
    written.cause(trial, "glass", "rule", began=1, ended=7)
    for day in range(1, 7):
        written.choice(trial, day, 0, kind="lag", lesson="hub")
        written.choice(trial, day, 0, kind="rule", lesson="glass")
    for day, stale in enumerate(["hub", None, "hub", None, None, None, "hub"], 7):
        written.choice(trial, day, -15, kind="lag", lesson="next hub", stale_lesson=stale)
    for day in (8, 12):
        written.choice(trial, day, -4, fixed=0, kind="rule", stale_lesson="glass", wasted=4)
    held = reports.cause_traces(written.load())["lesson", "days_to_let_go"]
    assert held.rows() == [("glass", 6), ("hub", 3), ("next hub", None)]


def test_inferred_lessons_are_not_traced_by_name(written):
    trial = written.trial("journal", 0)
    written.notes(trial, ["glass"] * 3)
    written.lesson(trial, [(1, "revealed"), (3, "reversed")], name="glass", kind="rule")
    written.lesson(trial, [(1, "revealed")])
    assert reports.lesson_traces(written.load()).lessons["lesson"].to_list() == ["Mill Lane"]
