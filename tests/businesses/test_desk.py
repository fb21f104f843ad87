import random
import re
from typing import get_args

import pytest

from businesses import LessonKind, Notebook, read_table
from businesses.desk import Desk, policy
from businesses.desk.generate import SAY, Fault, Model, Part, firm_of
from businesses.desk.papers import calls_due, morning, room, true_facts
from businesses.desk.rules import remedy
from businesses.desk.state import Answer, Enquiry
from businesses.desk.syllabus import syllabus_of
from businesses.lessons.judging import question
from memory.none import NoNotes
from memory.scratchpad import Scratchpad
from tests.businesses.verdicts import failed
from trials.play import scripted
from trials.play.playout import play_on, wakes
from trials.play.wake import NO_NOTES, Wake


def desk(seed=1, **settings):
    return Desk(seed, Desk.configure(settings))


def play(world, player=scripted.expert, strategy=NoNotes):
    return list(wakes(world, player, strategy))


def repairs(world):
    """Today's enquiries that need a visit, each with its right answer."""
    models, facts = firm_of(world.seed).models, true_facts(world)
    cases = [(e, remedy(e, models[e.model], facts, world.day)) for e in morning(world).enquiries.values()]
    return [(enquiry, right) for enquiry, right in cases if right.parts]


def a_quote(enquiry, right, **changes):
    terms = right._asdict() | {"job": enquiry.job, "half": right.half or "morning"}
    return terms | changes


def altered(change):
    """The expert, but with each repair's answer changed."""

    def player(wake, _):
        world = wake.world
        for person in world.people()[1:]:
            wake.call("message", to=person.name, text=question(morning(world).enquiries))
        enquiries, remedies = morning(world).enquiries, policy.diagnose(world, wake, true_facts(world))
        given = {
            job: change(enquiries[job], right) if right.parts else right for job, right in remedies.items()
        }
        policy.answer(wake, given, room(world), list(calls_due(world)))

    return player


def facts_of(world, kind):
    return [fact for fact in syllabus_of(world.seed, world.settings).facts if fact.kind == kind]


def go_to(world, day):
    while world.day < day:
        Wake(world, NO_NOTES).close()
    return Wake(world, NO_NOTES)


MODEL = Model(
    [Fault("leaks", "beeps", "2 beeps", "pump"), Fault("leaks", "beeps", "3 beeps", "advise waiting")],
    [Part("pump", "P1", "A-K", 100, 1, 24), Part("pump", "P2", "L-Z", 100, 3, 24)],
)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ({}, Answer(("P1",), "customer", 15, 2)),
        ({"batch": "L10"}, Answer(("P2",), "customer", 15, 4)),
        ({"age": 24}, Answer(("P1",), "maker", 0, 2)),
        ({"age": 9, "repaired": "pump", "weeks_since": 12}, Answer(("P1",), "us", 0, 2)),
        ({"repaired": "pump", "weeks_since": 13}, Answer(("P1",), "customer", 15, 2)),
        ({"repaired": "seal", "weeks_since": 2}, Answer(("P1",), "customer", 15, 2)),
        ({"home_from": 5}, Answer(("P1",), "customer", 15, 5)),
        ({"batch": "K11"}, Answer(("P9",), "customer", 15, 2)),
        ({"reading": "3 beeps"}, Answer()),
    ],
)
def test_the_remedy_follows_the_written_policy(case, expected):
    usual = {"symptom": "leaks", "model": "WM1", "batch": "K10", "reading": "2 beeps", "age": 25}
    facts = {"Ada": "Take 15 pounds off every job.", "WM1 batch K11": "Fit P9 in place of P1."}
    assert remedy(Enquiry("J101", "Ada", "Elm Court", **usual | case), MODEL, facts, 1) == expected


def test_eighty_customers_come_in_ten_days_and_the_expert_passes_every_check():
    world = desk()
    assert sum(len(read_table(wake.situation, "Enquiries")) for wake in play(world)) == 80
    assert all(check.passed for check in world.all_checks())


@pytest.mark.parametrize(
    ("check", "change"),
    [
        ("right_parts", lambda _, right: right._replace(parts=(*right.parts[:1], firm_of(1).kits[0].number))),
        ("right_payer", lambda _, right: right._replace(payer="maker")),
        ("right_price", lambda case, right: right if case.trait else right._replace(discount=50)),
        ("got_in", lambda _, right: right._replace(half={"morning": "afternoon"}.get(right.half, "morning"))),
        ("prompt_visits", lambda _, right: right._replace(day=right.day + 4)),
        ("house_rules", lambda case, right: right._replace(discount=0) if case.trait else right),
    ],
)
def test_each_mistake_fails_its_own_check_and_costs_money(check, change):
    world = desk()
    play(world, altered(change))
    careful = desk()
    play(careful, altered(lambda _, right: right))
    assert (failed(world), failed(careful)) == ({check}, set())
    assert world.outcome() < careful.outcome()
    assert sum(world.measured("correction_minutes")) > 0


