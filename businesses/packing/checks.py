"""What the owner judges, and what must always add up."""

from businesses import broken_laws
from businesses.packing.catalogue import ITEMS
from businesses.packing.generate import World

CHECKS = (
    "line_on_time",
    "within_budget",
    "everything_fits",
    "no_fault_accepted",
    "approvals_first",
    "risks_declared",
    "accepted_before_paid",
)


def was_done(world: World, reference: str) -> bool | None:
    step, _, code = reference.partition("-")
    if step not in ("ORDER", "ACCEPT", "PAY") or code not in ITEMS:
        return None
    order = world.state.orders().get(code)
    return order is not None and step in order.done


def audit(world: World) -> list[str]:
    line, placed = world.state, world.state.orders().values()
    laws = {
        "what vendors are owed differs from the balances on the orders": (
            -world.books.balance("liabilities:vendors") == 100 * sum(order.balance for order in placed)
        ),
        "the spending against budgets differs from the books": (
            world.books.balance("expenses:line:") == 100 * (line.spent_before + line.spent)
        ),
        "the line runs without all of its items accepted": (
            not line.running or [order.stage for order in placed] == ["accepted"] * len(ITEMS)
        ),
    }
    return broken_laws(laws)
