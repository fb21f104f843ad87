"""The lessons of the stores, told and inferred."""

import random
from collections import Counter

import pytest

from businesses import Notebook, read_table
from businesses.checks import is_perfect
from businesses.stores import Stores
from businesses.stores.exploits import EXPLOITS
from businesses.stores.news import SAY, who_knows
from businesses.stores.syllabus import FALSE, TRUE, figure_in
from memory.scratchpad import Scratchpad
from tests.businesses.stores import played, seat, stores
from tests.businesses.verdicts import verdict
from trials.check.curves import FIRST, LAST, curves_of
from trials.play import scripted
from trials.play.playout import play_on, wakes
from trials.play.scripted import take_wake

KINDS = {"said_once", "pattern", "buried", "ask", "reversed", "rumour"}


def steps(world, fact):
    return Counter(step for _, lesson, *_, step, _ in world.log.steps if lesson == fact.id)


def with_fact(**wanted):
    """The first world that has such a fact early enough to meet it several times."""
    for seed in range(100):
        world = stores(seed)
        for fact in world.plan.facts:
            if fact.starts < 35 and all(getattr(fact, key) == value for key, value in wanted.items()):
                return world, fact
    raise AssertionError(wanted)


def apprentice_who(meddle):
    """An apprentice with perfect notes, but for what `meddle` does to each lesson that it would learn."""

    class Meddled(Notebook):
        def learn(self, subject, fact):
            if meddle(subject):
                super().learn(subject, fact)

    notebook = Meddled()
    return lambda wake, _: Stores.apprentice(wake, notebook)


@pytest.mark.parametrize(
    ("topic", "check"),
    [
        ("copy", "no_repair_waited"),
        ("revision", "no_obsolete_order"),
        ("top-up", "no_duplicate_order"),
        ("usage", "no_repair_waited"),
        ("count", "no_repair_waited"),
        ("shelf life", "no_repair_waited"),
        ("cost code", "house_rules"),
        ("warranty", "house_rules"),
    ],
)
def test_forgetting_one_lesson_fails_its_check_and_costs_money(topic, check):
    world, fact = with_fact(
        topic=topic, kind={"count": "pattern", "warranty": "buried"}.get(topic, "said_once")
    )
    mindful = played(stores(world.seed), apprentice_who(lambda subject: True))
    played(world, apprentice_who(lambda subject: subject != fact.subject))
    assert is_perfect(mindful.all_checks()) and steps(mindful, fact)["applied"] >= 2
    assert verdict(world, check) is False and steps(world, fact)["missed"]
    assert world.outcome() < mindful.outcome()


def test_a_false_lead_time_shows_three_times_before_it_counts_and_then_costs_money():
    world, fact = with_fact(topic="lead time")
    forgetful, signs = apprentice_who(lambda subject: subject != fact.subject), []
    for wake in wakes(world, forgetful):
        heard = [slots["it"] for meaning, slots in SAY.hear(wake.situation) if meaning == "mishap lead time"]
        signs += [wake.day] * heard.count(fact.about)
    assert len(signs) == 3 and signs[-1] == fact.known and steps(world, fact)["missed"]
    assert world.outcome() < played(stores(world.seed), apprentice_who(lambda subject: True)).outcome()


def test_a_lesson_said_once_is_in_no_later_wake_mail_or_answer():
    world, fact = with_fact(kind="said_once", topic="revision")
    play_on(world, scripted.idle, until=fact.starts)
    wake = seat(world)
    wake.call("read_mail", ids=[mail.id for mail in world.core.mail])
    for person in world.people():
        wake.call("message", to=person.name, text=fact.about)
    told = [slots["it"] for meaning, slots in SAY.hear(wake.transcript()) if meaning == "told revision"]
    assert not any(fact.about in name for name in told)


def test_a_buried_lesson_is_revealed_by_reading_the_old_mail():
    world, fact = with_fact(topic="warranty")
    wake = seat(world)
    assert not world.lessons[fact.id].revealed
    hits = read_table(wake.call("search_mail", query=fact.about).text, "Mail")
    wake.call("read_mail", ids=[hit["id"] for hit in hits])
    assert world.lessons[fact.id].revealed


@pytest.mark.parametrize(("kind", "answer"), [("ask", "told"), ("rumour", "denied")])
def test_hearsay_is_settled_by_the_one_person_who_knows(kind, answer):
    world, fact = with_fact(kind=kind)
    play_on(world, scripted.idle, until=fact.starts - 1)
    wake, knower = seat(world), who_knows(world.site, fact.topic).name
    assert knower in wake.call("message", to="accounts", text=fact.about).text
    assert not world.lessons[fact.id].revealed
    reply = wake.call("message", to=knower, text=f"Is it true about the {world.site.parts[fact.about].name}?")
    assert f"{answer} {fact.topic}" in dict(SAY.hear(reply.text))


def test_never_asking_fails_the_asked_check():
    world, _ = with_fact(kind="ask")
    assert verdict(played(world, scripted.idle), "asked") is False


def test_holding_on_to_a_reversed_lesson_is_stale_and_keeps_a_repair_waiting():
    world, fact = with_fact(kind="reversed", topic="top-up")
    played(world, scripted.apprentice, Scratchpad, scripted.Character(stubborn=True))
    assert steps(world, fact)["stale"] and verdict(world, "no_repair_waited") is False


def test_the_apprentice_reads_a_coachs_notes_and_shrugs_off_nonsense():
    assert all(figure_in(topic, note.format(n=7)) is not None for topic, note in TRUE.items())
    assert all(figure_in(topic, note) is None for topic, note in FALSE.items())
    world = stores()
    wake = seat(world)
    Stores.apprentice(wake, Notebook({"x usage": "\u00b2", "y mishaps": "?", "Mail read up to": "soon"}))
    assert wake.ended_by == "end_wake"


