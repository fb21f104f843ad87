"""How the apprentice learns told lessons, from only what a model would see and its own notes."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from businesses.contract import MAILBOX_SIZE
from businesses.lessons.judging import NAMES_IN_A_MESSAGE, question
from businesses.players import Notebook, Reply, Seat
from businesses.tables import read_table

MAIL_READ, TO_ASK, WATCHING = "Mail read up to", "Still to ask ", "Watching "
MAILS_A_CALL = 25


def numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"[0-9]{1,9}", text)]


class Learner(ABC):
    """One wake's learning. A world's apprentice says what the world's words mean, in `notice`.

    What is stated or withdrawn goes straight to `notebook.learn` or `unlearn`. Hearsay goes to `doubt`,
    and what may be a pattern to `sight`.
    """

    sightings: ClassVar[int]
    """How many make a pattern."""
    within: ClassVar[int]
    """How long a sighting counts for, in the units of `now`."""

    def __init__(self, seat: Seat, notebook: Notebook, now: int) -> None:
        self.seat, self.notebook, self.now = seat, notebook, now
        # With no record of earlier wakes, it must look again at all that can be looked at again.
        self.afresh = not notebook.get(MAIL_READ)
        for heading in list(notebook.lines):
            if heading.startswith(WATCHING) and not self._recent(heading):
                notebook.strike(heading)

    @abstractmethod
    def notice(self, text: str) -> None:
        """Take in something heard or read."""

    def call(self, tool: str, /, **args: Any) -> Reply:
        """Call a tool, and take in its result."""
        reply = self.seat.call(tool, **args)
        self.notice(reply.text)
        return reply

    def read_new_mail(self) -> None:
        """Read all that has come since the notes were written, and with no notes the whole mailbox."""
        listed = read_table(self.seat.situation, "New mail")
        if self.afresh:
            listed += read_table(self.seat.call("search_mail").text, "Mail")
        self.read_up_to(max((int(row["id"][1:]) for row in listed), default=0))

    def read_up_to(self, newest: int, most: int = MAILBOX_SIZE) -> None:
        """Read the unread mail as far as number `newest`, or the latest `most` of it."""
        last_read = max(numbers(self.notebook.get(MAIL_READ)), default=0)
        if self.read([f"M{number}" for number in range(max(last_read, newest - most) + 1, newest + 1)]):
            self.notebook.jot(MAIL_READ, f"M{max(last_read, newest)}")

    def read(self, ids: Iterable[str]) -> bool:
        """Read mails oldest first, so that the later word stands, and say whether all could be read."""
        ids = sorted(set(ids), key=numbers)
        batches = (ids[start : start + MAILS_A_CALL] for start in range(0, len(ids), MAILS_A_CALL))
        return all(self.call("read_mail", ids=batch).ok for batch in batches)

    def doubt(self, who: str, *names: str) -> None:
        """Make a note to ask `who` about some names."""
        self._list(TO_ASK + who, [*self._listed(TO_ASK + who), *names])

    def ask(self) -> None:
        """Put all doubts to those who know, one message each. What finds no answer waits in the notes."""
        for heading in [heading for heading in self.notebook.lines if heading.startswith(TO_ASK)]:
            names = self._listed(heading)
            if self.call("message", to=heading.removeprefix(TO_ASK), text=question(names)).ok:
                asked = names[:NAMES_IN_A_MESSAGE]
                self._list(heading, [name for name in self._listed(heading) if name not in asked])

    def sight(self, subject: str, note: str, *, sign: str = "", when: int | None = None) -> None:
        """Count a sighting, and believe `note` once enough with the same `sign` have come close together.

        `when` dates one that stays in view for several wakes, so that it counts only once.
        """
        if self.notebook.get(subject) == note:
            return
        heading = f"{WATCHING}{subject} {sign}".strip()
        times = sorted({*self._recent(heading), self.now if when is None else when})
        if len(times) < self.sightings:
            self._list(heading, [str(time) for time in times])
        else:
            self.notebook.strike(heading)
            self.notebook.learn(subject, note)

    def keep(self, subjects: Iterable[str]) -> None:
        """Write lines out again, the most needed last, since full notes lose their oldest lines."""
        for subject in subjects:
            if text := self.notebook.get(subject):
                self.notebook.strike(subject)
                self.notebook.jot(subject, text)

    def _recent(self, heading: str) -> list[int]:
        return [time for time in numbers(self.notebook.get(heading)) if self.now - time <= self.within]

    def _listed(self, heading: str) -> list[str]:
        return [item for item in self.notebook.get(heading).split(", ") if item]

    def _list(self, heading: str, items: Sequence[str]) -> None:
        if items:
            self.notebook.jot(heading, ", ".join(dict.fromkeys(items)))
        else:
            self.notebook.strike(heading)
