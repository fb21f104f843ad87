"""A short pinned note, and a large store to search."""

import re
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Annotated

from pydantic import Field

from memory.contract import Call, NotesRefusal, Strategy

STORE = "archive.md"
_ITEM = re.compile(r"\[(\d+), day \d+\] (.*)")
_MORE = "There are more on the next page."


class Archive(Strategy):
    """A short pinned note, and a large store that the agent searches."""

    main_file = "pinned.md"
    instructions = (
        "You will remember nothing of this wake at the next one, except a short pinned note, shown at each "
        "waking, and an archive of up to {store_cap} characters, which you see only by searching it."
    )

    def pin_note(self, text: str) -> str:
        """Replace your pinned note."""
        return self.replace(text, self._pinned_cap)

    def archive_notes(self, notes: Annotated[list[str], Field(min_length=1)]) -> str:
        """Put notes in the archive, each as an item of its own."""
        items = self._items()
        for number, note in enumerate(notes, max(items, default=0) + 1):
            items[number] = f"[{number}, day {self.waking.day}] {' '.join(note.split())}"
            self.require_fit(items[number])
        self.write(STORE, "\n".join(items.values()))
        return f"Archived. The archive has {len(items)} items."

    def search_archive(self, query: str = "", page: Annotated[int, Field(ge=1)] = 1) -> str:
        """Find items that have any word of the query, best match first. An empty query lists all."""
        words = re.findall(r"\w+", query.casefold())
        ranked = sorted(
            (
                (sum(word in item.casefold() for word in words), number, item)
                for number, item in self._items().items()
            ),
            reverse=True,
        )
        pages: list[list[str]] = []
        room = 0
        for item in (item for matches, _, item in ranked if matches or not words):
            if len(item) > room:
                pages.append([])
                room = self.options.cap
            pages[-1].append(item)
            room -= len(item) + 1
        if page > len(pages):
            return "Nothing found."
        return "\n".join(pages[page - 1] + [_MORE] * (page < len(pages)))

    def discard_notes(self, numbers: list[int]) -> str:
        """Remove items from the archive, by number."""
        items = self._items()
        if missing := [number for number in numbers if number not in items]:
            raise NotesRefusal(f"There is no item {missing[0]}.")
        self.write(STORE, "\n".join(item for number, item in items.items() if number not in numbers))
        return "Discarded."

    tools = (pin_note, archive_notes, search_archive, discard_notes)

    @property
    def _pinned_cap(self) -> int:
        return self.options.cap // 4

    def _items(self) -> dict[int, str]:
        return {int(match[1]): match[0] for match in _ITEM.finditer(self.files.get(STORE, ""))}

    def explain(self) -> str:
        return f"{super().explain()} The pinned note can be {self._pinned_cap:,} characters long."

    def show(self) -> str:
        return f"{self.text}\n\n(The archive has {len(self._items())} items.)".strip()

    def adopt(self, files: Mapping[str, str]) -> None:
        """Another archive is taken as it is. Any other notes are filed line by line."""
        self.pin_note(files.get(self.main_file, ""))
        lines = [line for name, text in files.items() if name != self.main_file for line in text.split("\n")]
        self.write(STORE, "\n".join(filter(_ITEM.fullmatch, lines)))
        if loose := [line for line in lines if line.strip() and not _ITEM.fullmatch(line)]:
            self.archive_notes(loose)

    def recall(self, call: Call) -> str:
        found: list[str] = []
        for page in count(1):
            found += call("search_archive", page=page)[0].split("\n")
            if found[-1] != _MORE:
                break
        return "\n".join(reversed(found))

    def keep(self, call: Call, lines: Sequence[str], changes: Sequence[str]) -> None:
        kept = {number: item.partition("] ")[2] for number, item in self._items().items()}
        if outdated := [number for number, line in kept.items() if line not in lines]:
            call("discard_notes", numbers=outdated)
        if new := [line for line in lines if line not in kept.values()]:
            call("archive_notes", notes=new)
