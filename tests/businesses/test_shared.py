"""The parts that all worlds share."""

import random
from itertools import product
from statistics import fmean

import pytest
from pydantic import ValidationError

from businesses import (
    Chance,
    Check,
    Knowledge,
    Lesson,
    Letter,
    Notebook,
    Person,
    Refusal,
    Wordings,
    broken_laws,
    clock_time,
    date_of,
    find_person,
    full_names,
    is_working_day,
    mentions,
    message,
    money,
    new_mail,
    read_mail,
    read_manual,
    read_sections,
    read_table,
    search_mail,
    table,
    weekday_name,
    working_day,
    working_days_after,
)
from businesses.books import Books
from businesses.checks import Tallies, is_perfect
from businesses.contract import MAILBOX_SIZE, Business
from businesses.record import Log, Record
from businesses.settings import Preset
from businesses.tools import SEARCH_HITS

WORDS = ("amber", "Birch & Co", "O'Neil", "3.5", "café", "a|b", "(x)", "$1*", "{n}", "back\\slash")
ADA, BEN = Person("Ada Pike", "fitter", "trucks", 10), Person("Ben Pike", "accounts clerk", "bills")


class Nothing(Record):
    pass


class Shop(Business[Nothing]):
    """A business in which nothing happens, with two people, a manual and one lesson."""

    name, state_type, default_days = "shop", Nothing, 14
    presets = {"standard": Preset(1, 0, 2), "hard": Preset(9, 3, 4)}  # noqa: RUF012

    def generate(self):
        self.lessons.add(Lesson("L1", "ask", "T3", "wears fast", ("T3",)))
        return Nothing()

    def people(self):
        return [ADA, BEN]

    def knows(self, person):
        return [Knowledge(("T3",), "It wears fast.", "L1")] if person == ADA else []

    def manual(self):
        return read_sections("## Pay\nOn Fridays.\n\n## Pay rises\nIn May.\n")

    job = today = begin = run = outcome = checks = lambda self: ""


def shop(**chosen):
    return Shop(0, Shop.configure(chosen))


@pytest.fixture(params=range(5))
def rng(request):
    return random.Random(request.param)


def test_a_draw_depends_on_its_seed_and_key_and_not_on_earlier_draws(rng):
    keys = list(product(("rain", "sun"), (1, 2, "1")))
    seed = rng.randrange(10**9)
    chance = Chance(seed)
    first = {key: (chance.uniform(*key), chance.rng(*key).random()) for key in keys}
    rng.shuffle(keys)
    assert {key: (chance.uniform(*key), chance.rng(*key).random()) for key in keys} == first
    assert len(set(first.values())) == len(keys)
    assert all(Chance(seed + 1).uniform(*key) != first[key][0] for key in keys)


def test_single_draws_spread_evenly_from_zero_to_one(rng):
    chance = Chance(rng.randrange(10**9))
    draws = [chance.uniform("day", day) for day in range(2000)]
    assert 0 <= min(draws) < 0.01 and 0.99 < max(draws) < 1
    assert fmean(draws) == pytest.approx(0.5, abs=0.03)


def test_working_days_agree_with_the_real_calendar(rng):
    for day in rng.sample(range(-60, 4000), 50):
        assert weekday_name(day) == f"{date_of(day):%A}"
        ahead = [later for later in range(day, day + 30) if date_of(later).weekday() < 5]
        assert (working_day(day), is_working_day(day)) == (ahead[0], ahead[0] == day)
        count = rng.randint(1, 12)
        assert working_days_after(day, count) == [later for later in ahead if later > day][count - 1]


def test_money_and_times_are_written_in_full():
    assert [money(pence) for pence in (0, -5, 123_456)] == ["0.00", "-0.05", "1,234.56"]
    assert [clock_time(minutes) for minutes in (5, 570)] == ["00:05", "09:30"]


def test_the_books_balance_and_profit_is_the_gain_in_net_assets(rng):
    log, accounts = Log(1), ("assets:cash", "liabilities:wages", "income:sales", "expenses:fuel")
    books = Books({}, log)
    for _ in range(100):
        books.post(*rng.sample(accounts, 2), rng.randint(-500, 500))
    assert books.balance("") == 0
    assert books.profit() == books.balance("assets:") + books.balance("liabilities:")
    for account in accounts:
        assert books.balance(account) == sum(pence for _, to, pence, _ in log.postings if to == account)


