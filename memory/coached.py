"""The business writes the notes: the ceiling."""

from collections.abc import Callable, Mapping

from memory.contract import NotesRefusal, Strategy, newest


class Coached(Strategy):
    """The business writes down the lessons that are true and revealed so far. The ceiling."""

    instructions = (
        "You will remember nothing of this wake at the next one. A coach keeps your notes for you, and they "
        "list what you have come across that is still true."
    )

    def show(self) -> str:
        return newest([f"- {lesson}" for lesson in self.waking.lessons], self.options.cap)

    def close(self, transcript: Callable[[], str]) -> None:
        self.write(self.main_file, self.show())

    def adopt(self, files: Mapping[str, str]) -> None:
        raise NotesRefusal("The coach writes this strategy's notes.")
