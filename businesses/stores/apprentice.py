"""The storekeeper who has only what a model would have: the day's text, the tools and a notebook."""

import re

from businesses import Notebook, Seat, read_table
from businesses.stores.news import SAY
from businesses.stores.planner import Offer, Requisition
from businesses.stores.policy import Beliefs, Coming, Desk, LeftOver, keep_stores
from businesses.stores.syllabus import MISHAPS, TRUE, figure_in

MAIL_READ, TO_CANCEL, TO_REVISIT = "Mail read up to", "System orders to cancel", "Parts to go back to"
TO_ASK = "Still to ask "
MISHAP_WINDOW = 7
_PART = re.compile(r"[A-Z]{2}-\d{3}")
_OFFER = re.compile(r"(\w+) ([\d.]+)(?: \((\d+)\+ at ([\d.]+)\))?, day (\d+)")


def apprentice(seat: Seat, notebook: Notebook) -> None:
    day, last_day, *_ = _numbers(seat.situation)
    orders = _cancel_bad_orders(seat, notebook)
    revisit = _PART.findall(notebook.get(TO_REVISIT))
    rows = [row for row in _requisitions(seat.situation) if row.part not in revisit]
    covered = read_table(seat.situation, "Other planned jobs")
    if parts := [job["part"] for job in covered if job["listed"] == "today"] + revisit:
        rows += _requisitions(seat.call("look_up", parts=parts).text)
    # With no notes to go on, it looks again at everything that can be looked at again.
    afresh = not notebook.get(MAIL_READ)
    if afresh:
        _listen(seat, notebook, seat.brief, day)
    _ask_again(seat, notebook, day)
    _read_mail(seat, notebook, day, afresh=afresh)
    _listen(seat, notebook, seat.situation, day)
    if afresh and rows and day > 1:
        for role in ("maintenance engineer", "lead fitter"):
            _ask(seat, notebook, role, " ".join(row.part for row in rows), day)
    _forget_old_mishaps(notebook, day)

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
        and ((afresh and day > 1) or f"{row.part} count" in beliefs or f"{row.part} shelf life" in beliefs)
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


def _numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"[0-9]{1,9}", text)]


def _read_mail(seat: Seat, notebook: Notebook, day: int, *, afresh: bool) -> None:
    listed = read_table(seat.situation, "New mail")
    if afresh:
        listed = read_table(seat.call("search_mail").text, "Mail")
    if not listed:
        return
    newest = max(_numbers(row["id"])[0] for row in listed)
    ids = [f"M{n}" for n in range(max([0, *_numbers(notebook.get(MAIL_READ))]) + 1, newest + 1)][-150:]
    for start in range(0, len(ids), 25):
        _listen(seat, notebook, seat.call("read_mail", ids=ids[start : start + 25]).text, day)
    notebook.jot(MAIL_READ, f"M{newest}")


def _ask(seat: Seat, notebook: Notebook, who: str, about: str, day: int) -> None:
    reply = seat.call("message", to=who, text=f"What do you know of {about}?")
    _listen(seat, notebook, reply.text, day)
    if not reply.ok:
        notebook.jot(f"{TO_ASK}{who}", f"{notebook.get(TO_ASK + who)} {about}".strip())


def _ask_again(seat: Seat, notebook: Notebook, day: int) -> None:
    for subject, about in list(notebook.lines.items()):
        if subject.startswith(TO_ASK):
            notebook.strike(subject)
            _ask(seat, notebook, subject.removeprefix(TO_ASK), about, day)


def _listen(seat: Seat, notebook: Notebook, text: str, day: int) -> None:
    for meaning, slots in SAY.hear(text):
        how, _, topic = meaning.partition(" ")
        if topic not in TRUE:
            continue
        part = _PART.search(slots["it"])
        about = part[0] if part else slots["it"]
        subject, note = f"{about} {topic}", TRUE[topic].format(n=slots.get("n"))
        if how == "hearsay":
            _ask(seat, notebook, slots["who"], about, day)
        elif how == "told" or (how == "mishap" and _makes_a_run(notebook, subject, day)):
            notebook.learn(subject, note)
        elif how != "mishap":
            notebook.unlearn(subject)


def _makes_a_run(notebook: Notebook, subject: str, day: int) -> bool:
    key = f"{subject} mishaps"
    days = [*(seen for seen in _numbers(notebook.get(key)) if day - seen <= MISHAP_WINDOW), day]
    notebook.jot(key, f"days {' '.join(map(str, days))}")
    return len(days) >= MISHAPS


def _forget_old_mishaps(notebook: Notebook, day: int) -> None:
    for subject, note in list(notebook.lines.items()):
        if subject.endswith(" mishaps") and day - max(_numbers(note), default=0) > MISHAP_WINDOW:
            notebook.strike(subject)


def _requisitions(text: str) -> list[Requisition]:
    return [
        Requisition(
            row["part"],
            row["machine"],
            sum(_numbers(row["for"])),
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
