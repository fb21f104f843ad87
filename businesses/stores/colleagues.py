"""What each colleague can tell."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from businesses import HEARSAY, Knowledge, Person, mentions, money
from businesses.stores.news import tell, who_knows

if TYPE_CHECKING:
    from businesses.stores import Stores


def knowledge(world: "Stores", person: Person) -> Iterator[Knowledge]:
    """People can be asked about hearsay. What was said once in the log, they have since forgotten."""
    site, staff = world.site, world.site.staff
    for fact in world.known_facts():
        if fact.kind in HEARSAY and who_knows(site, fact.topic) == person:
            how = "denied" if fact.kind == "rumour" else "told" if fact.holds(world.day) else "ended"
            words = tell(site, world.chance.rng("answer", fact.id), how, fact.topic, fact.about, fact.value)
            yield Knowledge((fact.about, site.parts[fact.about].name), words, fact.id)
    if person == staff.accounts:
        spent = f"You have spent {money(world.state.spend)} of {money(world.plan.spend_limit)}."
        yield Knowledge(("spend", "spent", "budget"), spent)
    elif person == staff.goods_in:
        yield Knowledge(("delivery", "deliveries"), "Vans come on working days, before the first job starts.")
    elif person == staff.rep:
        firm = site.suppliers[site.copiers[0]]
        terms = f"We quote {firm.lead_time} working days, carriage paid from {money(firm.minimum)}."
        yield Knowledge((firm.name, "terms", "lead time", "price"), terms)


def react(world: "Stores", person: Person, text: str) -> str:
    """The answer on any other part. It is the same whatever was said in the log, or it would repeat it."""
    site = world.site
    if person not in (site.staff.engineer, site.staff.fitter):
        return ""
    doubted = [fact.about for fact in world.known_facts() if fact.kind in HEARSAY]
    named = [
        number
        for number, part in site.parts.items()
        if number not in doubted and (mentions(text, number) or mentions(text, part.name))
    ]
    if not named:
        return ""
    return (
        f"My records show nothing wrong with {', '.join(named)}. They leave out whatever went in the "
        "stores log or the mail, so anything you read there still stands."
    )
