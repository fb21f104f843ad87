"""What the strategies share that give the agent no tools, and keep what they saw of each wake."""

import re
from collections.abc import Callable, Sequence

from memory.contract import Call, Strategy

SAID = "You said: "


class Observer(Strategy):
    """A scripted player cannot reread history as a model can, so under these it says aloud what it learns."""

    _remarks: Sequence[str] = ()

    def keep(self, call: Call, lines: Sequence[str], changes: Sequence[str]) -> None:
        self._remarks = changes

    def seen(self, transcript: Callable[[], str]) -> str:
        return transcript() + "".join(f"\n{SAID}{line}" for line in self._remarks)

    def episode(self, transcript: Callable[[], str]) -> str:
        """All that was seen, said and done in the wake, and how it turned out."""
        result = self.waking.result
        return self.seen(transcript) + (f"\n\nHow it turned out:\n{result}" if result else "")


def remarks_in(text: str) -> list[str]:
    return re.findall(rf"{SAID}(.*)", text)