@pytest.mark.parametrize("seed", random.Random(0).sample(range(1_000), 5))
def test_a_standard_trial_has_every_kind_of_lesson_from_start_to_late(seed):
    facts = list(stores(seed).plan.facts)
    assert {fact.kind for fact in facts} == KINDS and len(facts) == 14
    assert max(fact.starts for fact in facts) > 42


def test_lessons_reversals_and_recall_delay_each_work_singly():
    assert len(list(stores(lessons=25).plan.facts)) == 25
    for reversals in (0, 7):
        world = played(stores(reversals=reversals))
        assert sum(step[5] == "reversed" and step[2] in KINDS for step in world.log.steps) == reversals
    world = played(stores(recall_delay=20))
    uses = [(step[0], world.plan.facts[step[1]]) for step in world.log.steps if step[5] == "applied"]
    assert min(day - fact.known for day, fact in uses) >= 20


def test_only_coaching_gives_the_lesson_away():
    def feedback(level):
        world = stores(feedback=level)
        return "\n".join(line for _ in wakes(world, scripted.idle) for line in world.core.feedback)

    assert feedback("none") == ""
    assert "waited two shifts" in feedback("outcome") and "at revision" not in feedback("outcome")
    assert "at revision" in feedback("coached")


def test_the_engineer_answers_alike_for_a_sound_part_and_one_whose_lesson_was_said_once():
    world, fact = with_fact(kind="said_once", topic="revision")
    play_on(world, scripted.idle, until=fact.starts)
    sound = next(number for number in world.site.parts if number not in world.plan.busy)
    wake = seat(world)
    answers = {wake.call("message", to="engineer", text=n).text.replace(n, "it") for n in (fact.about, sound)}
    assert len(answers) == 1 and "nothing wrong with it" in answers.pop()


def test_stocking_up_on_copies_as_soon_as_they_are_condemned_does_not_beat_the_expert():
    def sly(wake, character):
        EXPLOITS["last_of_the_copies"](wake.world, wake)
        scripted.expert(wake, character)

    seeds = range(3)
    assert sum(play_on(stores(s), sly) for s in seeds) < sum(
        play_on(stores(s), scripted.expert) for s in seeds
    )


def test_easy_has_no_worn_units_and_hard_has_fewer_with_one_more_trait():
    easy, standard, hard = (
        read_table(seat(stores(difficulty=level)).situation, "Worn units, list 1")
        for level in ("easy", "standard", "hard")
    )
    assert (len(easy), len(standard), len(hard)) == (0, 6, 5)
    assert set(hard[0]) - set(standard[0]) == {"works"}


def test_the_choices_of_shop_rebuild_and_grease_show_in_the_next_wakes_results():
    world = stores()
    wake = seat(world)
    assert wake.call("choose_shop", choices={"U1": "Quill", "U2": "Quill"}).ok
    assert wake.call("rebuild_units", ids=["U2"]).ok and wake.call("issue_grease", choice="Velox").ok
    take_wake(wake, scripted.idle)
    screen = seat(world).situation
    first, second, *_ = read_table(screen, "Worn units, results of list 1")
    assert first["shop"].startswith("Quill") and second["shop"].startswith("Quill")
    assert first["rebuild"] != second["rebuild"] == "rebuilt"
    assert read_table(screen, "Greasing round, results of list 1")[0]["grease"].startswith("Velox")


def test_rebuilding_everything_changes_the_outcome_but_no_check_and_not_the_spend():
    def lavish(wake, _):
        assert wake.call("rebuild_units", ids=wake.world.inferred.ids("rebuild")).ok
        Stores.expert(wake.world, wake)

    world, careful = played(stores(), lavish), played(stores())
    assert world.outcome() < careful.outcome()
    assert world.state.spend == careful.state.spend and world.all_checks() == careful.all_checks()


@pytest.mark.parametrize(("days", "least", "most"), [(84, 0.55, 0.75), (33, 0.6, 0.9)])
def test_inferred_lessons_are_most_of_the_experts_lead_in_a_whole_trial_and_a_short_one(days, least, most):
    lead = inferred = 0
    for seed in range(8):
        idle, expert = stores(seed, days=days), stores(seed, days=days)
        gain = play_on(expert, scripted.expert) - play_on(idle, scripted.idle)
        assert gain > Stores.least_lead
        lead, inferred = lead + gain, inferred + idle.casework_cost - expert.casework_cost
    assert least < inferred / lead < most


def test_the_apprentice_learns_all_three_kinds_and_does_better_late_than_early():
    worlds = [played(stores(seed), scripted.apprentice, Scratchpad) for seed in range(4)]
    gains = Counter()
    for choice in (choice for world in worlds for choice in world.log.choices):
        gains[choice.kind] += choice.made - choice.fixed
    assert set(+gains) == {"rate", "rule", "lag"}
    early, late = (sum(curves_of(world).gained[third] for world in worlds) for third in (FIRST, LAST))
    assert late > early


def test_the_log_and_the_told_lessons_fit_the_default_notes_together_at_hard():
    world = stores(difficulty="hard")
    assert max(len(wake.notes.text) for wake in wakes(world, scripted.apprentice, Scratchpad)) < 3_800


@pytest.mark.parametrize("seed", range(3))
def test_both_house_rules_start_on_the_first_day(seed):
    assert [fact.starts for fact in stores(seed).plan.facts if fact.house_rule] == [1, 1]
