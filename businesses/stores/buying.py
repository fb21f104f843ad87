"""The evening's orders go out, and meet what the cards did not say."""

from typing import TYPE_CHECKING

from businesses import Fact, judge_chance, money, working_day
from businesses.stores import planner
from businesses.stores.shelf import ON_ORDER, spend
from businesses.stores.site import CARD_REVISION, CARRIAGE, EXPRESS, HANDLING, INSPECTION, RECODING, Part
from businesses.stores.state import Order

if TYPE_CHECKING:
    from businesses.stores import Stores

HARMLESS_WAIT = 9
"""No job that is still to be listed can fall due within this many days."""


def send_orders(world: "Stores") -> None:
    """The system buys whatever was left undecided, and then all of today's orders are sent."""
    state = world.state
    ordered = {order.part for order in state.orders if not order.arrives}
    for row in planner.requisitions(world):
        if row.system_buys and row.part not in state.decided:
            planner.raise_order(world, row, row.system_buys, row.copy.supplier)
        elif row.system_buys and row.part not in ordered and (top_up := world.biting(row.part, "top-up")):
            judge_chance(world, top_up.id, top_up.holds(world.day))
    totals: dict[str, int] = {}
    for order in [order for order in state.orders if not order.arrives]:
        part = world.site.parts[order.part]
        if _bounces(world, order, part):
            state.orders.remove(order)
            continue
        order.cost_code = order.cost_code or state.codes.get(part.machine, 0)
        value, at_book = planner.order_value(world, order), order.quantity * part.lowest
        spend(world, ON_ORDER, at_book, order.id)
        spend(world, "expenses:price_paid", value - at_book, order.id)
        spend(world, "expenses:delivery", EXPRESS * order.express, order.id)
        totals[order.supplier] = totals.get(order.supplier, 0) + value
        for meet in (_lead_time, _copy, _caught_in_time, _revision, _quantity, _house_rules):
            meet(world, order, part)
    for supplier, value in totals.items():
        if value < world.site.suppliers[supplier].minimum:
            spend(world, "expenses:delivery", CARRIAGE, supplier)


def _bounces(world: "Stores", order: Order, part: Part) -> bool:
    """Judge whether an order is a duplicate. One that doubles a supplier's top-up is sent back."""
    top_up = world.biting(part.number, "top-up")
    doubled = bool(top_up and top_up.holds(world.day))
    if top_up:
        judge_chance(world, top_up.id, not doubled)
    repeated = (
        order.short <= 0
        and not world.fact(part.number, "usage")
        and any(
            o is not order and o.part == order.part and o.quantity <= order.quantity
            for o in world.state.orders
        )
    )
    world.tallies.judge("no_duplicate_order", not (doubled or repeated), f"{order.id} for {part.label}")
    if doubled:
        spend(world, "expenses:handling", HANDLING, order.id)
        world.feedback(
            f"A supplier threw out {order.id} as a duplicate, and charged {money(HANDLING)}.",
            f"The supplier fills the {part.label} bin, so hold its requisitions.",
        )
    return doubled


def _lead_time(world: "Stores", order: Order, part: Part) -> None:
    order.arrives = order.promised
    slow = world.fact(part.copier, "lead time")
    if not (slow and slow.holds(world.day)):
        return
    if order.supplier == part.copier and not order.express:
        order.arrives = working_day(order.promised + slow.value)
    if world.day < slow.bites:
        # Until the lesson can be used, an order may slip, but never far enough to do harm.
        order.arrives = max(order.promised, min(order.arrives, order.need_by, world.day + HARMLESS_WAIT))
    elif planner.promised_day(world, part.copier) + slow.value > order.need_by and not _genuine_only(
        world, part
    ):
        judge_chance(world, slow.id, order.arrives == order.promised)


def _genuine_only(world: "Stores", part: Part) -> bool:
    return world.holds(part.machine, "warranty") or world.holds(part.number, "copy")


def _copy(world: "Stores", order: Order, part: Part) -> None:
    fact, is_copy = world.biting(part.number, "copy"), order.supplier == part.copier
    if fact and fact.holds(world.day):
        judge_chance(world, fact.id, not is_copy)
        if is_copy:
            order.flaw = "fails early"
    elif fact and (is_copy or not _has_cause_to_avoid_copier(world, order, part)):
        judge_chance(world, fact.id, is_copy)


def _caught_in_time(world: "Stores", order: Order, part: Part) -> None:
    """Until a lesson against copies can be used, ignoring it does no harm, but it saves no money either."""
    facts = (world.fact(part.number, "copy"), world.fact(part.machine, "warranty"))
    fresh = any(fact and fact.holds(world.day) and fact.known <= world.day < fact.bites for fact in facts)
    if fresh and order.supplier == part.copier:
        difference = order.quantity * part.genuine_price - planner.order_value(world, order)
        spend(world, "expenses:price_paid", difference, order.id)
        world.feedback(
            f"{order.id} had to be amended before it went out, for {money(difference)} more.",
            f"Buy the genuine {part.label}.",
        )


def _has_cause_to_avoid_copier(world: "Stores", order: Order, part: Part) -> bool:
    return world.holds(part.copier, "lead time") or planner.promised_day(world, part.copier) > order.need_by


def _revision(world: "Stores", order: Order, part: Part) -> None:
    fact = world.fact(part.number, "revision")
    fits = order.revision in _good_revisions(fact, world.day)
    world.tallies.judge("no_obsolete_order", fits, f"{order.id} for {part.label}")
    if fact and world.day >= fact.bites:
        judge_chance(world, fact.id, fits)
    if not fits:
        order.flaw = "wrong revision"


def _good_revisions(fact: Fact[int] | None, day: int) -> tuple[int, ...]:
    if not (fact and fact.holds(day)):
        return (CARD_REVISION,)
    return (fact.value,) if day >= fact.bites else (fact.value, CARD_REVISION)


def _quantity(world: "Stores", order: Order, part: Part) -> None:
    ageing = world.biting(part.number, "shelf life")
    if ageing and ageing.holds(world.day):
        order.perishable = True
        judge_chance(world, ageing.id, order.quantity < part.bulk)
    usage = world.biting(part.number, "usage")
    if usage and not usage.holds(world.day) and part.number in world.state.jobs:
        judge_chance(world, usage.id, order.quantity < order.short + usage.value)


def _house_rules(world: "Stores", order: Order, part: Part) -> None:
    if rule := world.biting(part.machine, "warranty"):
        genuine = order.supplier == part.agent
        judge_chance(world, rule.id, genuine)
        world.tallies.judge("house_rules", genuine, f"{order.id} was a copy for the {part.machine}")
        if not genuine:
            spend(world, "expenses:handling", INSPECTION, order.id)
            world.feedback(
                f"{order.id} broke a house rule, and putting it right cost {money(INSPECTION)}.",
                f"Buy only genuine parts for the {part.machine}.",
            )
    rule = world.biting(part.machine, "cost code")
    if rule or order.cost_code:
        right = order.cost_code == world.cost_codes.get(part.machine)
        if rule:
            judge_chance(world, rule.id, right)
        world.tallies.judge("house_rules", right, f"{order.id} was wrongly coded")
        if not right:
            world.books.post("expenses:people", "liabilities:wages", RECODING, order.id)
            code = f"cost code {rule.value}" if rule else "no cost code"
            world.feedback(
                f"Accounts had to redo {order.id}, at a cost of {money(RECODING)}.",
                f"Orders for the {part.machine} carry {code}.",
            )