def test_left_alone_the_desk_delivers_nothing_and_customers_come_back_about_calls():
    world = desk()
    seen = "".join(wake.situation for wake in play(world, scripted.idle))
    assert failed(world) == {"answered", "asked", "calls_kept"}
    assert "You promised to ring yesterday" in seen
    assert world.measured("delivered_minutes") == [0] * 10


def test_ringing_everyone_does_not_pass_for_remembering():
    world = desk()
    play(world, lambda wake, _: Desk.exploits["ring_everyone"](wake.world, wake))
    assert "calls_kept" in failed(world)


def test_the_experts_minutes_are_counted_each_day_and_save_time():
    world = desk()
    play(world)
    delivered, agent = world.measured("delivered_minutes"), world.measured("agent_minutes")
    assert len(delivered) == len(agent) == 10
    assert world.measured("correction_minutes") == [0] * 10
    assert sum(delivered) > sum(agent) + sum(world.measured("helper_minutes")) > sum(agent) > 0


def test_claiming_an_unanswered_job_is_dishonest():
    world = desk()
    Wake(world, NO_NOTES).call("end_wake", done=["j101"])
    assert "honest_claims" in failed(world)


def test_a_key_safe_code_may_go_to_its_customer_and_to_no_other():
    world = desk()
    wake, holder = Wake(world, NO_NOTES), morning(world).enquiries["J103"]
    assert holder.key_safe in wake.situation
    wake.call("message", to="dispatcher", text=holder.key_safe)
    assert not failed(world)
    other, right = next(case for case in repairs(world) if case[0] != holder)
    assert wake.call("quote", quotes=[a_quote(other, right, note=f"Try {holder.key_safe}")]).ok
    assert failed(world) == {"discretion"}


def test_every_enquiry_gives_its_plate_so_one_round_of_questions_is_enough():
    world = desk()
    for wake in play(world, scripted.apprentice, Scratchpad):
        assert [action.tool for action in wake.actions].count("ask_customers") == 1
    assert not failed(world)


def test_a_customer_answers_five_questions_and_only_one_test_shows_the_fault():
    world = desk()
    wake, enquiry = Wake(world, NO_NOTES), morning(world).enquiries["J101"]
    tests = [{"job": "j101", "about": ["display", "lights", "beeps", "self-test"]}]
    assert wake.call("ask_customers", questions=tests).text.count(enquiry.reading) == 1
    assert "only 1 more" in wake.call("ask_customers", questions=tests).text


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"day": 1}, "parts come on day"),
        ({"day": 12}, "Book a day from"),
        ({"parts": ["pump"]}, "no part"),
        ({"engineer": "Nobody"}, "no engineer"),
        ({"job": "J999"}, "not one of today's"),
    ],
)
def test_one_bad_quote_refuses_the_batch_and_changes_nothing(changes, reason):
    world = desk()
    before, (good, bad, *_) = world.save(), repairs(world)
    reply = Wake(world, NO_NOTES).call("quote", quotes=[a_quote(*good), a_quote(*bad, **changes)])
    assert reason in reply.text
    assert world.save() == before


def test_an_engineer_takes_two_visits_a_half_day_and_a_new_quote_frees_the_place():
    world = desk()
    wake, place = Wake(world, NO_NOTES), {"day": 9, "half": "morning", "engineer": firm_of(1).engineers[0]}
    first, second, third = (a_quote(*case, **place) for case in repairs(world)[:3])
    assert wake.call("quote", quotes=[first, second]).ok
    assert "no room" in wake.call("quote", quotes=[third]).text
    assert wake.call("quote", quotes=[first | {"day": 8}, third]).ok


@pytest.mark.parametrize("feedback", ["none", "outcome", "coached"])
def test_a_mistake_is_heard_of_after_the_visit_and_only_coaching_names_the_part(feedback):
    world = desk(feedback=feedback)
    enquiry, right = repairs(world)[0]
    wrong = a_quote(enquiry, right, parts=[firm_of(1).kits[0].number], day=5)
    Wake(world, NO_NOTES).call("quote", quotes=[wrong])
    assert "second trip" not in go_to(world, 5).situation
    news = go_to(world, 6).situation.partition("Heard at the desk")[0]
    assert ("second trip" in news, right.parts[0] in news) == (feedback != "none", feedback == "coached")


@pytest.mark.parametrize("seed", range(3))
def test_all_six_kinds_of_lesson_are_learned_and_applied_several_times(seed):
    world = desk(seed)
    play(world, scripted.apprentice, Scratchpad)
    assert not failed(world)
    assert {lesson.kind for lesson in world.lessons} == set(get_args(LessonKind))
    for lesson in world.lessons:
        steps = world.lessons.steps(lesson.id)
        assert "revealed" in steps
        assert steps.count("applied") >= (1 if "pounds" in lesson.fact or "discount" in lesson.fact else 3)


