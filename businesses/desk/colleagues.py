"""What each colleague can tell."""

from collections.abc import Iterator, Sequence

from businesses import HEARSAY, Knowledge, Person, mentions
from businesses.desk.generate import SAY, firm_of
from businesses.desk.papers import World, morning
from businesses.desk.syllabus import syllabus_of


def knowledge(world: World, person: Person) -> Iterator[Knowledge]:
    firm, facts = firm_of(world.seed), syllabus_of(world.seed, world.settings).facts
    if person.name == firm.owner:
        for meaning, rule in firm.house_rules.items():
            answer = SAY.templates[f"house_{meaning}"][0].format(**rule)
            yield Knowledge((rule["subject"].removesuffix("s"), "rule", "custom", "ways"), answer)
        return
    for fact in facts.knowable(world.lessons):
        topic, on_machine = fact.value, fact.value.about == "machine"
        if fact.kind in HEARSAY and person.name == (firm.clerk if on_machine else firm.dispatcher):
            names = (topic.model, topic.batch) if on_machine else (fact.about,)
            jobs = [job for job, case in morning(world).enquiries.items() if fact.id in case.lessons]
            answer = SAY.templates[fact.topic][topic.number % 2 if on_machine else -1].format(**topic.slots)
            yield Knowledge((*names, *jobs), answer, fact.id)


def react(world: World, person: Person, text: str, told: Sequence[Knowledge]) -> str:
    firm = firm_of(world.seed)
    if person.name == firm.clerk and not told and any(mentions(text, code) for code in firm.models):
        return "I know of no free scheme there at present, only the usual warranty."
    return ""
