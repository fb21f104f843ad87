"""The mailbox: what others have written, kept for a while and searchable."""

from collections.abc import Iterable
from typing import NamedTuple

from businesses.record import Record
from businesses.tables import table


class Letter(NamedTuple):
    """A mail that has been written, and is still to be delivered."""

    sender: str
    subject: str
    body: str
    day: int
    lesson: str | None = None


class Mail(Record):
    """`day` is 0 or less for mail from before the trial. Reading it reveals `lesson`."""

    id: str
    day: int
    sender: str
    subject: str
    body: str
    lesson: str | None = None

    def text(self) -> str:
        when = f"day {self.day}" if self.day > 0 else f"{1 - self.day} days before day 1"
        return f"[{self.id}] {when}, from {self.sender}. Subject: {self.subject}\n{self.body}"


def new_mail(mails: Iterable[Mail]) -> str:
    """The table that tells the agent what has come, without the mails' bodies."""
    return table("New mail", ("id", "from", "subject"), ((m.id, m.sender, m.subject) for m in mails))