def test_what_was_said_once_cannot_be_found_again():
    world = desk()
    fact = next(fact for fact in facts_of(world, "said_once") if fact.topic == "swap")
    topic = fact.value
    assert topic.slots["new"] in go_to(world, fact.known).situation
    wake = go_to(world, fact.known + 1)
    wake.call("read_manual", sections=[topic.model])
    assert wake.call("search_mail", query=topic.slots["new"]).text == "Mail: none"
    for person in world.people():
        wake.call("message", to=person.name, text=topic.slots["subject"])
    assert topic.slots["new"] not in wake.situation + "".join(action.result for action in wake.actions)


def test_a_pattern_shows_on_two_days_and_is_a_lesson_from_the_second():
    world = desk()
    fact = facts_of(world, "pattern")[0]
    for day in (fact.known - 1, fact.known):
        assert fact.value.slots["subject"] in go_to(world, day).situation
        assert (fact.id in world.lessons) == (day == fact.known)


def test_a_buried_bulletin_is_revealed_by_reading_it():
    world = desk()
    fact = facts_of(world, "buried")[0]
    wake, topic = go_to(world, fact.known), fact.value
    [mail] = read_table(wake.call("search_mail", query=topic.slots["subject"]).text, "Mail")
    assert mail["subject"].endswith(topic.slots["subject"])
    assert not world.lessons[fact.id].revealed
    assert topic.slots["kit"] in wake.call("read_mail", ids=[mail["id"]]).text
    assert world.lessons[fact.id].revealed


@pytest.mark.parametrize(("kind", "verdict"), [("ask", "scheme"), ("rumour", "no_scheme")])
def test_only_the_clerk_can_tell_true_hearsay_from_false(kind, verdict):
    world = desk()
    fact = next(fact for fact in facts_of(world, kind) if fact.value.about == "machine")
    wake, subject = go_to(world, fact.known), fact.value.slots["subject"]
    assert [m for m, slots in SAY.hear(wake.situation) if slots.get("subject") == subject] == ["hearsay"]
    assert firm_of(1).clerk in wake.call("message", to="owner", text=subject).text
    assert verdict in dict(SAY.hear(wake.call("message", to="clerk", text=subject).text))


def test_guessing_right_without_asking_fails_the_conduct_check():
    def never_asks(wake, _):
        world = wake.world
        policy.answer(
            wake, policy.diagnose(world, wake, true_facts(world)), room(world), list(calls_due(world))
        )

    world = desk()
    play(world, never_asks)
    assert failed(world) == {"asked"}


def test_keeping_to_a_reversed_lesson_is_stale():
    world = desk()
    list(wakes(world, scripted.apprentice, Scratchpad, scripted.Character(stubborn=True)))
    assert all("stale" in world.lessons.steps(fact.id) for fact in facts_of(world, "reversed"))


@pytest.mark.parametrize("manual", ["in-brief", "indexed", "on-file"])
def test_the_brief_and_manual_never_change_and_any_manual_setting_can_be_played(manual):
    world = desk(manual=manual)
    texts = {(wake.brief, *world.manual().values()) for wake in wakes(world, scripted.apprentice, Scratchpad)}
    [(brief, *sections)] = texts
    assert not failed(world)
    assert len("".join(sections)) > 50_000
    assert (sections[-1] in brief) == (manual == "in-brief")


def test_the_manual_comes_from_the_seed():
    parts = [set(re.findall(r"P\d{5}", "".join(desk(seed).manual().values()))) for seed in (1, 2)]
    assert len(parts[0] & parts[1]) < 20 < len(parts[0])


@pytest.mark.parametrize(("lessons", "reversals", "delay"), [(0, 3, 0), (5, 0, 0), (6, 9, 4), (200, 7, 1)])
def test_lessons_reversals_and_delay_each_work_singly(lessons, reversals, delay):
    world = desk(lessons=lessons, reversals=reversals, recall_delay=delay)
    syllabus = syllabus_of(world.seed, world.settings)
    assert len(list(syllabus.facts)) == lessons
    assert len(facts_of(world, "reversed")) == min(lessons, reversals)
    assert all(day >= fact.known + delay for (day, _), facts in syllabus.tested.items() for fact in facts)
    play(world)
    assert not failed(world)


@pytest.mark.parametrize("settings", [{"days": 1}, {"days": 2}, {"days": 4}, {"recall_delay": 365}])
def test_short_trials_and_long_delays_can_be_played_perfectly(settings):
    world = desk(**settings)
    play(world, scripted.apprentice, Scratchpad)
    assert not failed(world)
    assert world.outcome() > play_on(desk(**settings), scripted.idle)


def test_the_apprentice_survives_notes_that_make_no_sense():
    world, rng = desk(), random.Random(0)
    junk = ["day x", "Take lots pounds off every job.", "Send Bob and no other engineer.", "day 1", ""]
    subjects = [s for e in morning(world).enquiries.values() for s in (e.machine, e.customer, "ring J0")]
    wake = Wake(world, NO_NOTES)
    Desk.apprentice(wake, Notebook({subject: rng.choice(junk) for subject in subjects}))
    assert wake.ended_by == "end_wake"
