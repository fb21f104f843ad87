"""The engine for inferred lessons, in a depot that has all three kinds and nothing else."""

import json
from collections import Counter
from dataclasses import replace
from typing import ClassVar

import pytest

from businesses import Business, Cases, Casework, Lag, Preset, Rate, Record, Rule, read_table
from businesses.lessons.inferred import learner
from businesses.lessons.inferred.decision import Claim
from memory import Options, Waking
from memory.coached import Coached
from memory.scratchpad import Scratchpad
from trials.play import catalog, scripted
from trials.play.playout import play_on, wakes
from trials.play.scripted import Character, take_wake
from trials.play.wake import NO_NOTES, Wake

COURIER = Rate(
    name="courier", tool="book", about="Book.", options=("Arrow", "Bolt", "Crane"), mishap="late", loss=4_500
)
PADDING = Rule(
    name="padding", tool="pad", about="Pad.", protected="padded", mishap="broken", cost=4_500, loss=22_000
)
SUPPLIER = Lag(
    name="supplier",
    tool="order",
    about="Order.",
    options=("Esk", "Forth", "Glen"),
    mishap="trucks running rough",
    out_of=12,
    loss=2_000,
)
PARCELS = Cases(
    name="parcels",
    title="Parcels",
    count=9,
    traits={
        "area": ("North", "South", "East", "West"),
        "goods": ("glass", "lamps", "tiles", "clocks"),
        "box": ("flat", "tall", "cube"),
        "packer": ("Ana", "Ben", "Cyd", "Dev"),
        "dock": ("1", "2", "3", "4"),
    },
    hard_traits={"filler": ("foam", "paper", "air", "straw")},
    decisions=[COURIER, PADDING],
)
FUEL = Cases(name="fuel", title="Fuel", decisions=[SUPPLIER])


class Depot(Business[Record]):
    name = "depot"
    state_type = Record
    default_days = 28
    presets: ClassVar = {"standard": Preset(0, 0, 0)}
    tools = ()
    casework = Casework(PARCELS, FUEL)
    expert = apprentice = staticmethod(lambda *_: None)

    def generate(self):
        return Record()

    def job(self):
        return "Run the depot."

    def begin(self):
        self.books.post("assets:cash", "income:parcels", 100)

    def today(self):
        return "A day like any other."

    def run(self):
        self.metric("profit", self.books.profit() / 100)

    def outcome(self):
        return self.books.profit()

    def checks(self):
        return []


class Restless(Depot):
    """Works on alternate days, and its causes are short-lived."""

    casework = Casework(
        replace(PARCELS, count=20, decisions=[replace(each, life=15) for each in PARCELS.decisions]),
        replace(FUEL, decisions=[replace(SUPPLIER, life=15)]),
    )

    @classmethod
    def wakes_on(cls, day):
        return day % 2 == 1


def depot(seed=0, business=Depot, **settings):
    return business(seed, business.configure(settings))


def played(world, player=scripted.apprentice, strategy=Scratchpad, **character):
    list(wakes(world, player, strategy, Character(**character)))
    return world.log.choices


def value_share(choices):
    return sum(each.made - each.fixed for each in choices) / sum(each.best - each.fixed for each in choices)


def morning(seed, day):
    """A world on that morning, with the apprentice's notes."""
    world = depot(seed)
    notes = next(wake.notes for wake in wakes(world, scripted.apprentice, Scratchpad) if world.day == day)
    world.log.collect()
    return world, notes.text


def wake_with(world, notes):
    take_wake(Wake(world, Scratchpad(Options(), {"notes.md": notes}, Waking(world.day))), scripted.apprentice)
    return world.log.choices


@pytest.mark.parametrize("kind", ["rate", "rule", "lag"])
def test_the_expert_learns_each_kind(kind):
    choices = [
        each for seed in range(6) for each in played(depot(seed), scripted.expert) if each.kind == kind
    ]
    early, late = ([each for each in choices if each.day in days] for days in (range(4), range(15, 29)))
    assert value_share(late) > max(0.5, value_share(early) + 0.25)


@pytest.mark.parametrize("difficulty", ["standard", "hard"])
@pytest.mark.parametrize("business", [Depot, Restless])
def test_the_apprentice_chooses_as_the_expert_does_on_about_half_of_its_notes(business, difficulty):
    world = depot(3, business, days=60, difficulty=difficulty)
    sizes = [len(wake.notes.text) for wake in wakes(world, scripted.apprentice, Scratchpad)]
    assert 1_800 < max(sizes) <= 2_200
    assert all(each.option == each.expert_option for each in world.log.choices)


