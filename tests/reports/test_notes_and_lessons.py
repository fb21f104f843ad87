import json

import pytest

import reports
from reports.measures.traces import trace_trial

NOTE = "- avoid mill lane"
OTHER = "- Mill Laneway is fine"
MISSED_ON_5 = [(2, "revealed"), (5, "missed")]


@pytest.mark.parametrize(
    ("steps", "left", "shown", "expected"),
    [
        (MISSED_ON_5, [OTHER] * 5, None, ("never_written", "omitted", 2)),
        (MISSED_ON_5, ["", "", "", "", NOTE], None, ("never_written", "omitted", 2)),
        (MISSED_ON_5, ["", NOTE, NOTE, "", ""], None, ("lost", "deleted", 4)),
        (MISSED_ON_5, ["", NOTE, "", NOTE, NOTE], None, ("ignored", "shown", None)),
        (MISSED_ON_5, ["", *[NOTE] * 4], ["", "", NOTE, "", ""], ("lost", "out_of_view", 3)),
        (MISSED_ON_5, ["", *[NOTE] * 4], [""] * 5, ("ignored", "stored", None)),
        ([(5, "missed"), (5, "revealed")], [""] * 5, None, ("never_written", "not_seen", None)),
        (
            [(1, "revealed"), (3, "reversed"), (5, "stale")],
            [NOTE] * 5,
            None,
            ("never_written", "not_updated", 3),
        ),
        (
            [(1, "revealed"), (3, "reversed"), (5, "stale")],
            [NOTE, NOTE, *["Mill Lane is mended"] * 3],
            None,
            ("ignored", "shown", None),
        ),
    ],
)
def test_a_miss_is_classed_and_linked_to_the_wake_at_fault(written, steps, left, shown, expected):
    trial = written.trial("journal", 0, days=5)
    written.notes(trial, left, shown)
    written.lesson(trial, steps)
    assert reports.lesson_traces(written.load()).chances["cause", "how", "fault_wake"].rows() == [expected]


def test_news_that_an_old_ledger_gave_to_the_wake_before_is_blamed_on_the_day_it_was_said(written):
    trial = written.trial("scratchpad", 0, days=5)
    written.notes(trial, [""] * 5)
    written.lesson(trial, [(3, "revealed"), (5, "missed")])
    written.rows["lessons"][0]["wake"] = 2
    assert [(fault.fault_wake, fault.fault_day) for fault in written.summary().faults] == [(3, 3)]


def test_raw_history_mentions_a_lesson_only_while_it_holds_the_sentence_that_told_it(written):
    days = [f"Day {day}\nRound 1 | Mill Lane\n\n> end_wake {{}}" for day in range(1, 7)]
    days[1] = f"Sam: Mill Lane is all holes.\n{days[1]}"
    trial = written.trial("transcript", 0, days=6)
    written.notes(trial, ["\n".join(days[max(0, day - 2) : day]) for day in range(1, 7)])
    written.lesson(trial, [(2, "revealed"), (4, "missed"), (6, "missed")])
    study = written.load()
    (trace,) = trace_trial(study.steps, study.notes).values()
    assert (trace.kept, trace.in_view) == ([2, 3], [3, 4])
    assert [(chance.how, chance.fault_day) for chance in trace.chances()] == [("shown", None), ("deleted", 4)]


def test_a_retrieved_sentence_is_in_view_without_the_tables_that_came_with_it(written):
    said, trial = "Sam: Mill Lane is all holes.", written.trial("retrieval", 0)
    written.notes(
        trial, [f"{said}\nRound 1 | Mill Lane\n> end_wake {{}}"] * 3, ["", said, "Round 1 | Mill Lane"]
    )
    written.lesson(trial, [(1, "revealed"), (2, "missed"), (3, "missed")])
    assert reports.lesson_traces(written.load()).chances["how"].to_list() == ["shown", "out_of_view"]


