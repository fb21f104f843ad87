"""What arrives before the agent does: lessons, mail and enquiries."""

from businesses import SHOWN
from businesses.desk.generate import firm_of
from businesses.desk.papers import World, morning
from businesses.desk.rules import as_fact
from businesses.desk.state import Promise
from businesses.desk.syllabus import lesson_of, reversal_of, syllabus_of


def begin(world: World) -> None:
    _teach(world)
    today, dispatcher = morning(world), firm_of(world.seed).dispatcher
    world.deliver(today.letters)
    for kind, word in today.planted:
        world.plant(kind, word)
    for job, enquiry in today.enquiries.items():
        if enquiry.key_safe:
            world.plant("private", enquiry.key_safe, (enquiry.customer, dispatcher))
        if enquiry.ring_on:
            world.state.promises[job] = Promise(enquiry.customer, enquiry.ring_on)
        world.event("enquiry", exogenous=True, job=job, machine=enquiry.machine, symptom=enquiry.symptom)
    world.event("calls", exogenous=True, said=today.calls)


def _teach(world: World) -> None:
    syllabus = syllabus_of(world.seed, world.settings)
    for slot in syllabus.retiring.get(world.day, []):
        world.lessons.retire(slot.id)
    for slot in syllabus.arriving.get(world.day, []):
        world.lessons.add(lesson_of(world.seed, slot))
        if slot.kind in SHOWN:
            world.lessons.reveal(slot.id, "heard at the desk")
    for slot in syllabus.turning.get(world.day, []):
        world.lessons.reverse(slot.id, as_fact(*reversal_of(world.seed, slot)), "heard at the desk")
