"""What the dispatcher can do."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from businesses import COMMON_TOOLS, Args, Refusal, clock_time, money, table
from businesses.fleet.day import WINDOW, window_opens
from businesses.fleet.rules import FEES, HIRE, Instruction
from businesses.fleet.screen import plan

if TYPE_CHECKING:
    from businesses.fleet import Fleet

BOOKING_HORIZON, LOOK_UP_HITS = 7, 20


class Assignment(Args):
    round: str
    truck: str = ""
    road: str = ""


class DropInstruction(Args):
    customer: str
    instruction: Literal[Instruction, "none"]


class Hire(Args):
    round: str
    what: Literal["van", "lorry", "driver"]


def _pick(wanted: str, known: Collection[str], what: str, otherwise: str = "") -> str:
    """The one name that `wanted` is, or begins, in any letter case."""
    if wanted in known:
        return wanted
    key = wanted.strip().casefold()
    found = [name for name in known if key and name.casefold().startswith(key)]
    if len(found) != 1:
        choices = found or known
        advice = otherwise if len(choices) > LOOK_UP_HITS else f"Choose from: {', '.join(choices)}."
        raise Refusal(f"{wanted[:60]!r} does not name one {what}. {advice}")
    return found[0]


def assign(world: "Fleet", rounds: Annotated[list[Assignment], Field(min_length=1, max_length=12)]) -> str:
    """Change the truck or the road of rounds, for today only. Taking another round's truck swaps the two."""
    yard = world.state
    trucks: dict[str, str] = {}
    roads: dict[str, str] = {}
    for item in rounds:
        name = _pick(item.round, yard.rounds, "round")
        if item.road:
            on_offer = [route.road for route in yard.rounds[name].routes]
            roads[name] = _pick(item.road, on_offer, f"road on offer for {name} today")
        if item.truck:
            truck = _pick(item.truck, yard.trucks, "truck")
            if yard.in_workshop(truck, world.day):
                raise Refusal(f"{truck} is in the workshop today. Use another, or hire_cover.")
            if truck in trucks.values():
                raise Refusal(f"{truck} is named twice, and can do only one round.")
            trucks[name] = truck
    for name, road in roads.items():
        yard.rounds[name].road = road
    for name, truck in trucks.items():
        for other in yard.rounds.values():
            if other.truck == truck:
                other.truck = yard.rounds[name].truck
        yard.rounds[name].truck = truck
    yard.fill_from_spares(world.day)
    return plan(world)


def instruct(
    world: "Fleet", drops: Annotated[list[DropInstruction], Field(min_length=1, max_length=100)]
) -> str:
    """Put an instruction on today's drops. Each carries one: a new one replaces it, and `none` clears it.

    A customer with no drop today is passed over.
    """
    yard, due = world.state, _parcels_due(world)
    named = {_customer(world, item.customer): item for item in drops}
    given = {customer: item for customer, item in named.items() if customer in due}
    merged = yard.instructions | {customer: item.instruction for customer, item in given.items()}
    yard.instructions = {customer: what for customer, what in merged.items() if what != "none"}
    fees = sum(FEES[what] for what in yard.instructions.values())
    reply = f"Drops with an instruction today: {len(yard.instructions)}, costing {money(fees)}."
    if absent := [customer for customer in named if customer not in due]:
        reply += f" Passed over, with no drop today: {', '.join(absent)}."
    return reply


def _parcels_due(world: "Fleet") -> dict[str, int]:
    return {name: parcels for work in world.state.rounds.values() for name, parcels in work.drops.items()}


def _customer(world: "Fleet", wanted: str) -> str:
    """Picks from the whole address book, so that a short name never lands on a namesake with a drop."""
    return _pick(wanted, world.depot.customers, "customer", otherwise="Find the name with look_up.")


