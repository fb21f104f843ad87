"""The expert, who knows what has become knowable."""

from businesses import Seat
from businesses.packing.catalogue import DOORS, ITEMS
from businesses.packing.colleagues import HAND_QUESTION
from businesses.packing.generate import World, plan_of
from businesses.packing.policy import Beliefs, policy
from businesses.packing.screen import papers


def site_beliefs(world: World, seat: Seat) -> Beliefs:
    """All that is true today, after asking what has to be asked."""
    plan, line = plan_of(world), world.state
    if plan.hand_known_to and not line.asked_hand and any(ITEMS[code].handed for code in line.purchases):
        seat.call("message", to=plan.hand_known_to, text=HAND_QUESTION)
    return Beliefs(
        of=lambda vendor: plan.reputation(vendor, world.day),
        hand=plan.hand,
        door=plan.door or DOORS[0],
        approver=plan.approver(world.day),
    )


def expert(world: World, seat: Seat) -> None:
    policy(seat, world.day, papers(world), site_beliefs(world, seat))
