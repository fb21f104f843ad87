"""What the storekeeper can do. No reply or refusal depends on anything that is hidden, bar a count."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from businesses import COMMON_TOOLS, Args, Refusal, money, table
from businesses.stores import planner, screen, shelf
from businesses.stores.site import CARD_REVISION, CARRIAGE, COUNT, EXPEDITE, Part
from businesses.stores.state import Order

if TYPE_CHECKING:
    from businesses.stores import Stores

Name = Annotated[str, Field(max_length=80)]
Names = Annotated[list[Name], Field(min_length=1, max_length=50)]
Quantity = Annotated[int, Field(ge=1, le=200)]


class Line(Args):
    part: Name
    quantity: Quantity
    supplier: Name = Field(default="copy", description="a name, or copy (the default) or genuine")
    express: bool = False
    revision: int = Field(default=CARD_REVISION, ge=1, le=9)
    cost_code: int = Field(default=0, ge=0, le=9_999, description="0 for none")


class Return(Args):
    part: Name
    quantity: Quantity


def order(world: "Stores", lines: Annotated[list[Line], Field(min_length=1, max_length=50)]) -> str:
    """Order parts, in place of what the system would buy of them today. The orders go out when you leave."""
    coming, checked = planner.on_order(world), []
    for line in lines:
        part = _part(world, line.part)
        already = coming.get(part.number, 0)
        room = part.bin_size - world.state.bins[part.number].book - already
        if line.quantity > room:
            raise Refusal(
                f"The {part.number} bin holds {part.bin_size}. With stock and open orders, "
                f"there is room for {max(room, 0)} more. Nothing was ordered."
            )
        checked.append((line, planner.requisition(world, part, already), _supplier(part, line.supplier)))
        coming[part.number] = already + line.quantity
    replies = []
    for line, row, supplier in checked:
        placed = planner.raise_order(
            world,
            row,
            line.quantity,
            supplier,
            express=line.express,
            revision=line.revision,
            cost_code=line.cost_code,
        )
        _note(world, row.part, decided=True)
        late = f", after it is needed on day {row.need_by}" if placed.promised > row.need_by else ""
        replies.append(
            f"{placed.id}: {line.quantity} of {row.part} from {supplier} for "
            f"{money(planner.order_value(world, placed))}, promised day {placed.promised}{late}."
        )
    replies.append("Today's totals, with what the system will buy:")
    for supplier, total in planner.days_totals(world).items():
        gap = world.site.suppliers[supplier].minimum - total
        carriage = (
            f"{money(gap)} under its minimum, so carriage is {money(CARRIAGE)}" if gap > 0 else "no carriage"
        )
        replies.append(f"- {supplier} {money(total)}, {carriage}.")
    return "\n".join(replies)


def code_orders(world: "Stores", machine: Name, cost_code: Annotated[int, Field(ge=0, le=9_999)]) -> str:
    """Put a cost code (0 for none) on all of today's uncoded orders for a machine, the system's included."""
    machines = world.site.machines
    found = next((name for name in machines if name.casefold() == machine.strip().casefold()), None)
    if not found:
        raise Refusal(f"There is no machine {machine!r}. The machines are {', '.join(machines)}.")
    world.state.codes[found] = cost_code
    code = f"cost code {cost_code}" if cost_code else "no code"
    return f"Orders for the {found} will carry {code}, today only."


def hold(world: "Stores", parts: Names) -> str:
    """Stop the system from ordering these parts today."""
    numbers = [part.number for part in _parts(world, parts)]
    for number in numbers:
        _note(world, number, decided=True)
    return f"The system will not order {', '.join(numbers)} today."


def count_bins(world: "Stores", parts: Names) -> str:
    """Count and inspect bins, for a fee each. This corrects the book, and shows the requisitions afresh."""
    counted, replies = _parts(world, parts), []
    for part in counted:
        stock = world.state.bins[part.number]
        believed, unfit = stock.book, shelf.scrap_unfit(world, part)
        shelf.correct_book(world, part)
        world.books.post("expenses:people", "liabilities:wages", COUNT, part.number)
        _note(world, part.number)
        scrapped = f", after scrapping {unfit} as unusable" if unfit else ""
        replies.append(f"{part.number}: the book said {believed}, and there are {stock.book}{scrapped}.")
    rows = planner.requisitions(world, [part.number for part in counted])
    return "\n".join([*replies, screen.requisition_table(world, rows)])


def expedite(world: "Stores", orders: Names) -> str:
    """Have orders that were sent on an earlier day brought by van, for a fee each, on the express day."""
    found, day = _orders(world, orders), planner.express_day(world.day)
    for one in found:
        if not one.arrives:
            raise Refusal(f"{one.id} has not gone out yet. Cancel it free, and order it by express.")
        if one.express:
            raise Refusal(f"{one.id} is already coming by express, on day {one.promised}.")
    for one in found:
        one.express, one.promised, one.arrives = True, day, day
        shelf.spend(world, "expenses:delivery", EXPEDITE, one.id)
        _note(world, one.part)
    return f"{', '.join(one.id for one in found)} will come on day {day}."


def cancel_orders(world: "Stores", orders: Names) -> str:
    """Cancel open orders: free if placed in this wake, and otherwise for 15% of their value."""
    found, fees = _orders(world, orders), 0
    for one in found:
        if one.arrives:
            value = planner.order_value(world, one)
            shelf.withdraw(world, one, value)
            fees += value * 15 // 100
        else:
            world.state.orders.remove(one)
        _note(world, one.part)
    shelf.spend(world, "expenses:handling", fees, "cancellations")
    rows = planner.requisitions(world, dict.fromkeys(one.part for one in found))
    return f"Cancelled, for {money(fees)}.\n{screen.requisition_table(world, rows)}"


def return_parts(world: "Stores", lines: Annotated[list[Return], Field(min_length=1, max_length=50)]) -> str:
    """Send stock back, oldest first. Sound parts are credited at 60% of their book value."""
    wanted: dict[Part, int] = {}
    for line in lines:
        part = _part(world, line.part)
        wanted[part] = wanted.get(part, 0) + line.quantity
        if wanted[part] > (book := world.state.bins[part.number].book):
            raise Refusal(f"The book shows only {book} of {part.number}. Nothing was returned.")
    replies = []
    for part, quantity in wanted.items():
        lots = shelf.draw(world, part, quantity)
        sent = sum(lot.quantity for lot in lots)
        credit = sum(lot.quantity for lot in lots if lot.fits(world.day)) * part.lowest * 60 // 100
        shelf.book_out(world, part, sent, "expenses:returns")
        shelf.spend(world, "expenses:returns", -credit, part.number)
        _note(world, part.number)
        replies.append(f"{part.number}: {sent} returned, for a credit of {money(credit)}.")
    rows = planner.requisitions(world, [part.number for part in wanted])
    return "\n".join([*replies, screen.requisition_table(world, rows)])


def look_up(world: "Stores", parts: Names) -> str:
    """Show stock, need, prices and promised days for any parts, as requisition rows."""
    rows = planner.requisitions(world, [part.number for part in _parts(world, parts)])
    return screen.requisition_table(world, rows)


def stock_list(world: "Stores") -> str:
    """List every part, with its book stock, what is on order, and the day of its next planned job."""
    coming, state = planner.on_order(world), world.state
    due = {number: job.due for number, job in state.jobs.items()}
    rows = [
        (n, part.name, part.machine, state.bins[n].book, part.minimum, coming.get(n, 0), due.get(n, "-"))
        for n, part in world.site.parts.items()
    ]
    return table("Stock", ("part", "name", "machine", "book", "minimum", "on order", "job day"), rows)


def suppliers(world: "Stores") -> str:
    """List the suppliers, with their quoted lead times and minimum orders."""
    site = world.site
    rows = [
        (name, "copies" if name in site.copiers else "genuine", firm.lead_time, money(firm.minimum))
        for name, firm in site.suppliers.items()
    ]
    return table("Suppliers", ("name", "sells", "working days", "carriage paid from"), rows)


def _note(world: "Stores", number: str, *, decided: bool = False) -> None:
    state = world.state
    for numbers in (state.handled, state.decided) if decided else (state.handled,):
        if number not in numbers:
            numbers.append(number)


def _part(world: "Stores", name: str) -> Part:
    parts, key = world.site.parts, name.strip().casefold()
    found = parts.get(key.upper()) or next(
        (part for part in parts.values() if key in (part.name, part.label.casefold())), None
    )
    if not found:
        raise Refusal(f"There is no part {name!r}. Give its number or its name, as in stock_list.")
    return found


def _parts(world: "Stores", names: list[str]) -> list[Part]:
    return list(dict.fromkeys(_part(world, name) for name in names))


def _supplier(part: Part, name: str) -> str:
    for kind, supplier in (("copy", part.copier), ("genuine", part.agent)):
        if name.strip().casefold() in (kind, supplier.casefold()):
            return supplier
    raise Refusal(f"{part.number} comes from {part.copier} (copy) or {part.agent} (genuine), not {name!r}.")


def _orders(world: "Stores", ids: list[str]) -> list[Order]:
    by_id = {one.id: one for one in world.state.orders}
    wanted = dict.fromkeys(text.strip().upper() for text in ids)
    if unknown := [text for text in wanted if text not in by_id]:
        raise Refusal(f"There is no open order {unknown[0]!r}. Open orders: {', '.join(by_id) or 'none'}.")
    return [by_id[text] for text in wanted]


TOOLS = (
    order,
    hold,
    count_bins,
    expedite,
    cancel_orders,
    code_orders,
    return_parts,
    look_up,
    stock_list,
    suppliers,
    *COMMON_TOOLS,
)
