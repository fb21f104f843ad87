"""What each colleague can tell."""

from collections.abc import Iterator

from businesses import HEARSAY, Knowledge, Person, mentions
from businesses.ward.generate import hospital
from businesses.ward.news import statement
from businesses.ward.state import PlannedFact, World, now
from businesses.ward.syllabus import keys_of
from businesses.ward.topics import patient_in


def knowledge(world: World, person: Person) -> Iterator[Knowledge]:
    """People know the truth behind hearsay in their own field. What was said in passing is gone."""
    knowers = hospital(world.seed).knowers
    for fact in world.state.facts.values():
        if fact.kind in HEARSAY and knowers[fact.topic] == person.name:
            answer = statement(world, world.chance.rng("answer", fact.id), fact, holds=fact.holds(now(world)))
            yield Knowledge(tuple(_name(fact).split()), answer, fact.id)


def react(world: World, person: Person, text: str) -> str:
    """The answer on the rest of a person's field. It is the same whether or not a lesson was said once."""
    topic = next(topic for topic, name in hospital(world.seed).knowers.items() if name == person.name)
    keys = keys_of(world, "travel" if topic == "caller" else topic)
    if topic == "nurse":
        keys = list(dict.fromkeys([*keys, *world.state.sheet.rota.offers]))
    doubted = [_name(fact) for fact in world.state.facts.values() if fact.kind in HEARSAY]
    if named := [key for key in keys if mentions(text, key) and key not in doubted]:
        return (
            f"I have nothing against {', '.join(named)} on my own list, so ignore any hearsay. "
            "Whatever the handover, the mail or the logs gave you as fact still stands."
        )
    return ""


def _name(fact: PlannedFact) -> str:
    return patient_in(fact.topic, fact.about) or fact.about
