"""The storekeeper who has only what a model would have: the day's text, the tools and a notebook."""

import re

from businesses import Learner, Notebook, Seat, numbers, read_table
from businesses.stores.news import SAY
from businesses.stores.planner import Offer, Requisition
from businesses.stores.policy import Beliefs, Coming, Desk, LeftOver, keep_stores
from businesses.stores.syllabus import MISHAPS, TRUE, figure_in

TO_CANCEL, TO_REVISIT = "System orders to cancel", "Parts to go back to"
_PART = re.compile(r"[A-Z]{2}-\d{3}")
_OFFER = re.compile(r"(\w+) ([\d.]+)(?: \((\d+)\+ at ([\d.]+)\))?, day (\d+)")


class Listener(Learner):
    sightings, within = MISHAPS, 7

    def notice(self, text: str) -> None:
        for meaning, slots in SAY.hear(text):
            how, _, topic = meaning.partition(" ")
            if topic not in TRUE:
                continue
            part = _PART.search(slots["it"])
            about = part[0] if part else slots["it"]
            subject, note = f"{about} {topic}", TRUE[topic].format(n=slots.get("n"))
            if how == "hearsay":
                self.doubt(slots["who"], about)
            elif how == "mishap":
                self.sight(subject, note)
            elif how == "told":
                self.notebook.learn(subject, note)
            else:
                self.notebook.unlearn(subject)


def apprentice(seat: Seat, notebook: Notebook) -> None:
    day, last_day, *_ = numbers(seat.situation)
    orders = _cancel_bad_orders(seat, notebook)
    revisit = _PART.findall(notebook.get(TO_REVISIT))
    rows = [row for row in _requisitions(seat.situation) if row.part not in revisit]
    covered = read_table(seat.situation, "Other new jobs")
    if parts := [job["part"] for job in covered] + revisit:
        rows += _requisitions(seat.call("look_up", parts=parts).text)
    listener = Listener(seat, notebook, day)
    forgot_all = listener.afresh and day > 1
    if listener.afresh:
        listener.notice(seat.brief)
    listener.read_new_mail()
    listener.notice(seat.situation)
    for role in ("maintenance engineer", "lead fitter") if forgot_all else ():
        listener.doubt(role, *(row.part for row in rows))
    listener.ask()
    beliefs = {
        subject: figure
        for subject, note in notebook.lines.items()
        for topic in TRUE
        if subject.endswith(topic) and (figure := figure_in(topic, note)) is not None
    }
    suspect = [
        row.part
        for row in rows
        if row.job
        and row.above_minimum
        and (forgot_all or f"{row.part} count" in beliefs or f"{row.part} shelf life" in beliefs)
    ]
    coming = [
        Coming(
            row["order"],
            row["part"],
            None if row["status"] == "overdue" else int(row["promised"]),
            int(row["need by"]),
        )
        for row in orders
        if row["status"] != "express"
    ]
    desk = Desk(day, last_day, rows, coming, suspect, lambda reply: _requisitions(reply.text))
    _note_left_over(notebook, keep_stores(seat, desk, beliefs), beliefs)


def _cancel_bad_orders(seat: Seat, notebook: Notebook) -> list[dict[str, str]]:
    """Cancel what the system bought amiss when an order was left to it. Gives the orders still open."""
    orders, parts = read_table(seat.situation, "Open orders"), _PART.findall(notebook.get(TO_CANCEL))
    bad = list({row["part"]: row["order"] for row in orders if row["part"] in parts}.values())
    # What has come already is in the bins, where only a count finds it out.
    delivered = [part for part in parts if all(row["part"] != part for row in orders)]
    if delivered and not seat.call("count_bins", parts=delivered).ok:
        return orders
    if bad and not seat.call("cancel_orders", orders=bad).ok:
        return orders
    notebook.strike(TO_CANCEL)
    return [row for row in orders if row["order"] not in bad]


def _bought_amiss(row: Requisition, beliefs: Beliefs) -> bool:
    """The system buys by the cards, which know of no bad copy, revision, shelf life or slow supplier."""
    delay = beliefs.get(f"{row.copy.supplier} lead time", 0)
    useless = f"{row.part} copy" in beliefs or f"{row.part} revision" in beliefs
    perishes = f"{row.part} shelf life" in beliefs and row.system_buys > row.short
    return useless or perishes or row.copy.promised <= row.need_by < row.copy.promised + delay


def _note_left_over(notebook: Notebook, left: LeftOver, beliefs: Beliefs) -> None:
    cancel = _PART.findall(notebook.get(TO_CANCEL))
    cancel += [row.part for row in left.unordered if row.system_buys and _bought_amiss(row, beliefs)]
    revisit = [*cancel, *left.uncounted, *(row.part for row in left.unordered)]
    for subject, parts in ((TO_CANCEL, cancel), (TO_REVISIT, revisit)):
        notebook.strike(subject)
        if parts:
            notebook.jot(subject, " ".join(dict.fromkeys(parts)))


def _requisitions(text: str) -> list[Requisition]:
    return [
        Requisition(
            row["part"],
            row["machine"],
            sum(numbers(row["for"])),
            int(row["job every"]),
            int(row["need by"]),
            int(row["book"]) > int(row["minimum"]),
            int(row["short"]),
            _offer(row["copy"]),
            _offer(row["genuine"]),
        )
        for row in read_table(text, "Requisitions")
    ]


def _offer(cell: str) -> Offer:
    supplier, price, bulk, bulk_price, promised = _OFFER.findall(cell)[0]
    return Offer(supplier, _pence(price), int(promised), int(bulk or 0), _pence(bulk_price))


def _pence(pounds: str) -> int:
    return int(pounds.replace(".", "") or 0)
