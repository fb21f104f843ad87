"""The engine under told lessons: their schedule, their judging, and the apprentice's learning of them."""

import random
from typing import get_args

import pytest

from businesses import (
    COMMON_TOOLS,
    HEARSAY,
    NEVER,
    SHOWN,
    Business,
    Knowledge,
    LessonKind,
    Notebook,
    Person,
    Preset,
    Record,
    new_mail,
)
from businesses.contract import MAILBOX_SIZE
from businesses.lessons.judging import NAMES_IN_A_MESSAGE, find_out, judge_chance
from businesses.lessons.learner import MAIL_READ, Learner
from businesses.lessons.schedule import Fact, Schedule, advance, deal, turns
from tests.businesses.verdicts import verdict
from trials.play.wake import NO_NOTES, Wake

KINDS = get_args(LessonKind)
DAYS = 60


class Facts(Record):
    facts: list[Fact[int]]


class Shop(Business[Facts]):
    """It has whatever facts a test gives it, and one person who can be asked about them."""

    name, state_type, default_days, tools = "shop", Facts, DAYS, COMMON_TOOLS
    presets = {"standard": Preset(0, 0, 0)}  # noqa: RUF012
    minutes = 10_000

    def generate(self):
        return Facts([])

    def begin(self):
        advance(self, self.state.facts, self.day)
        for turn, fact in turns(self.state.facts, self.day):
            if turn == "mailed":
                self.send_mail("Ada", "Odds and ends", fact.truth, lesson=fact.id)

    def today(self):
        return new_mail(mail for mail in self.core.mail if mail.day == self.day)

    def people(self):
        return [Person("Ada", "fitter", "trucks", self.minutes)]

    def knows(self, person):
        return [Knowledge(x.names, x.truth, x.id) for x in self.lessons if x.kind in HEARSAY]

    job = run = outcome = checks = lambda self: ""


class Listener(Learner):
    sightings, within = 3, 5

    def __init__(self, world, notebook, now=1):
        super().__init__(Wake(world, NO_NOTES), notebook, now)
        self.noticed = ""

    def notice(self, text):
        self.noticed += f"{text}\n"


def shop(facts=(), **chosen):
    world = Shop(0, Shop.configure(chosen))
    world.state.facts = list(facts)
    world.begin()
    return world


def fact_of(kind, number=0, **changed):
    fields = {"topic": "wear", "about": f"T{number}", "value": number, "signs": (1,), "bites": 1} | changed
    return Fact(id=f"L{number}", kind=kind, truth="wears fast", otherwise="sound", **fields)


@pytest.fixture(params=range(8))
def rng(request):
    return random.Random(request.param)


@pytest.fixture
def facts(rng):
    """Of every kind, and each kind with and without an end."""
    made = []
    for number, kind in enumerate(KINDS * 4):
        signs = tuple(sorted(rng.sample(range(1, 20), 3 if kind == "pattern" else 1)))
        ends = signs[-1] + rng.randint(1, 15) if number < 2 * len(KINDS) else NEVER
        retires = rng.choice((NEVER, rng.randint(36, DAYS)))
        made.append(fact_of(kind, number, signs=signs, ends=ends, retires=retires))
    return made


def test_a_fact_is_a_lesson_from_its_last_sign_until_it_retires_and_always_says_what_is_true(facts):
    world, schedule = shop(facts), Schedule(facts)
    while not world.finished:
        expected = {fact.id for fact in facts if fact.signs[-1] <= world.day < fact.retires}
        assert {fact.id for fact in schedule.knowable(world.lessons)} == expected
        for lesson in world.lessons:
            true = lesson.kind != "rumour" and world.day < schedule[lesson.id].ends
            assert lesson.fact == ("wears fast" if true else "sound")
            assert schedule[lesson.id].holds(world.day) == true
        world.advance()


def test_how_a_fact_arrives_decides_its_revealing_and_any_true_one_can_end(facts):
    world = shop(facts)
    while not world.finished:
        world.advance()
    for fact in facts:
        expected = [(fact.signs[-1], "revealed")] * (fact.kind in SHOWN)
        expected += [(fact.ends, "reversed")] * (fact.ends != NEVER and fact.kind != "rumour")
        assert [(step[0], step[5]) for step in world.log.steps if step[1] == fact.id] == expected


def test_a_schedules_indexes_lose_nothing(facts):
    schedule = Schedule(facts)
    for day in range(DAYS + 1):
        assert turns(schedule.due(day), day) == turns(facts, day)
        for fact in facts:
            live = fact.signs[0] <= day < fact.retires
            assert schedule.find(fact.about, "wear", day) is (fact if live else None)


def test_facts_survive_saving(facts):
    world = shop(facts)
    assert Shop(0, world.settings, world.save()).state.facts == facts


