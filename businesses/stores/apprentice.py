"""The storekeeper who has only what a model would have: the day's text, the tools and a notebook."""

import re

from businesses import Notebook, Seat, read_table
from businesses.stores.facts import MISHAPS, TRUE, figure_in
from businesses.stores.news import SAY
from businesses.stores.planner import Offer, Requisition
from businesses.stores.policy import Coming, Desk, keep_stores

MAIL_READ = "Mail read up to"
MISHAP_WINDOW = 7
_PART = re.compile(r"[A-Z]{2}-\d{3}")
_OFFER = re.compile(r"(\w+) ([\d.]+)(?: \((\d+)\+ at ([\d.]+)\))?, day (\d+)")


def apprentice(seat: Seat, notebook: Notebook) -> None:
    day, last_day, *_ = _numbers(seat.situation)
    rows = _requisitions(seat.situation)
    covered = read_table(seat.situation, "Other planned jobs")
    if new := [job["part"] for job in covered if job["listed"] == "today"]:
        rows += _requisitions(seat.call("look_up", parts=new).text)
    # With no notes to go on, it looks again at everything that can be looked at again.
    afresh = not notebook.get(MAIL_READ)
    if afresh:
        _listen(seat, notebook, seat.brief, day)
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
        for row in read_table(seat.situation, "Open orders")
        if row["status"] != "express"
    ]
    desk = Desk(day, last_day, rows, coming, suspect, lambda reply: _requisitions(reply.text))
    keep_stores(seat, desk, beliefs)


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
    _listen(seat, notebook, seat.call("message", to=who, text=f"What do you know of {about}?").text, day)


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
