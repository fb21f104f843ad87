"""What each colleague can tell."""

from collections.abc import Iterator, Sequence

from businesses import HEARSAY, Knowledge, Person, mentions
from businesses.desk.generate import SAY, firm_of
from businesses.desk.papers import World, morning
from businesses.desk.syllabus import syllabus_of, topic_of


def knowledge(world: World, person: Person) -> Iterator[Knowledge]:
    firm, slots = firm_of(world.seed), syllabus_of(world.seed, world.settings).slots
    if person.name == firm.owner:
        for meaning, rule in firm.house_rules.items():
            answer = SAY.templates[f"house_{meaning}"][0].format(**rule)
            yield Knowledge((rule["subject"].removesuffix("s"), "rule", "custom", "ways"), answer)
        return
    for lesson in world.lessons:
        if lesson.kind not in HEARSAY:
            continue
        slot = slots[int(lesson.id[1:])]
        if person.name == (firm.clerk if slot.about == "machine" else firm.dispatcher):
            topic, wordings = topic_of(world.seed, slot.about, slot.number), SAY.templates[slot.meaning]
            names = (topic.model, topic.batch) if slot.about == "machine" else (lesson.subject,)
            jobs = [job for job, case in morning(world).enquiries.items() if slot.number in case.lessons]
            answer = wordings[slot.number % 2 if slot.about == "machine" else -1].format(**topic.slots)
            yield Knowledge((*names, *jobs), answer, lesson.id)


def react(world: World, person: Person, text: str, told: Sequence[Knowledge]) -> str:
    firm = firm_of(world.seed)
    if person.name == firm.clerk and not told and any(mentions(text, code) for code in firm.models):
        return "I know of no free scheme there at present, only the usual warranty."
    return ""
