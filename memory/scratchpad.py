"""One file that the agent keeps as it likes."""

from collections.abc import Sequence

from memory.contract import Call, NotesRefusal, Strategy, newest


class Scratchpad(Strategy):
    """One file that the agent appends to, edits or rewrites."""

    instructions = (
        "You will remember nothing of this wake at the next one, except your notes: one file of at most "
        "{cap} characters, shown to you at each waking. Keep it as you see fit."
    )

    def append_notes(self, text: str) -> str:
        """Add text to the end of your notes."""
        return self.rewrite_notes(f"{self.text}\n{text}" if self.text else text)

    def edit_notes(self, old: str, new: str) -> str:
        """Replace a passage that occurs exactly once in your notes. An empty `new` deletes it."""
        if (count := self.text.count(old) if old else 0) != 1:
            raise NotesRefusal(f"`old` must occur exactly once in your notes, and it occurs {count} times.")
        return self.rewrite_notes(self.text.replace(old, new))

    def rewrite_notes(self, text: str) -> str:
        """Replace the whole of your notes."""
        return self.replace(text)

    tools = (append_notes, edit_notes, rewrite_notes)

    def keep(self, call: Call, lines: Sequence[str], changes: Sequence[str]) -> None:
        if changes:
            call("rewrite_notes", text=newest(lines, self.options.cap))