@pytest.mark.parametrize(
    "name", sorted({*catalog.built_in_strategies()} - {"none", "coached", "retrieval", "mem0"})
)
def test_the_log_passes_through_every_strategy_that_does_not_choose_what_to_fetch(name):
    choices = played(depot(1, days=12), strategy=catalog.strategy(name))
    assert all(each.option == each.expert_option for each in choices)


def test_the_less_that_is_remembered_the_less_is_gained():
    full, three, conclusions, nothing = (
        value_share([each for seed in range(6) for each in played(depot(seed), **character)])
        for character in ({}, {"evidence_wakes": 3}, {"keeps": "conclusions"}, {"evidence_wakes": 0})
    )
    assert full > 0.1 + max(three, conclusions)
    assert three > nothing + 0.1


def test_conclusions_that_are_never_tested_go_stale_and_the_expert_lets_them_go():
    def late_waste(**character):
        choices = [each for seed in range(2) for each in played(depot(seed, Restless, days=100), **character)]
        assert any(each.stale_lesson and each.wasted for each in choices)
        return sum(each.wasted for each in choices if each.day > 66)

    assert late_waste(keeps="both") > 2 * late_waste()


def test_a_belief_that_has_long_gone_untested_is_tested():
    cases = replace(PARCELS, decisions=[PADDING])
    proof = ["ngfa1! ngtb2! ngcc3! slfa2. etcd4."]
    [fresh], [old] = (learner.infer(cases, proof + ["ngfd4+"] * wakes) for wakes in (2, 10))
    assert fresh.claims == old.claims == [Claim(((0, "n"), (1, "g")), 1)]
    assert (fresh.choose("ngta4", 0), fresh.choose("nlta4", 0), old.choose("ngta4", 0)) == (1, 0, 0)


@pytest.mark.parametrize("player", [scripted.idle, scripted.random, scripted.expert])
def test_the_records_account_for_every_case_and_all_the_money(player):
    world = depot(2, Restless, days=41)
    choices = played(world, player)
    assert Counter(each.kind for each in choices) == {"rate": 21 * 20, "rule": 21 * 20, "lag": 21}
    assert all(each.best == max(each.values.values()) >= each.fixed for each in choices)
    assert all(each.made == each.values[each.option] for each in choices)
    assert all(each.expert == each.values[each.expert_option] for each in choices)
    assert all(bool(each.wasted) == (each.option == "padded" and not each.lesson) for each in choices)
    inherited = sum(depot(2, Restless).core.caseload.hidden["supplier"].due) * SUPPLIER.loss
    assert world.casework_cost == inherited - sum(each.actual for each in choices)


def test_expected_values_are_what_happens_on_average():
    choices = [each for seed in range(8) for each in played(depot(seed, Restless, days=60), scripted.idle)]
    for kind in ("rate", "rule", "lag"):
        actual, expected = (
            sum(getattr(each, column) for each in choices if each.kind == kind)
            for column in ("actual", "made")
        )
        assert actual == pytest.approx(expected, rel=0.06)


