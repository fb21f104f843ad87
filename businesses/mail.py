"""The mailbox: what others have written, kept for a while and searchable."""

from businesses.record import Record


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
