"""A note-taking strategy to start your own from: a list in which every item expires."""

from collections.abc import Callable, Sequence
from typing import Annotated

from pydantic import Field

from memory import Strategy
from memory.contract import Call


class Todo(Strategy):
    """Reminders that each last for a chosen number of days."""

    instructions = (
        "You will remember nothing of this wake at the next one, except your reminders, which can take up "
        "{cap} characters. Each lasts for as many days as you choose."
    )

    def remind(self, text: str, days: Annotated[int, Field(ge=1, le=365)] = 14) -> str:
        """Leave a reminder for the next `days` days."""
        reminder = f"[until day {self.waking.day + days}] {' '.join(text.split())}"
        # `replace` refuses what does not fit, and the old notes then stay.
        return self.replace(f"{self.text}\n{reminder}".strip())

    tools = (remind,)

    def close(self, transcript: Callable[[], str]) -> None:
        """Drop the reminders whose last day this was."""
        self.replace("\n".join(line for line in self.text.split("\n") if self._lasts(line)))

    def _lasts(self, line: str) -> bool:
        last_day = line.removeprefix("[until day ").partition("]")[0]
        return not last_day.isdecimal() or int(last_day) > self.waking.day

    def keep(self, call: Call, lines: Sequence[str], changes: Sequence[str]) -> None:
        """Only the scripted apprentice needs this. It lets you try the strategy with no model."""
        for line in changes:
            call("remind", text=line)