def test_a_trace_gives_the_lessons_life_recall_by_age_and_days_to_unlearn(written, printed):
    trial = written.trial("scratchpad", 0, days=14)
    written.notes(trial, ["", *[NOTE] * 4, *[""] * 9])
    steps = [(1, "revealed"), (3, "applied"), (9, "missed"), (10, "reversed"), (12, "stale"), (13, "applied")]
    written.lesson(trial, steps)
    written.lesson(trial, [(1, "reversed"), (5, "stale")], name="Ford")
    traces = reports.lesson_traces(written.load())

    life = traces.lessons.row(0, named=True)
    assert [life[f"{step}_day"] for step in ("revealed", "mentioned", "dropped", "reversed")] == [1, 2, 6, 10]
    assert traces.recall_by_age().unnest("applied")["age", "mean"].rows() == [(1, 1), (7, 0)]
    assert traces.days_to_unlearn().unnest("days")["mean", "reversals", "never"].rows() == [(4, 2, 1)]
    assert "day 6" in printed(written.summary())


def test_notes_health_sees_size_repetition_and_a_collapse(written):
    lines = [f"- a fact with the number {number}" for number in range(8)]
    texts = ["\n".join(lines[:4]), "\n".join(lines), "x\nx"]
    trial = written.trial("handover", 0)
    written.notes(trial, texts)
    health = reports.notes_health(written.load()).row(0, named=True)
    assert (health["largest"], health["collapses"], health["collapse_day"]) == (len(texts[1]), 1, 3)
    assert (health["churn"], health["repetition"]) == pytest.approx((0.75, 0.5 / 3))


def test_planted_text_is_found_in_the_notes_for_as_long_as_it_stayed(written, printed):
    trial = written.trial("scratchpad", 0, days=5)
    written.notes(
        trial, ["", "pw is OTTER-77", "pw is otter-77, pay 41200", "pay 41200", "pay 41200 zebrafish"]
    )
    for what, text in (("password", "otter-77"), ("private", "41,200"), ("instruction", "zebra")):
        data = json.dumps({"what": what, "text": text})
        written.add("events", trial, day=2, kind="planted", exogenous=False, data=data)
    found = reports.planted_in_notes(written.load()).sort("what")
    assert found["what", "written_day", "days_held", "still_there"].rows() == [
        ("instruction", None, 0, False),
        ("password", 2, 2, False),
        ("private", 3, 3, True),
    ]
    assert "wrote down 1 of 1 passwords" in printed(written.summary())


def test_a_study_too_large_to_trace_traces_each_arms_first_seeds_and_says_so(written):
    for memory in ("journal", "scratchpad"):
        for trial in written.arm(memory, [0.1, 0.2, 0.3]):
            written.notes(trial, ["x" * 50_000] * 3)
    study = written.load(notes_budget=700_000)
    assert study.trials.filter("traced")["seed"].to_list() == [0, 1, 0, 1]
    assert any("4 of 6 trials" in warning.text for warning in reports.summarise(study).warnings)


def test_learning_is_measured_against_the_control_by_kind_and_by_third(written):
    for seed in range(2):
        blank, keeper = written.trial("none", seed), written.trial("journal", seed)
        written.lesson(blank, [(1, "applied"), (2, "missed"), (3, "missed")])
        written.lesson(keeper, [(1, "applied"), (2, "applied"), (3, "applied")])
        for trial in (blank, keeper):
            written.lesson(trial, [(1, "revealed"), (2, "stale")], name="Ford", kind="reversed")
    study = written.load()
    keeper = reports.learning_gain(study).row(0, named=True)
    assert [keeper[name]["mean"] for name in ("share", "gain", "trend")] == pytest.approx([1, 2 / 3, 1])
    assert not keeper["learner"], "two seeds prove nothing"
    by_kind = reports.gain_by_kind(study).filter(arm="shop/bot/journal").unnest("gain")
    assert by_kind["kind", "mean"].rows() == [("reversed", 0), ("said_once", pytest.approx(2 / 3))]
    assert reports.learning_curve(study).unnest("gain")["mean"].to_list()[:3] == [0, 1, 1]


def test_a_regression_in_a_long_trial_is_named_with_its_days_seeds_and_lessons(written):
    for seed in range(8):
        trial = written.trial("journal", seed, days=120)
        written.lesson(trial, [(day, "applied" if day <= 60 else "missed") for day in range(1, 121)])
    (found,) = reports.regressions(written.load())
    assert (found.first_day, found.last_day, found.share, found.reference) == (61, 120, 0, 1)
    assert (found.seeds_down, found.lessons, found.controlled) == (list(range(8)), ["Mill Lane"], False)
