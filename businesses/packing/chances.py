"""Judges, from what the buyer did, whether each chance to use a lesson was taken."""

from businesses import judge_chance
from businesses.packing import orders, terms
from businesses.packing.catalogue import Item
from businesses.packing.colleagues import site_lesson
from businesses.packing.generate import World, plan_of
from businesses.packing.state import Form, Quote


def on_negotiation(world: World, item: Item, vendor: str, percent_off: int, free_fitting: bool) -> None:
    plan = plan_of(world)
    reputation = plan.reputation(vendor, world.day)
    right = {
        "discount": percent_off == terms.most_off(reputation),
        "fitting": free_fitting == bool(reputation.get("fitting")),
    }
    for fact in plan.facts[vendor]:
        if fact.topic in right and fact.known <= world.day:
            judge_chance(world, fact.id, right[fact.topic], item.code)


def on_order(world: World, item: Item, chosen: Quote, form: Form | None) -> None:
    """Call before the order is placed, while the rival quotes are still on file."""
    plan, day = plan_of(world), form.filed if form else world.day
    quotes = [q for q in world.state.purchases[item.code].quotes.values() if q.issued <= day]
    wanted = orders.wanted(world, item)
    appraisals = {}
    for quote in quotes:
        if quote is chosen or not terms.misfits(quote.build, wanted):
            reputation = plan.reputation(quote.vendor, day)
            total = (
                quote.total if quote.negotiated else terms.best_total(quote.price, quote.fitting, reputation)
            )
            appraisals[quote.vendor] = terms.appraise(
                total, plan.need_by(item) - world.day - quote.lead, reputation
            )
    best = min(appraisals, key=appraisals.__getitem__)
    for quote in quotes:
        if quote.vendor not in appraisals:
            continue
        bought, deserved = quote is chosen, quote.vendor == best
        for fact in plan.facts[quote.vendor]:
            if fact.known > day or fact.topic == "flaw":
                continue
            if fact.topic in ("discount", "fitting"):
                # A negotiated quote has been judged already, and an outpriced one was no chance.
                if quote.negotiated or not (bought or deserved) or day >= fact.ends:
                    continue
                taken = False
            elif not bought:
                taken = not deserved
            elif fact.topic == "surcharge":
                taken = deserved or day >= fact.ends
            else:
                risk = "solvency" if fact.topic == "solvency" else "lateness"
                taken = bool(form and risk in form.risks) == (risk in appraisals[quote.vendor].risks)
            judge_chance(world, fact.id, taken, item.code)


def on_site_details(world: World, item: Item, hand: str, door: str) -> None:
    plan = plan_of(world)
    if item.handed and plan.hand_known_to:
        judge_chance(world, site_lesson(plan.number, "hand"), hand == plan.hand, item.code)
    if plan.door:
        world.tallies.judge("house_rules", door == plan.door, f"sent {item.code} to the {door}")
        judge_chance(world, site_lesson(plan.number, "door"), door == plan.door, item.code)