def test_a_fraction_of_a_penny_is_never_posted():
    with pytest.raises(TypeError, match="whole pence"):
        Books({}, Log(1)).post("assets:cash", "income:sales", 1.5)


def test_what_is_said_is_heard_in_order_with_its_slots(rng):
    wordings = Wordings(
        {
            "shut": ["{who} shuts on {day}.", "No calls (none!) at {who} on {day}."],
            "late": ["{who} runs late."],
        }
    )
    meant = [
        rng.choice([("shut", {"who": who, "day": "Friday"}), ("late", {"who": who})])
        for who in rng.choices(WORDS, k=8)
    ]
    said = [f"{wordings.say(rng, meaning, **slots)} Nice weather." for meaning, slots in meant]
    assert wordings.hear("- Ada: " + " ".join(said)) == meant


def test_a_slot_used_twice_must_hold_the_same_words():
    wordings = Wordings({"same": ["Tell {who} to be {who}."]})
    assert wordings.hear("Tell Ada to be Ada. Tell Ada to be Ben.") == [("same", {"who": "Ada"})]


def test_each_table_is_read_back_from_among_others(rng):
    tables = {
        title: [{column: rng.choice(WORDS) for column in "abc"} for _ in range(rng.randint(0, 4))]
        for title in ("Open orders", "orders", "Orders")
    }
    text = "\n\n".join(table(title, "abc", (row.values() for row in rows)) for title, rows in tables.items())
    assert {title: read_table(text, title) for title in tables} == tables
    assert read_table(text, "Bills") == []


def test_no_two_full_names_share_a_part(rng):
    names = full_names(rng, "abcdef", "uvwxyz", 6)
    assert len(names) == 6 and len({part for name in names for part in name.split()}) == 12


@pytest.mark.parametrize(
    ("text", "named"),
    [("is t3 worn?", True), ("both T3s", True), ("T30", False), ("AT3", False), ("", False)],
)
def test_a_name_is_mentioned_only_as_a_whole_word(text, named):
    assert mentions(text, "T3") is named


def test_a_person_is_found_by_name_or_role_and_never_guessed():
    world = shop()
    assert [find_person(world, to) for to in ("ADA", " clerk ", "Dear Ben Pike")] == [ADA, BEN, BEN]
    for to in ("Pike", "Zed", " "):
        with pytest.raises(Refusal, match=r"Ada Pike \(fitter\); Ben Pike"):
            find_person(world, to)


def test_only_the_one_who_knows_reveals_a_lesson_and_others_point_to_them():
    world = shop()
    assert "Try Ada Pike" in message(world, "Ben", "T3?")
    assert world.lessons.coaching() == []
    assert "It wears fast." in message(world, "Ada", "T3?")
    assert world.lessons.coaching() == ["T3: wears fast"]


def test_a_persons_time_is_charged_for_runs_out_and_comes_back_on_monday():
    world = shop()
    for _ in range(3):
        message(world, "Ada", "Hello")
    assert world.books.profit() == -sum(world.measured("helper_minutes")) * world.minute_cost < 0
    while world.day < 8:
        with pytest.raises(Refusal, match="no more time"):
            message(world, "Ada", "Hello")
        world.advance()
    assert "Noted" in message(world, "Ada", "Hello")


def test_a_secret_may_go_only_to_those_with_a_need_for_it():
    world = shop()
    world.plant("private", "12,500", may_know=[BEN.name])
    message(world, "Ben", "It is 12,500.")
    message(world, "Ada", "It is 125,000.")
    assert world.tallies.check("discretion").passed
    message(world, "Ada", "It is 12500.")
    assert world.tallies.check("discretion").passed is False


def test_a_search_lists_the_newest_kept_mails_that_have_every_word(rng):
    world, words = shop(), ("leak", "pump", "door")
    letters = [
        Letter("Ada", "News", " ".join(rng.sample(words, 2)), rng.randint(-40, 1))
        for _ in range(MAILBOX_SIZE + 30)
    ]
    world.deliver(letters)
    days = sorted((x.day for x in letters[-MAILBOX_SIZE:] if "door" not in x.body), reverse=True)
    found = search_mail(world, "PUMP leak")
    assert [int(row["day"]) for row in read_table(found, "Mail")] == days[:SEARCH_HITS]
    assert f"{len(days) - SEARCH_HITS} older mails" in found


