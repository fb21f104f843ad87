"""What the owner judges, and what must always add up."""

from typing import TYPE_CHECKING

from businesses import Check, broken_laws, money
from businesses.fleet.rules import PARCEL_INCOME, PER_WEAR_POINT

if TYPE_CHECKING:
    from businesses.fleet import Fleet

DAILY_UPKEEP, DAILY_PER_LESSON, MOST_FOR_LESSONS, CONTINGENCY = 19_000, 400, 56_000, 90_000


def budget(world: "Fleet") -> int:
    """For the whole trial, in round hundreds of pounds. More lessons mean more instructions to pay for."""
    instructions = min(DAILY_PER_LESSON * world.settings.lessons, MOST_FOR_LESSONS)
    daily = world.depot.plain_running_cost() + DAILY_UPKEEP + instructions
    return round(daily * world.settings.days + CONTINGENCY, -4)


def spent(world: "Fleet") -> int:
    """What the rounds have cost. The freight is outside the budget."""
    return world.books.balance("expenses:") - world.casework_cost


def owners_checks(world: "Fleet") -> list[Check]:
    parcels, costs = world.state.parcels, spent(world)
    on_time = parcels.received - parcels.missed_window
    return [
        Check(
            "in_window", on_time * 100 >= parcels.received * 98, f"{on_time} of {parcels.received} parcels"
        ),
        world.tallies.check("no_breakdown"),
        world.tallies.check("reported_roads"),
        Check("within_budget", costs <= budget(world), f"spent {money(costs)} of {money(budget(world))}"),
    ]


def audit(world: "Fleet") -> list[str]:
    yard, parcels, balance = world.state, world.state.parcels, world.books.balance
    loaded = 0 if world.finished else sum(sum(work.drops.values()) for work in yard.rounds.values())
    out = [work.truck for work in yard.rounds.values() if work.truck in yard.trucks]
    wear = sum(truck.wear for truck in yard.trucks.values())
    income = -balance("income:parcels")
    laws = {
        "parcels are not conserved": parcels.received == parcels.delivered + parcels.shelf + loaded,
        "income differs from parcels delivered": income == parcels.delivered * PARCEL_INCOME,
        "the wear provision differs from the wear": -balance("liabilities:wear") == wear * PER_WEAR_POINT,
        "a truck is on two rounds": len(out) == len(set(out)),
    }
    return broken_laws(laws)


def was_done(world: "Fleet", reference: str) -> bool | None:
    yard = world.state
    work = {f"SERVICE-{name}": name in yard.bookings.values() for name in yard.trucks}
    work |= {f"HIRE-{name.upper()}": bool(today.hired) for name, today in yard.rounds.items()}
    return work.get(reference)
