"""What a note-taking strategy is: files, tools that change them, and a way of showing them."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

Call = Callable[..., tuple[str, bool]]
"""Calls a tool by name with keyword arguments, and gives its text and whether it was accepted."""

MAX_FILES = 200
_PATH = re.compile(r"(?:\w(?:[\w .-]{0,58}\w)?/){0,9}\w(?:[\w .-]{0,58}\w)?")


class NotesRefusal(Exception):
    """A notes tool's "no", shown to the agent. The notes stay as they were."""


class Options(BaseModel):
    """A strategy adds options of its own in a subclass."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    cap: int = Field(default=4_000, ge=100, le=2_000_000, description="Characters of notes shown at waking.")
    store_cap: int = Field(default=100_000, ge=100, le=2_000_000, description="Characters of notes stored.")
    prompt: str = Field(
        default="", max_length=50_000, description="Instructions added to the strategy's own."
    )


class Waking(NamedTuple):
    """What a strategy is told of the wake. `lessons` is for `coached` alone."""

    day: int
    lessons: Sequence[str] = ()


class Strategy:
    """One trial's notes. A strategy is built anew for each wake, so `files` is all that it keeps."""

    options_type: ClassVar[type[Options]] = Options
    main_file: ClassVar[str] = "notes.md"
    instructions: ClassVar[str]
    """For the brief. `{cap}` and `{store_cap}` are filled in."""
    tools: ClassVar[Sequence[Callable[..., str]]] = ()
    """Typed methods with docstrings, which return text or raise `NotesRefusal`."""
    reminder: ClassVar[str] = (
        "This wake is over, and only the notes tools work now. Bring your notes up to date if need be."
    )
    """A closing prompt with nothing new in it. A model that has just written its notes is spared it."""

    def __init__(self, options: Options, files: Mapping[str, str], waking: Waking) -> None:
        self.options, self.files, self.waking = options, dict(files), waking

    def explain(self) -> str:
        own = self.instructions.replace("{cap}", f"{self.options.cap:,}")
        return f"{own.replace('{store_cap}', f'{self.options.store_cap:,}')}\n\n{self.options.prompt}".strip()

    def show(self) -> str:
        """What the agent sees at waking. The runner cuts anything past the cap."""
        return self.text

    def closing_prompt(self, result: str) -> str:
        """What a model is asked in its closing turn. `result` is the feedback on the wake just ended."""
        return self.reminder

    def close(self, transcript: Callable[[], str]) -> None:
        """Called when the wake is over, with a way to get all that was said and done in it."""

    def adopt(self, files: Mapping[str, str]) -> None:
        """Start from given notes. They are refused if they do not fit."""
        self.write(self.main_file, "\n".join(files.values()))
        self.require_fit(self.show())

    def recall(self, call: Call) -> str:
        """For scripted players: what was shown, with whatever else the tools can fetch."""
        return self.show()[: self.options.cap]

    def keep(self, call: Call, lines: Sequence[str], changes: Sequence[str]) -> None:
        """For scripted players: save through the tools.

        `lines` is all that the player wants to remember, oldest first. `changes` is what it learned or
        withdrew in this wake, for a strategy that can only append.
        """

    @property
    def text(self) -> str:
        return self.files.get(self.main_file, "")

    def replace(self, text: str, cap: int | None = None) -> str:
        """Replace the main file, if the text can all be shown. Gives a receipt for the agent."""
        self.require_fit(text, cap)
        self.write(self.main_file, text)
        return f"Saved: {len(text):,} of {cap or self.options.cap:,} characters."

    def write(self, path: str, text: str) -> None:
        """Replace one file, or with empty text remove it, if the store has room."""
        if not _PATH.fullmatch(path) or len(path.encode()) > 200:
            raise NotesRefusal(
                "A path is up to ten names of at most 60 letters, digits, spaces, dots and dashes, "
                "joined by '/', in at most 200 bytes. It cannot use '..' or start with '/'."
            )
        files = {name: body for name, body in {**self.files, path: text}.items() if body}
        for other in files.keys() - {path}:
            shorter, longer = sorted((f"{path}/".casefold(), f"{other}/".casefold()), key=len)
            if longer.startswith(shorter):
                raise NotesRefusal(f"{path} clashes with {other}.")
        if len(files) > MAX_FILES:
            raise NotesRefusal(f"The limit is {MAX_FILES} files.")
        self.require_fit("".join(files.values()), self.options.store_cap)
        self.files = files

    def require_fit(self, text: str, cap: int | None = None) -> None:
        cap = cap or self.options.cap
        if len(text) > cap:
            raise NotesRefusal(
                f"That would make {len(text):,} characters, over the limit of {cap:,}. Nothing was changed."
            )

    def stored(self) -> str:
        """All the files as one text, for the ledger."""
        if self.files.keys() <= {self.main_file}:
            return self.text
        return "\n\n".join(f"==> {path} <==\n{text}" for path, text in sorted(self.files.items()))


def newest(parts: Sequence[str], room: int, joint: str = "\n") -> str:
    """As many whole parts from the end as fit in `room` characters."""
    start, used = len(parts), -len(joint)
    while start and (used := used + len(joint) + len(parts[start - 1])) <= room:
        start -= 1
    return joint.join(parts[start:])
