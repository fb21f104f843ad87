"""Short reflections on results, after Reflexion."""

from collections.abc import Sequence
from functools import cached_property

from memory.contract import Call, Strategy, newest
from memory.journal import entries

SHOWN = 3
_HEADING_ROOM = len("\n\n## Day 0000\n")


class Reflexion(Strategy):
    """A separate turn reflects on the last result. The latest three reflections are shown."""

    main_file = "reflections.md"
    instructions = (
        "You will remember nothing of this wake at the next one, except your latest three reflections. At "
        "the end of each wake, reflect on how it went and on what to do differently."
    )

    def reflect(self, text: str) -> str:
        """Write this wake's reflection. A second call in one wake replaces the first."""
        self.require_fit(text, self._room)
        latest = [*self._earlier, f"## Day {self.waking.day}\n{text}"]
        self.write(self.main_file, newest(latest, self.options.cap, "\n\n"))
        return "Saved."

    tools = (reflect,)

    @cached_property
    def _earlier(self) -> list[str]:
        """The reflections from before this wake that stay in view beside a new one."""
        return entries(self.text)[1 - SHOWN :]

    @property
    def _room(self) -> int:
        return self.options.cap // SHOWN - _HEADING_ROOM

    def explain(self) -> str:
        return f"{super().explain()} A reflection can be {self._room:,} characters long."

    def closing_prompt(self, result: str) -> str:
        told = f"This is how it turned out:\n{result}" if result else "There is no word of how it turned out."
        return f"This wake is over. {told}\n\nNow call reflect: what worked, what did not, what next."

    def keep(self, call: Call, lines: Sequence[str], changes: Sequence[str]) -> None:
        staying = "\n".join(self._earlier).split("\n")
        if changes:
            carried = [line for line in lines if line not in staying and line not in changes]
            call("reflect", text=newest([*carried, *changes], self._room))
