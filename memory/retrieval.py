"""Raw episodes, fetched by their likeness to today."""

import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from hashlib import blake2b
from math import log, sqrt
from typing import TYPE_CHECKING

from pydantic import Field

from memory.contract import Call, Options, first, newest
from memory.observer import SAID, Observer, remarks_in

if TYPE_CHECKING:
    from numpy import float32
    from numpy.typing import NDArray

_DATE = re.compile(r"\A\[day (\d+)\] ")
_NAME = re.compile(r"\b[A-Z][\w-]+(?: [A-Z][\w-]+)+|\b[A-Z][A-Z\d-]+\b")
"""Two or more words with capitals, or a code."""


class RetrievalOptions(Options):
    store_cap: int = Field(default=500_000, ge=100, le=2_000_000, description="Characters of record kept.")
    passage: int = Field(default=400, ge=50, le=8_000, description="Characters in a passage, at most.")


class Retrieval(Observer):
    """Past wakes, word for word, cut into passages. Those most like today's situation are shown."""

    options_type = RetrievalOptions
    options: RetrievalOptions
    uses = ("embeddings", "folder")
    needs_extra = ("retrieval", "fastembed")
    main_file = "episodes.md"
    instructions = (
        "You keep no notes. All that you see, say and do is recorded, and at each waking you are shown the "
        "passages of that record that are most like the day's situation, up to {cap} characters."
    )

    def show(self) -> str:
        """Half of the room goes by names, since embeddings alone fill it with old copies of today."""
        record, cap = self._record(), self.options.cap
        named = first(_sharing_names(record, self.waking.situation), cap // 2, "\n\n")
        alike = first(self._nearest(record), cap - len(named and f"{named}\n\n"), "\n\n")
        lines = [line for line in named.split("\n\n") if _undated(line) not in alike]
        return "\n\n".join(sorted(filter(None, [*lines, *alike.split("\n\n")]), key=_day))

    def _nearest(self, record: Sequence[str]) -> list[str]:
        """Each passage of today takes its nearest in turn, so that no one topic fills the room."""
        today, latest = list(self._passages(self.waking.situation)), {_undated(each): each for each in record}
        if not (past := [text for text in reversed(latest) if text not in today]) or not today:
            return []
        vectors = self._vectors([*today, *past])
        # Rounded, so that the order does not hang on the last bit of a sum.
        likeness = (vectors[: len(today)] @ vectors[len(today) :].T).round(5)
        ranks = (-likeness).argsort(axis=1, kind="stable").T.ravel()
        return [latest[past[rank]] for rank in dict.fromkeys(ranks.tolist())]

    def close(self, transcript: Callable[[], str]) -> None:
        dated = [f"[day {self.waking.day}] {text}" for text in self._passages(self.episode(transcript))]
        self.write(self.main_file, newest([*self._record(), *dated], self.options.store_cap, "\n\n"))

    def adopt(self, files: Mapping[str, str]) -> None:
        if files.keys() == {self.main_file}:
            self.write(self.main_file, files[self.main_file])
        else:
            self.write(self.main_file, "\n\n".join(self._passages("\n\n".join(files.values()))))

    def recall(self, call: Call) -> str:
        return "\n".join(remarks_in(super().recall(call)))

    def _record(self) -> list[str]:
        return [passage.strip() for passage in self.text.split("\n\n") if passage.strip()]

    def _passages(self, text: str) -> Iterator[str]:
        """Whole lines of one paragraph, where they fit. A remark is a paragraph of its own."""
        size = min(self.options.passage, self.options.cap - len("[day 0000] "))
        lines_or_a_cut = rf"(?s)\S.{{0,{size - 1}}}(?=\n|\Z)|\S[^\n]{{0,{size - 1}}}"
        for paragraph in re.split(rf"\n\s*\n|\n(?={SAID})", text):
            yield from map(str.strip, re.findall(lines_or_a_cut, paragraph))

    def _vectors(self, texts: Sequence[str]) -> "NDArray[float32]":
        """The folder only saves embedding a text twice, so the record can be edited freely."""
        import numpy

        keys = [blake2b(f"{self.options.embedder}{text}".encode(), digest_size=12).digest() for text in texts]
        with closing(sqlite3.connect(self.services.folder / "vectors.sqlite")) as index, index:
            index.execute("PRAGMA synchronous = OFF")
            index.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB)")
            known = dict(index.execute("SELECT key, vector FROM vectors"))
            wanted = dict(zip(keys, texts, strict=True))
            index.executemany("DELETE FROM vectors WHERE key = ?", [(k,) for k in known if k not in wanted])
            new = {key: text for key, text in wanted.items() if key not in known}
            found = self.services.embed(list(new.values()), purpose="index")
            packed = {key: numpy.array(each, "<f2").tobytes() for key, each in zip(new, found, strict=True)}
            index.executemany("INSERT INTO vectors VALUES (?, ?)", packed.items())
        known |= packed
        return numpy.stack([numpy.frombuffer(known[key], "<f2") for key in keys]).astype(numpy.float32)


def _sharing_names(record: Sequence[str], today: str) -> list[str]:
    """Dated lines, but for rows of tables, that name something of today's. Short with a rare name is best."""
    dated = {
        line: passage.removesuffix(text) + line
        for passage, text in zip(record, map(_undated, record), strict=True)
        for line in text.split("\n")
        if " | " not in line and line not in today
    }
    wanted = set(_NAME.findall(today))
    shared = {line: names for line in reversed(dated) if (names := wanted.intersection(_NAME.findall(line)))}
    seen = Counter(name for names in shared.values() for name in names)
    worth = {line: log(1 + len(dated) / min(seen[n] for n in names)) for line, names in shared.items()}
    return [dated[line] for line in sorted(worth, key=lambda line: -worth[line] / sqrt(len(line)))]


def _undated(passage: str) -> str:
    return _DATE.sub("", passage)


def _day(passage: str) -> int:
    return int(date[1]) if (date := _DATE.match(passage)) else 0
