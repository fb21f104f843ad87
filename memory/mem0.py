"""The mem0 library, given Daybook's model, embeddings and folder in place of its own."""

import json
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from hashlib import blake2b
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import Field

from memory.contract import Options, first, newest
from memory.observer import Observer, remarks_in
from memory.services import Services, Vectors

_WHOSE = {"agent_id": "agent"}
_DATES = "This is a record of work in a business. Give dates as its day numbers, never as calendar dates."
_LONGEST_EMBEDDED = 8_000


class Mem0Options(Options):
    top_k: int = Field(default=20, ge=1, le=1000, description="Memories fetched at waking.")
    guidance: str = Field(default="", max_length=50_000, description="Instructions for the memory's model.")


class Mem0(Observer):
    """The mem0 library: a model draws facts from each wake, and those that bear on today are shown."""

    options_type = Mem0Options
    options: Mem0Options
    uses = ("model", "embeddings", "folder")
    extra = ("mem0", "mem0")
    main_file = "memories.md"
    instructions = (
        "You keep no notes. After each wake, facts are drawn from all that you saw, said and did, and at "
        "each waking you are shown those that bear most on the day's situation."
    )

    def show(self) -> str:
        if not self.text:
            return ""
        with self._store() as store:
            found = store.search(self.waking.situation or "today", filters=_WHOSE, top_k=self.options.top_k)
        # mem0 leaves ties in the order of its random ids.
        ranked = sorted(found["results"], key=lambda each: (-round(each["score"], 5), each["memory"]))
        return first([_line(each["memory"]) for each in ranked], self.options.cap)

    def close(self, transcript: Callable[[], str]) -> None:
        done = self.episode(transcript).removeprefix(self.waking.situation).strip()
        messages = [
            {"role": "user", "content": f"Day {self.waking.day}.\n{self.waking.situation}"},
            {"role": "assistant", "content": done},
        ]
        with self._store() as store:
            added = store.add(messages, prompt=f"{_DATES} {self.options.guidance}".strip(), **_WHOSE)
        lines = dict.fromkeys([*self._lines(), *(_line(each["memory"]) for each in added["results"])])
        self.write(self.main_file, newest(list(lines), self.options.store_cap))

    def adopt(self, files: Mapping[str, str]) -> None:
        self.write(self.main_file, "\n".join(files.values()))
        self.write(self.main_file, "\n".join(self._lines()))

    @staticmethod
    def sample_reply(prompt: str) -> str:
        return json.dumps({"memory": [{"text": remark} for remark in remarks_in(prompt)]})

    def _lines(self) -> list[str]:
        return [_line(line) for line in self.text.split("\n") if line.strip()]

    @contextmanager
    def _store(self) -> Iterator[Any]:
        """Open only while in use, so that its files are whole whenever the folder is saved."""
        home = self.services.folder / blake2b(str(self.options.embedder).encode(), digest_size=4).hexdigest()
        home.mkdir(exist_ok=True)
        if not (width := home / "width").exists():
            width.write_text(str(len(self.services.embed(["width"], purpose="measure")[0])))
        unused = {"provider": "lmstudio", "config": {}}
        vectors = {"path": str(home / "vectors"), "embedding_model_dims": int(width.read_text())}
        store = _library().Memory.from_config(
            {"llm": unused, "embedder": unused, "history_db_path": str(home / "history.sqlite")}
            | {"vector_store": {"provider": "qdrant", "config": vectors}}
        )
        store.llm = store.embedding_model = _Lent(self.services)
        store.vector_store._bm25_encoder = _keywords()
        with store, closing(store.vector_store.client):
            self._match_the_text(store)
            yield store

    def _match_the_text(self, store: Any) -> None:
        """The text has the last word, so that given notes, `store_cap` and blame reach the store."""
        lines, stored = dict.fromkeys(self._lines()), set()
        for each in store.get_all(filters=_WHOSE, top_k=10**6)["results"]:
            if (line := _line(each["memory"])) in stored or line not in lines:
                store.delete(each["id"])
            stored.add(line)
        if new := [{"role": "user", "content": line[2:]} for line in lines if line not in stored]:
            store.add(new, infer=False, **_WHOSE)


def _line(memory: str) -> str:
    return "- " + " ".join(memory.split()).removeprefix("- ")


class _Lent:
    """The services, in the shapes of mem0's own model and embedder."""

    def __init__(self, services: Services) -> None:
        self._services = services

    def generate_response(self, messages: Sequence[Mapping[str, str]], **_: object) -> str:
        instructions, prompt = (message["content"] for message in messages)
        return self._services.ask(prompt, instructions=instructions, purpose="extract")

    def embed(self, text: str, action: str) -> list[float]:
        return self.embed_batch([text], action)[0]

    def embed_batch(self, texts: Sequence[str], action: str) -> Vectors:
        return self._services.embed([text[:_LONGEST_EMBEDDED] for text in texts], purpose=action)


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="mem0-")


@cache
def _library() -> Any:
    """mem0 reads these variables as it is imported."""
    os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": _scratch().name}
    logging.getLogger("mem0").setLevel(logging.ERROR)
    import mem0.memory.telemetry

    if mem0.memory.telemetry.MEM0_TELEMETRY:
        raise RuntimeError("mem0 was imported with its telemetry on. Set MEM0_TELEMETRY=False before that.")
    return mem0


@cache
def _keywords() -> Any:
    """mem0's own keyword encoder, less the list of common words that it would download."""
    from fastembed import SparseTextEmbedding

    return SparseTextEmbedding("Qdrant/bm25", cache_dir=_scratch().name, specific_model_path=_scratch().name)
