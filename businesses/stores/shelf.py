"""Movements of stock, each with its postings. Stock stands in the books at its lowest price."""

from typing import TYPE_CHECKING

from businesses.stores.site import Part
from businesses.stores.state import Lot, Order

if TYPE_CHECKING:
    from businesses.stores import Stores

STOCK, ON_ORDER, CREDITORS = "assets:stock", "assets:on_order", "liabilities:suppliers"


def spend(world: "Stores", account: str, pence: int, memo: str) -> None:
    world.books.post(account, CREDITORS, pence, memo)
    world.state.spend += pence


def shelve(world: "Stores", part: Part, lot: Lot) -> None:
    stock = world.state.bins[part.number]
    stock.lots.append(lot)
    stock.book += lot.quantity
    stock.received += lot.quantity
    if stock.book >= part.minimum and part.number not in world.state.jobs:
        stock.restock_by = 0


def draw(world: "Stores", part: Part, wanted: int) -> list[Lot]:
    """Take up to `wanted` off the shelf, oldest first, leaving the book as it was."""
    stock, drawn = world.state.bins[part.number], []
    while wanted and stock.lots:
        lot = stock.lots[0]
        taken = min(wanted, lot.quantity)
        drawn.append(Lot(taken, lot.flaw, lot.perishes))
        lot.quantity -= taken
        stock.removed += taken
        wanted -= taken
        if not lot.quantity:
            del stock.lots[0]
    return drawn


def book_out(world: "Stores", part: Part, quantity: int, account: str) -> None:
    world.state.bins[part.number].book -= quantity
    world.books.post(account, STOCK, quantity * part.lowest, part.number)


def scrap_unfit(world: "Stores", part: Part) -> int:
    """Throw out what has perished or is of the wrong revision, and say how many that was."""
    stock = world.state.bins[part.number]
    unfit = stock.on_shelf - stock.usable(world.day)
    if unfit:
        stock.lots = [lot for lot in stock.lots if lot.fits(world.day)]
        stock.removed += unfit
        book_out(world, part, unfit, "expenses:scrap")
    return unfit


def scrap_spare(world: "Stores", part: Part) -> None:
    """Throw out all that neither the minimum nor a listed job needs."""
    job = world.state.jobs.get(part.number)
    spare = world.state.bins[part.number].on_shelf - part.minimum - (job.takes if job else 0)
    if spare > 0:
        draw(world, part, spare)
        book_out(world, part, spare, "expenses:scrap")


def correct_book(world: "Stores", part: Part) -> None:
    stock = world.state.bins[part.number]
    book_out(world, part, stock.book - stock.on_shelf, "expenses:parts")


def withdraw(world: "Stores", order: Order, value: int) -> None:
    """Undo an order that has been sent, and its `value`."""
    at_book = order.quantity * world.site.parts[order.part].lowest
    spend(world, ON_ORDER, -at_book, order.id)
    spend(world, "expenses:price_paid", at_book - value, order.id)
    world.state.orders.remove(order)
