"""What arrives before the agent does: lessons, mail and enquiries."""

from businesses import advance
from businesses.desk.generate import firm_of
from businesses.desk.papers import World, morning
from businesses.desk.state import Promise
from businesses.desk.syllabus import syllabus_of


def begin(world: World) -> None:
    advance(world, syllabus_of(world.seed, world.settings).facts.due(world.day), world.day)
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