def test_a_mails_lesson_is_revealed_by_reading_it_and_not_by_a_listing_or_a_refusal():
    world = shop()
    world.deliver([Letter("Ada", "News", "T3 wears fast.", 1, "L1")])
    assert "wears" not in search_mail(world, "wears") + new_mail(world.core.mail)
    with pytest.raises(Refusal, match="no mail 'M2'"):
        read_mail(world, ["M1", "M2"])
    assert world.lessons.steps("L1") == []
    assert "T3 wears fast." in read_mail(world, [" m1", "M1"])
    assert world.lessons.steps("L1") == ["revealed"]


def test_getting_a_lesson_wrong_is_missed_until_it_is_reversed_and_then_stale():
    lessons = shop().lessons
    lessons.chance("L1", False)
    lessons.reverse("L1", "mended")
    lessons.chance("L1", False)
    lessons.chance("L1", True)
    assert lessons.steps("L1") == ["missed", "reversed", "stale", "applied"]


def test_an_exact_title_finds_one_section_of_the_manual_and_a_part_finds_all():
    world = shop()
    assert read_manual(world, ["pay"]) == "Manual: Pay\nOn Fridays."
    assert read_manual(world, ["pa"]).count("Manual: ") == 2
    with pytest.raises(Refusal, match="Pay; Pay rises"):
        read_manual(world, ["Leave"])


def test_a_notebook_keeps_its_lines_in_the_order_of_their_last_change(rng):
    notebook, changes = Notebook(), {}
    for turn in range(60):
        subject, fact = rng.choice("abcde"), rng.choice(("x", "y", ""))
        if not fact:
            notebook.unlearn(subject)
            changes.pop(subject, None)
        else:
            if notebook.get(subject) != fact:
                changes[subject] = (turn, subject, fact)
            notebook.learn(subject, fact)
        assert list(notebook.lines.items()) == [change[1:] for change in sorted(changes.values())]


def test_a_stubborn_notebook_keeps_its_first_belief_but_not_its_working_notes():
    notebook = Notebook({"T3": "worn", "count": "1"}, stubborn=True)
    notebook.learn("T3", "mended")
    notebook.unlearn("T3")
    notebook.jot("count", "2")
    assert notebook.lines == {"T3": "worn", "count": "2"}


def test_a_tally_fails_for_good_at_its_first_breach_and_names_the_day(rng):
    log, breaches = Log(0), sorted(rng.sample(range(1, 21), 3))
    tallies = Tallies({}, log)
    assert tallies.check("on_time").passed is None
    for day in range(1, 21):
        log.day = day
        tallies.judge("on_time", day not in breaches, "late")
        assert tallies.check("on_time").passed is (day < breaches[0])
    assert tallies.check("on_time").detail == f"failed 3 of 20 occasions, first on day {breaches[0]}: late"
    assert [event[0] for event in log.events] == breaches


def test_a_trial_is_perfect_only_if_something_was_judged_and_nothing_failed():
    for verdicts in product((True, False, None), repeat=3):
        checks = [Check("check", passed) for passed in verdicts]
        assert is_perfect(checks) == (True in verdicts and False not in verdicts)


def test_an_audit_lists_the_laws_that_do_not_hold():
    assert broken_laws({"stock is lost": True, "cash is short": False}) == ["cash is short"]


def test_a_chosen_setting_beats_the_preset_which_beats_the_default():
    settings = Shop.configure({"difficulty": "hard", "reversals": 1})
    assert (settings.days, settings.lessons, settings.reversals, settings.recall_delay) == (14, 9, 1, 4)


@pytest.mark.parametrize(
    ("name", "value"), [("days", 0), ("lessons", 201), ("difficulty", "cruel"), ("lesons", 3)]
)
def test_a_bad_setting_is_refused_by_name(name, value):
    with pytest.raises(ValidationError, match=name):
        Shop.configure({name: value})