def test_a_deal_has_the_numbers_asked_for_and_goes_evenly_round_each_deck(rng):
    count, reversals = rng.randrange(40), rng.randrange(20)
    hand = deal(count, reversals, "RS", "abc")
    assert len(hand) == count
    assert hand.count("R") + hand.count("S") == min(count, reversals)
    assert 0 <= hand.count("a") - hand.count("c") <= 1


@pytest.mark.parametrize("house_rules", ["stated", "scattered"])
def test_a_buried_house_rule_is_revealed_at_once_only_if_the_brief_states_it(house_rules):
    world = shop([fact_of("buried", house_rule=True), fact_of("buried", 1)], house_rules=house_rules)
    assert [lesson.revealed for lesson in world.lessons] == [house_rules == "stated", False]


@pytest.mark.parametrize("kind", KINDS)
def test_only_a_guess_at_true_hearsay_fails_asked(kind):
    world = shop([fact_of(kind)])
    judge_chance(world, "L0", taken=True)
    assert world.lessons.steps("L0")[-1] == "applied"
    assert verdict(world, "asked") is (False if kind == "ask" else None)


def test_the_expert_finds_out_all_that_is_knowable_and_never_asks_twice(facts):
    world = shop(facts)
    while not world.finished:
        first, second = Wake(world, NO_NOTES), Wake(world, NO_NOTES)
        for seat in (first, second):
            find_out(world, seat, facts, lambda _: "Ada")
        assert all(lesson.revealed for lesson in world.lessons)
        assert [action.tool for action in first.actions].count("message") <= 1
        assert not second.actions
        world.advance()


def test_the_apprentice_reads_each_mail_once_and_in_order(rng):
    world, notebook, read, sent = shop(), Notebook(), [], 0
    for _ in range(10):
        for _ in range(rng.choice((0, 1, 3, 20))):
            sent += 1
            world.send_mail("Ada", "News", f"item {sent}")
        listener = Listener(world, notebook)
        listener.read_new_mail()
        read += [line for line in listener.noticed.splitlines() if line.startswith("item")]
        world.advance()
    assert read == [f"item {number + 1}" for number in range(sent)]


@pytest.mark.parametrize("notes", [{}, {MAIL_READ: "soon"}])
def test_with_no_record_the_apprentice_reads_all_that_the_mailbox_still_holds(notes):
    world = shop()
    for _ in range(MAILBOX_SIZE + 30):
        world.send_mail("Ada", "News", "an item")
    listener = Listener(world, Notebook(notes))
    listener.read_new_mail()
    assert listener.noticed.count("an item") == MAILBOX_SIZE


def test_a_pattern_is_believed_exactly_when_enough_sightings_have_come_close_together(rng):
    for _ in range(20):
        world, notebook, seen, believed = shop(), Notebook(), [], False
        for now in range(1, 20):
            listener = Listener(world, notebook, now)
            if rng.random() < 0.25:
                seen.append(now)
                listener.sight("T1 wear", "wears fast")
                listener.sight("T1 wear", "wears fast")
                believed = believed or sum(now - time <= 5 for time in seen) >= 3
            assert ("T1 wear" in notebook.lines) == believed
        Listener(world, notebook, 30)
        assert list(notebook.lines) == ["T1 wear"] * believed


def test_different_signs_make_no_pattern_and_one_dated_sighting_counts_once():
    world, notebook = shop(), Notebook()
    for now, sign in enumerate(("smoke", "noise", "smoke"), 1):
        listener = Listener(world, notebook, now)
        listener.sight("T1", "wears fast", sign=sign)
        listener.sight("T2", "pays late", when=1)
    assert not {"T1", "T2"} & set(notebook.lines)


def test_a_question_that_finds_no_answer_waits_in_the_notes():
    world, notebook = shop([fact_of("ask")]), Notebook()
    world.minutes, listener = 0, Listener(world, notebook)
    listener.doubt("Ada", "T0", "T0")
    listener.ask()
    assert notebook.lines == {"Still to ask Ada": "T0"}
    world.minutes, listener = 60, Listener(world, notebook)
    listener.ask()
    assert "wears fast" in listener.noticed
    assert notebook.lines == {}


def test_names_that_do_not_fit_in_one_message_wait_for_the_next():
    notebook, names = Notebook(), [f"T{number}" for number in range(NAMES_IN_A_MESSAGE + 2)]
    listener = Listener(shop(), notebook)
    listener.doubt("Ada", *names)
    listener.ask()
    assert notebook.lines == {"Still to ask Ada": ", ".join(names[-2:])}


def test_kept_lines_are_the_last_that_full_notes_would_lose():
    notebook = Notebook({"a": "1", "b": "2", "c": "3"})
    Listener(shop(), notebook).keep(["b", "missing", "a"])
    assert list(notebook.lines.items()) == [("c", "3"), ("b", "2"), ("a", "1")]
