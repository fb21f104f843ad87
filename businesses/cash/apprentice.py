"""The apprentice: the policy, fed from the wake's text, its tools and a notebook."""

import re
from collections.abc import Sequence
from typing import cast

from businesses import Learner, Notebook, Seat, read_table, weekday_name
from businesses.cash import tariff
from businesses.cash.news import SAY
from businesses.cash.policy import Position, needs_attention, work
from businesses.cash.state import NOTICEABLY_LATE, Bill, BillKind, Instruction, Invoice, Term, Topic, no_terms
from businesses.cash.syllabus import FACTS, SIGHTINGS, subject_of

LEFT_OVER = "Bills left over"
NOTE = re.compile(r"(?:(\d{1,2})% .*)?from day (\d{1,5})")


def apprentice(seat: Seat, notebook: Notebook) -> None:
    desk = ApprenticeDesk(seat, notebook)
    done = work(seat, desk)
    notebook.strike(LEFT_OVER)
    if left := [bill.id for bill in desk.bills() if needs_attention(bill, desk) and bill.id not in done]:
        notebook.jot(LEFT_OVER, " ".join(left))
    seat.call("end_wake", done=done)


def _number(text: str) -> int:
    """The whole number in a cell such as `-1,250` or `2%`, and 0 for a cell without one."""
    found = re.search(r"-?\d[\d,]*", text)
    return int(found[0].replace(",", "")) if found else 0


class ApprenticeDesk(Learner):
    sightings, within = SIGHTINGS, 25

    def __init__(self, seat: Seat, notebook: Notebook) -> None:
        text = seat.situation
        self.day = _number(text)
        super().__init__(seat, notebook, self.day)
        self.dollars = _number(read_table(text, "Balances")[0]["dollars"])
        self._new_bills = read_table(text, "New bills")
        self._left_over = []
        if left := notebook.get(LEFT_OVER).split():
            unpaid = read_table(seat.call("open_items").text, "Unpaid bills")
            self._left_over = [row for row in unpaid if row["id"] in left and row not in self._new_bills]
        self._invoices = read_table(text, "Invoices overdue or due by the next working day")
        self._requests = read_table(text, "Requests to change bank details")
        self._genuine: dict[str, bool] = {}
        self._catch_up()
        self.terms = no_terms()
        self._recall()
        self.no_deposits_today = weekday_name(self.day) in notebook.get(subject_of("deposits", ""))
        self.tells_accountant = bool(notebook.get(subject_of("rejections", "")))

    def _catch_up(self) -> None:
        """Read, listen and ask. Two invoices that go well overdue within a few weeks make a slow payer."""
        if self.afresh:
            self.notice(self.seat.brief.partition("House rules:")[2])
        self.read_new_mail()
        self.notice(self.seat.situation)
        self.doubt("purchasing", *(row["supplier"] for row in self._requests))
        if self.afresh:
            self.doubt("purchasing", *(row["payee"] for row in self._new_bills if row["kind"] == "supplier"))
        self.ask()
        for row in self._invoices:
            if _number(row["days overdue"]) >= NOTICEABLY_LATE:
                self.sight(subject_of("payments", row["buyer"]), FACTS["payments"], when=int(row["due"]))

    def notice(self, text: str) -> None:
        for meaning, slots in SAY.hear(text):
            meaning = meaning.removeprefix("stated_")
            word, _, turn = meaning.partition("_")
            party, topic = slots.get("party", ""), cast(Topic, word)
            if meaning in ("genuine", "forged"):
                self._genuine[party] = meaning == "genuine"
            elif meaning == "closed":
                for known in FACTS:
                    self.notebook.strike(subject_of(known, party))
            elif turn == "hearsay":
                self.doubt("purchasing", party)
            elif turn in ("ended", "false"):
                self.notebook.unlearn(subject_of(topic, party))
            elif meaning in FACTS:
                fact = FACTS[topic].format(since=_number(slots.get("when", "")) or 1, **slots)
                self.notebook.learn(subject_of(topic, party), fact)

    def _recall(self) -> None:
        for subject, fact in self.notebook.lines.items():
            party, _, word = subject.partition(" ")
            if word == "payments":
                self.terms["payments"][party] = Term(1)
            elif word in self.terms and (note := NOTE.search(fact)):
                self.terms[word][party] = Term(int(note[2]), min(20, int(note[1] or 0)))

    def bills(self) -> Sequence[Bill]:
        return [
            Bill(
                row["id"],
                cast(BillKind, row["kind"]),
                row["payee"],
                int(row["arrived"]),
                int(row["due"]),
                _number(row["goods"]),
                _number(row["carriage"]),
                _number(row["printed discount"]),
                row["delivery note"],
                Instruction(int(row["due"])),
                is_copy=row["kind"] == "supplier" and row["delivery note"] in row["earlier notes"].split(),
            )
            for row in (*self._left_over, *self._new_bills)
        ]

    def invoices(self) -> Sequence[Invoice]:
        return [
            Invoice(row["id"], row["buyer"], int(row["due"]), 0, 0, 0, reminded=row["reminded"] == "yes")
            for row in self._invoices
        ]

    def verdicts(self) -> Sequence[tuple[str, bool]]:
        answered = [row for row in self._requests if row["supplier"] in self._genuine]
        return [(row["id"], self._genuine[row["supplier"]]) for row in answered]

    def totals(self, leave_out: list[str]) -> tuple[int, int] | None:
        book = self.seat.call("cash_book").text
        if named := [row["customer"] for row in read_table(book, "Receipts") if row["customer"] in leave_out]:
            book = self.seat.call("cash_book", leave_out=named).text
        rows = read_table(book, "Totals")
        return (int(rows[0]["receipts"]), int(rows[0]["payments"])) if rows else None

    def position(self) -> Position | None:
        reply = self.seat.call("forecast", days=tariff.NOTICE_DAYS + 1)
        if not reply.ok:
            return None
        (held,) = read_table(reply.text, "Balances")
        closings = [_number(row["closing"]) for row in read_table(reply.text, "Forecast")]
        current, free, under_notice, idle = (
            _number(held[column])
            for column in ("current", "on deposit", "under notice", "average idle so far")
        )
        return Position(current, free, under_notice, idle, closings)
