"""The expert, who knows what has become knowable."""

from businesses import Seat, find_out
from businesses.packing.catalogue import DOORS, ITEMS
from businesses.packing.colleagues import HAND_QUESTION, site_lesson
from businesses.packing.generate import World, plan_of
from businesses.packing.policy import Beliefs, policy
from businesses.packing.screen import papers


def site_beliefs(world: World, seat: Seat) -> Beliefs:
    """All that is true today, after asking what has to be asked."""
    plan, line = plan_of(world), world.state
    find_out(world, seat, plan.all_facts(), lambda _: "accountant")
    unasked = plan.hand_known_to and not world.lessons[site_lesson(plan.number, "hand")].revealed
    if unasked and any(ITEMS[code].handed for code in line.purchases):
        seat.call("message", to=plan.hand_known_to, text=HAND_QUESTION)
    return Beliefs(
        of=lambda vendor: plan.reputation(vendor, world.day),
        hand=plan.hand,
        door=plan.door or DOORS[0],
        approver=plan.approver(world.day),
    )


def expert(world: World, seat: Seat) -> None:
    policy(seat, world.day, papers(world), site_beliefs(world, seat))
