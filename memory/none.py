"""No memory: the control."""

from collections.abc import Mapping

from memory.contract import NotesRefusal, Strategy


class NoNotes(Strategy):
    """No memory, and told so. The control."""

    instructions = "You have no notes. You will remember nothing of this wake at the next one."

    def adopt(self, files: Mapping[str, str]) -> None:
        raise NotesRefusal("This strategy keeps no notes.")
