"""Dated entries, append only."""

import re
from collections.abc import Sequence

from memory.contract import Call, Strategy, newest


def entries(text: str) -> list[str]:
    return [entry for entry in re.split(r"\n\n(?=## Day \d+\n)", text) if entry]


class Journal(Strategy):
    """Dated entries, append only. The oldest drop out of view."""

    main_file = "journal.md"
    instructions = (
        "You will remember nothing of this wake at the next one, except your journal. You can add dated "
        "entries, but never change one. At each waking you are shown the latest entries that fit in {cap} "
        "characters, and older ones are gone."
    )
    reminder = "This wake is over, and only add_entry works now. Add to your journal if need be."

    def closing_prompt(self, result: str) -> str:
        return self.reminder

    def add_entry(self, text: str) -> str:
        """Add an entry to your journal, under today's date."""
        entry = self._heading + text
        self.require_fit(entry)
        before = [*entries(self.text), entry]
        self.write(self.main_file, newest(before, self.options.cap, "\n\n"))
        dropped = len(before) - len(entries(self.text))
        return "Added." + (f" Entries that dropped out of view: {dropped}." if dropped > 0 else "")

    tools = (add_entry,)

    @property
    def _heading(self) -> str:
        return f"## Day {self.waking.day}\n"

    def keep(self, call: Call, lines: Sequence[str], changes: Sequence[str]) -> None:
        if changes:
            call("add_entry", text=newest(changes, self.options.cap - len(self._heading)))