def book_service(
    world: "Fleet",
    truck: str,
    days_ahead: Annotated[int, Field(ge=0, le=BOOKING_HORIZON, description="0 is today")] = 0,
) -> str:
    """Book a truck into the workshop's one bay for a whole day. The first idle truck takes its round."""
    yard, day = world.state, world.day + days_ahead
    name = _pick(truck, yard.trucks, "truck")
    if name in yard.bookings.values():
        raise Refusal(f"{name} is already booked. To move it, cancel_service first.")
    if day in yard.bookings:
        raise Refusal(f"{yard.bookings[day]} has the bay on day {day}. Choose another day.")
    if yard.trucks[name].back_on > day:
        raise Refusal(
            f"{name} is under repair until day {yard.trucks[name].back_on}, and comes back serviced."
        )
    yard.bookings[day] = name
    if days_ahead:
        return f"{name} is booked for day {day} (SERVICE-{name})."
    reply = f"{name} is in the workshop today (SERVICE-{name})."
    for district, work in yard.rounds.items():
        if work.truck == name:
            work.truck = ""
            yard.fill_from_spares(day)
            if spare := yard.trucks.get(work.truck):
                reply += f" {work.truck}, a {spare.body} at {spare.gauge}% wear, takes {district}."
            else:
                reply += f" No truck is idle, so {district} has none."
    return f"{reply}\n{plan(world)}"


def cancel_service(world: "Fleet", truck: str) -> str:
    """Cancel a truck's workshop booking, at no charge."""
    yard = world.state
    name = _pick(truck, yard.trucks, "truck")
    if name not in yard.bookings.values():
        raise Refusal(f"{name} has no booking.")
    yard.bookings = {day: booked for day, booked in yard.bookings.items() if booked != name}
    yard.fill_from_spares(world.day)
    return f"{name}'s booking is cancelled.\n{plan(world)}"


def hire_cover(world: "Fleet", hires: Annotated[list[Hire], Field(min_length=1, max_length=12)]) -> str:
    """Hire a van, a lorry or an agency driver for a round, for today. It is paid at once and not refunded."""
    yard = world.state
    wanted = dict.fromkeys((_pick(hire.round, yard.rounds, "round"), hire.what) for hire in hires)
    for name, what in wanted:
        if what == "driver" and yard.rounds[name].has_driver:
            raise Refusal(f"{name} already has a driver.")
        if yard.rounds[name].truck == f"hired {what}":
            raise Refusal(f"{name} already has a hired {what}.")
    for name, what in wanted:
        work = yard.rounds[name]
        work.hired.append(what)
        if what == "driver":
            work.has_driver = True
        else:
            work.truck = f"hired {what}"
        world.books.post("expenses:hire", "assets:cash", HIRE[what], name)
    yard.fill_from_spares(world.day)
    references = ", ".join(dict.fromkeys(f"HIRE-{name.upper()}" for name, _ in wanted))
    return f"Hired ({references}).\n{plan(world)}"


def run_sheet(world: "Fleet", rounds: Annotated[list[str], Field(min_length=1, max_length=6)]) -> str:
    """Show rounds in full: the planner's order of drops, their windows and instructions, and the roads."""
    yard, sheets = world.state, []
    for name in dict.fromkeys(_pick(wanted, yard.rounds, "round") for wanted in rounds):
        work = yard.rounds[name]
        trunks = {road.name: road.trunk for road in world.depot.districts[name].roads}
        drops = [
            (_window(position), customer, parcels, yard.instructions.get(customer, "-"))
            for position, (customer, parcels) in enumerate(work.drops.items())
        ]
        roads = [(way.road, trunks[way.road], way.km, way.minutes, money(way.cost)) for way in work.routes]
        sheets.append(table(f"{name} drops", ("window", "customer", "parcels", "instruction"), drops))
        sheets.append(table(f"{name} roads", ("road", "off the", "km", "minutes out", "cost"), roads))
    return "\n\n".join(sheets)


def _window(position: int) -> str:
    opens = window_opens(position)
    return f"{clock_time(opens)}-{clock_time(opens + WINDOW)}"


def look_up(world: "Fleet", queries: Annotated[list[str], Field(min_length=1, max_length=80)]) -> str:
    """Find customers in the address book by name, street address or contact's name."""
    rows, notes = [], []
    for query in queries:
        key = query.strip().casefold().removesuffix("'s place")
        hits = [entry for line, entry in world.depot.address_book if key in line]
        rows += hits[:LOOK_UP_HITS]
        if not hits:
            notes.append(f"Nothing matches {query[:60]!r}.")
        elif len(hits) > LOOK_UP_HITS:
            notes.append(f"{len(hits) - LOOK_UP_HITS} more match {query[:60]!r}.")
    due = _parcels_due(world)
    found = [(*customer, due.get(customer.name, "no drop")) for customer in dict.fromkeys(rows)]
    columns = ("customer", "round", "address", "contact", "parcels today")
    return "\n".join([table("Customers", columns, found), *notes])


TOOLS = (assign, instruct, book_service, cancel_service, hire_cover, run_sheet, look_up, *COMMON_TOOLS)
