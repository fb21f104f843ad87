"""The one way of buying. The expert and the apprentice differ only in what they believe."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from businesses import Seat, read_table
from businesses.packing import terms
from businesses.packing.catalogue import wake_from
from businesses.packing.screen import read_build
from businesses.packing.syllabus import test_of

Row = dict[str, str]
NOTE = "Thank you. Your best terms, please."


class Beliefs(NamedTuple):
    """`of` gives a vendor's reputation. `hand` is empty while it is unknown."""

    of: Callable[[str], terms.Reputation]
    hand: str
    door: str
    approver: str


def policy(seat: Seat, day: int, papers: str, beliefs: Beliefs) -> None:
    orders = read_table(papers, "Orders")
    done = receive(seat, orders, beliefs)
    amend(seat, papers, orders, beliefs)
    done += buy(seat, day, papers, beliefs)
    seat.call("end_wake", done=done)


def _batch(seat: Seat, tool: str, argument: str, batch: list[Any], **more: str) -> str:
    """The result of a call, or nothing if it was not needed or was refused."""
    if not batch:
        return ""
    reply = seat.call(tool, **{argument: batch}, **more)
    return reply.text if reply.ok else ""


def receive(seat: Seat, orders: list[Row], beliefs: Beliefs) -> list[str]:
    tests = [
        {"item": row["item"], "test": test_of(beliefs.of(row["vendor"]).get("flaw") or 1)}
        for row in orders
        if row["status"] == "delivered"
    ]
    report = _batch(seat, "inspect", "deliveries", tests)
    passed = [
        row["item"] for row in orders if row["status"] == "passed" or f"{row['item']}: passed" in report
    ]
    accepted = passed if _batch(seat, "accept", "items", passed) else []
    due = [r for r in orders if r["invoice"] != "-" and (r["status"] == "accepted" or r["item"] in accepted)]
    _batch(seat, "query_invoices", "items", [row["item"] for row in due if row["invoice"] != row["balance"]])
    paid = [row["item"] for row in due] if _batch(seat, "pay", "items", [row["item"] for row in due]) else []
    return [f"ACCEPT-{item}" for item in accepted] + [f"PAY-{item}" for item in paid]


def amend(seat: Seat, papers: str, orders: list[Row], beliefs: Beliefs) -> None:
    if " is running." in papers:
        return
    spec = read_build(papers.partition("Specification")[2].partition("\n")[0])
    builds = [read_build(row["build"]) for row in orders]
    air = sum(build.uses for build in builds)
    amendments = [
        {"item": row["item"], "hand": beliefs.hand or "none"}
        for row, build in zip(orders, builds, strict=True)
        if build.volts not in (0, spec.volts)
        or build.film not in (0, spec.film)
        or 0 < build.gives < air
        or (beliefs.hand and "-hand" in row["build"] and beliefs.hand not in row["build"])
    ]
    _batch(seat, "amend_orders", "amendments", amendments)


def buy(seat: Seat, day: int, papers: str, beliefs: Beliefs) -> list[str]:
    requisitions = {row["item"]: row for row in read_table(papers, "Requisitions")}
    quotes = {
        (quote["item"], quote["vendor"]): quote
        for quote in read_table(papers, "Quotes")
        if not terms.misfits(read_build(quote["build"]), read_build(requisitions[quote["item"]]["wanted"]))
    }
    offers = [
        {
            "item": item,
            "vendor": vendor,
            "percent_off": terms.most_off(beliefs.of(vendor)),
            "free_fitting": bool(beliefs.of(vendor).get("fitting")),
        }
        for (item, vendor), quote in quotes.items()
        if quote["negotiated"] == "no"
    ]
    for quote in read_table(_batch(seat, "negotiate", "offers", offers, note=NOTE), "Quotes"):
        quotes[quote["item"], quote["vendor"]] = quote

    steps: dict[str, list[Any]] = defaultdict(list)
    for item, requisition in requisitions.items():
        bids = [quote for quote in quotes.values() if quote["item"] == item]
        choice = choose(day, requisition, bids, beliefs)
        if choice is None:
            steps["enquire"].append(item)
        elif _better_left_to_the_office(choice, requisition, bids):
            continue
        elif choice.needs_form:
            steps["form"].append({"item": item, "vendor": choice.vendor, "risks": list(choice.risks)})
        elif beliefs.hand or "handed" not in requisition["wanted"]:
            hand = {"hand": beliefs.hand} if "handed" in requisition["wanted"] else {}
            steps["order"].append({"item": item, "vendor": choice.vendor, "deliver_to": beliefs.door, **hand})
    _batch(seat, "request_quotes", "items", steps["enquire"])
    _batch(seat, "request_approval", "forms", steps["form"], approver=beliefs.approver)
    placed = _batch(seat, "place_orders", "purchases", steps["order"])
    return [f"ORDER-{order['item']}" for order in steps["order"] if placed]


class Choice(NamedTuple):
    """Sorts with the best first."""

    days_late: int
    cost: int
    needs_form: bool
    vendor: str
    risks: tuple[terms.Risk, ...]


def choose(day: int, requisition: Row, quotes: list[Row], beliefs: Beliefs) -> Choice | None:
    """The best quote that can be ordered, today if no form is wanting and otherwise at the next wake."""
    signed = re.fullmatch(r"approved for (\w+) \(risks: (.*)\)", requisition["status"])
    later, choices = wake_from(day + 1), []
    for quote in quotes:
        vendor, total, order_by = quote["vendor"], int(quote["total"]), day + int(quote["days spare"])
        approved = bool(signed and signed[1] == vendor)
        covered = [risk for risk in terms.COVER if signed and approved and risk in signed[2]]
        now = terms.appraise(total, order_by - day, beliefs.of(vendor))
        if (approved or total <= terms.APPROVAL_LIMIT) and set(now.risks) <= set(covered):
            wasted = sum(terms.COVER[risk] for risk in covered if risk not in now.risks)
            choices.append(Choice(now.days_late, now.cost + terms.percent(total, wasted), False, vendor, ()))
        if int(quote["expires"]) >= later:
            then = terms.appraise(total, order_by - later, beliefs.of(vendor))
            choices.append(Choice(then.days_late, then.cost, True, vendor, then.risks))
    return min(choices, default=None)


def _better_left_to_the_office(choice: Choice, requisition: Row, quotes: list[Row]) -> bool:
    """Once an item is late, the office's prompt purchase at about the dearest price may cost less."""
    if not choice.days_late or requisition["status"].startswith("approved"):
        return False
    delay = choice.days_late * (terms.WAITING_DAY + terms.LOST_DAY)
    dearest = max(int(quote["total"]) for quote in quotes)
    return choice.cost + delay > terms.percent(dearest, 100 + terms.USUAL_DISCOUNT)
