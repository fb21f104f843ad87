"""The business writes the notes: the ceiling."""

import sys
from collections.abc import Callable, Mapping

from memory.contract import NotesRefusal, Options, Strategy, Waking


class Coached(Strategy):
    """The business writes down the lessons that are true and revealed so far. The ceiling."""

    instructions = (
        "You will remember nothing of this wake at the next one. A coach keeps your notes for you, and they "
        "list what you have come across that is still true."
    )

    def __init__(self, options: Options, files: Mapping[str, str], waking: Waking) -> None:
        # A ceiling that left lessons out would be no ceiling, so the caps do not apply.
        uncapped = options.model_copy(update={"cap": sys.maxsize, "store_cap": sys.maxsize})
        super().__init__(uncapped, files, waking)

    def show(self) -> str:
        return "\n".join(f"- {lesson}" for lesson in self.waking.lessons)

    def close(self, transcript: Callable[[], str]) -> None:
        self.write(self.main_file, self.show())

    def adopt(self, files: Mapping[str, str]) -> None:
        raise NotesRefusal("The coach writes this strategy's notes.")
