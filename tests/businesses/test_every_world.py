"""What holds of all the built-in worlds alike."""

import ast
import random
from pathlib import Path
from string import Formatter

import msgspec
import pytest

import businesses
from businesses import Wordings
from businesses.checks import is_perfect
from memory.scratchpad import Scratchpad
from tests.businesses.verdicts import verdict
from trials.play import catalog, scripted
from trials.play.playout import wakes

SLOT_VALUES = ("Nora Pike's place", "Gill & Tran Homes", "BR-204 drum bearing", "day 2 late", "17")
# These can stand next to another slot, so their worlds keep them to one word.
ONE_WORD = {"party": "Ashford", "name": "Marlow"}


@pytest.fixture(params=catalog.built_in_businesses())
def business(request):
    return catalog.business(request.param)


def test_at_ten_times_the_length_lessons_still_arrive_and_the_state_stops_growing(business):
    days = 10 * business.default_days
    world = business(1, business.configure({"days": days}))
    sizes = [len(msgspec.json.encode(world.state)) for _ in wakes(world, scripted.apprentice, Scratchpad)]
    assert is_perfect(world.all_checks())
    assert world.audit() == []
    fifths = {(day - 1) * 5 // days for day, *_, step, _ in world.log.steps if step == "revealed"}
    assert fifths == set(range(5))
    half = len(sizes) // 2
    # The last size is of a day's end, and the others are of mornings.
    assert max(sizes[half:-1]) < 1.25 * max(sizes[:half])
    assert len(list(world.lessons)) < 4 * world.settings.lessons
    assert len(world.save()) < 100_000


@pytest.mark.parametrize("difficulty", ["easy", "standard", "hard"])
def test_the_default_notes_are_enough_at_every_difficulty(business, difficulty):
    world = business(2, business.configure({"difficulty": difficulty}))
    sizes = [len(wake.notes.files["notes.md"]) for wake in wakes(world, scripted.apprentice, Scratchpad)]
    assert max(sizes) < 0.9 * Scratchpad.options_type().cap
    assert is_perfect(world.all_checks())


def test_the_expert_finds_out_all_true_hearsay_and_an_agent_that_never_asks_fails(business):
    asking, silent = (business(2, business.configure({})) for _ in range(2))
    list(wakes(asking, scripted.expert))
    list(wakes(silent, scripted.idle))
    assert all(lesson.revealed for lesson in asking.lessons if lesson.kind == "ask")
    assert verdict(asking, "asked") is True
    assert verdict(silent, "asked") is not True


@pytest.mark.parametrize("days", [1, 2, 4, 6])
def test_the_expert_fails_no_check_in_a_short_trial(business, days):
    world = business(1, business.configure({"days": days}))
    for _ in wakes(world, scripted.expert):
        assert world.audit() == []
    assert False not in [check.passed for check in world.all_checks()]


def test_every_wording_is_heard_as_its_own_meaning_and_no_other(business):
    wordings, rng = Wordings.load(business.__module__), random.Random(0)
    for meaning, templates in wordings.templates.items():
        for template in templates:
            names = [name for _, name, _, _ in Formatter().parse(template) if name]
            slots = {name: ONE_WORD.get(name) or rng.choice(SLOT_VALUES) for name in names}
            [(heard, found)] = wordings.hear(
                f"- Ada Yeo (owner): {template.format(**slots)} Don't ask me why."
            )
            assert (heard, found) == (meaning, slots), template


def test_keeping_to_a_reversed_lesson_is_stale(business):
    world = business(0, business.configure({}))
    list(wakes(world, scripted.apprentice, Scratchpad, scripted.Character(stubborn=True)))
    stale = {lesson for _, lesson, *_, step, _ in world.log.steps if step == "stale"}
    assert stale
    assert all("reversed" in world.lessons.steps(lesson) for lesson in stale)


def test_the_brief_never_changes_and_has_the_house_rules_only_when_they_are_stated(business):
    world = business(1, business.configure({"house_rules": "stated"}))
    rules, scattered = world.house_rules(), business(1, business.configure({})).brief()
    [stated] = {wake.brief for wake in wakes(world, scripted.idle)}
    assert rules
    assert all(rule in stated and rule not in scattered for rule in rules)


@pytest.mark.parametrize("name", ["desk", "ward"])
def test_the_worlds_held_up_as_examples_use_only_the_public_api(name):
    for path in Path(businesses.__file__).with_name(name).glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            assert not (isinstance(node, ast.Attribute) and node.attr in ("core", "log")), path
            if isinstance(node, ast.ImportFrom) and node.module == "businesses":
                assert {alias.name for alias in node.names} <= set(businesses.__all__), path
            elif isinstance(node, ast.ImportFrom) and node.module.startswith("businesses."):
                assert node.module.startswith(f"businesses.{name}"), path