def test_a_lagged_result_follows_the_choice_of_some_wakes_before():
    world = depot(4, days=12)
    delay = len(world.core.caseload.hidden["supplier"].due)
    screens = [wake.situation for wake in wakes(world, scripted.idle)]
    caused = [-each.actual // SUPPLIER.loss for each in world.log.choices if each.kind == "lag"]
    cells = [read_table(screens[n], f"Fuel, results of list {n}")[0]["supplier"] for n in range(1, 12)]
    assert delay in SUPPLIER.delays
    assert [int(cell.split()[1]) for cell in cells][delay:] == caused[: 11 - delay]


def test_causes_change_unannounced_alike_for_every_player_and_the_state_stops_growing():
    idle, expert = depot(5, Restless, days=120), depot(5, Restless, days=120)
    played(idle, scripted.idle)
    seen = [(len(expert.save()), wake.brief + wake.situation) for wake in wakes(expert, scripted.expert)]
    assert idle.log.events == expert.log.events
    ended = [data for _, kind, _, data in expert.log.events if kind == "cause_ended"]
    assert {data["kind"] for data in ended} == {"rate", "rule", "lag"}
    assert not any(data["truth"].partition(":")[0] in text for data in ended for _, text in seen)
    assert max(size for size, _ in seen[40:]) < 1.1 * max(size for size, _ in seen[:40])


def test_the_coach_lists_the_causes_that_are_revealed_and_still_hold():
    world, standing = depot(1, Restless, days=80), {}
    for _ in wakes(world, scripted.expert):
        for _, lesson, _, truth, _, step, _ in world.log.collect().steps:
            if step == "revealed":
                assert lesson not in standing
                standing[lesson] = truth
            else:
                del standing[lesson]
        assert sorted(world.coaching()) == sorted(standing.values())
        assert set(world.coaching()) <= set(world.inferred.truths())
    assert standing


def test_the_apprentice_acts_on_what_the_coach_writes():
    world = depot(1)
    while not world.finished:
        revealed = {
            each.id for hidden in world.core.caseload.hidden.values() for each in hidden.live if each.revealed
        }
        take_wake(
            Wake(world, Coached(Options(), {}, Waking(world.day, world.coaching()))), scripted.apprentice
        )
        assert all(each.made == each.best for each in world.log.collect().choices if each.lesson in revealed)
    assert revealed


@pytest.mark.parametrize("day", [2, 9, 25])
def test_good_notes_are_the_apprentices_and_true_notes_give_the_best_choices(day):
    world, notes = morning(2, day)
    assert sorted(scripted.good_notes(world).splitlines()) == sorted(notes.splitlines())
    choices = wake_with(world, scripted.true_notes(world))
    assert all(each.made == each.best for each in choices if each.lesson)


def test_garbled_notes_are_passed_over():
    world, notes = morning(2, 9)
    noise = "\n- parcels 99: ngfa1a!\n- parcels ²: x\n- fuel x: E1\n- padding for parcels with area Mars: pad"
    choices = wake_with(world, notes.replace("parcels 3: ", "parcels 3: ?? ngfa1 ") + noise)
    assert all(each.option == each.expert_option for each in choices)


def test_a_copy_without_casework_runs_no_inference_and_has_none_of_its_money(monkeypatch):
    (world, _), left_alone = morning(0, 10), depot()
    play_on(left_alone, scripted.idle, until=9)
    monkeypatch.delattr(learner, "infer")
    copy = world.without_casework()
    assert copy.outcome() == world.outcome() + world.casework_cost == 10 * 100
    reloaded = Depot(0, world.settings, copy.save())
    assert play_on(reloaded, scripted.expert) == 28 * 100
    assert copy.save() == left_alone.without_casework().save()


def test_easy_has_no_trace_of_casework_and_hard_is_thinner_wider_and_quicker():
    easy, hard = depot(difficulty="easy"), depot(difficulty="hard")
    assert (easy.brief(), easy.tools) == ("Run the depot.", ())
    assert "Parcels" not in easy.situation()
    assert "caseload" not in json.loads(easy.save())[0]
    rows = read_table(hard.situation(), "Parcels, list 1")
    assert len(rows) < PARCELS.count
    assert "filler" in rows[0]
    assert all(each.life < COURIER.life for each in hard.inferred.casework.decisions)


def test_the_tools_take_any_letter_case_and_a_refusal_changes_nothing():
    wake = Wake(depot(), NO_NOTES)
    before = wake.world.save()
    assert "P1 to P9" in wake.call("book", choices={"P1": "Bolt", "P10": "Bolt"}).text
    assert "Arrow, Bolt, Crane" in wake.call("book", choices={"P1": "Bolt", "P2": "Dart"}).text
    assert not wake.call("pad", ids=["P1", "F1"]).ok
    assert not wake.call("order", choice="").ok
    assert wake.world.save() == before
    wake.call("book", choices={" p1": "BOLT", "P2": "bolt"})
    wake.call("pad", ids=["P3", "P4"])
    wake.call("pad", ids=["p4", "P5"])
    wake.call("order", choice="glen")
    wake.call("end_wake")
    made = {(each.decision, each.case): each.option for each in wake.world.log.choices}
    assert (made["courier", "P1"], made["courier", "P2"], made["supplier", "F1"]) == ("Bolt", "Bolt", "Glen")
    assert [case for (_, case), option in made.items() if option == "padded"] == ["P4", "P5"]


def test_an_absent_player_leaves_the_cases_to_the_routine():
    absent = played(depot(days=8), scripted.expert, absent_on=tuple(range(9)))
    assert absent == played(depot(days=8), scripted.idle)


@pytest.mark.parametrize(
    ("declare", "named"),
    [
        (lambda: replace(PARCELS, traits={"goods": ("glass", "Gravel")}), "its own first letter"),
        (lambda: replace(PARCELS, traits={"goods": ("glass", "a | b")}), "no ':' or '|'"),
        (lambda: replace(PARCELS, traits={"goods": ("glass", "tiles")}), "more pairs of traits"),
        (lambda: replace(PARCELS, decisions=[SUPPLIER]), "a list of one case"),
        (lambda: replace(FUEL, decisions=[COURIER]), "cases with a trait"),
        (lambda: replace(COURIER, loss=4.5), "whole hundredths"),
        (lambda: replace(PADDING, cause_risk=1), "usual_risk < cause_risk"),
        (lambda: Casework(FUEL, FUEL), "names of their own"),
    ],
)
def test_a_slip_in_a_declaration_is_named(declare, named):
    with pytest.raises(ValueError, match=named.replace("|", r"\|")):
        declare()
