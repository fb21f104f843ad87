"""The mem0 library, given Daybook's model, embeddings and folder in place of its own."""

import json
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from hashlib import blake2b
from itertools import chain, zip_longest
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, Field

from memory.contract import Options, first, newest
from memory.observer import Observer, remarks_in
from memory.services import Services, Vectors

_WHOSE = {"agent_id": "agent"}
_DATES = "This is a record of work in a business. Give dates as its day numbers, never as calendar dates."
_ONLY_JSON = '\n\nReply with JSON and nothing else, in the form {"memory": [{"text": "..."}]}.'
_JSON = json.JSONDecoder(strict=False)
_LONGEST_EMBEDDED = 8_000


class Mem0Options(Options):
    top_k: int = Field(default=20, ge=1, le=1000, description="Memories fetched by each search.")
    guidance: str = Field(default="", max_length=50_000, description="Instructions for the memory's model.")


class Mem0(Observer):
    """The mem0 library: a model draws facts from each wake, and those that bear on today are shown."""

    options_type = Mem0Options
    options: Mem0Options
    uses = ("model", "embeddings", "folder")
    needs_extra = ("mem0", "mem0")
    main_file = "memories.md"
    instructions = (
        "You keep no notes. After each wake, facts are drawn from all that you saw, said and did, and at "
        "each waking you are shown those that bear most on the day's situation."
    )

    def show(self) -> str:
        """Each line of today is a search, since an embedding model reads only the start of a long text."""
        if not self.text:
            return ""
        today = [line for line in dict.fromkeys(self.waking.situation.split("\n")) if line.strip()]
        with self._store() as store:
            store.embedding_model.embed_batch(today, "search")  # In one request.
            found = [store.search(line, filters=_WHOSE, top_k=self.options.top_k) for line in today]
        in_turn = chain.from_iterable(zip_longest(*(_ranked(each["results"]) for each in found)))
        return first(list(filter(None, dict.fromkeys(in_turn))), self.options.cap)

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


def _ranked(found: Sequence[Mapping[str, Any]]) -> list[str]:
    """mem0 leaves ties in the order of its random ids."""
    return [line for _, line in sorted((-round(each["score"], 5), _line(each["memory"])) for each in found)]


class _Fact(BaseModel, extra="allow"):
    text: str


class _Facts(BaseModel):
    memory: list[_Fact]


class _Lent:
    """The services, in the shapes of mem0's own model and embedder."""

    def __init__(self, services: Services) -> None:
        self._services, self._vectors = services, dict[str, list[float]]()

    def generate_response(self, messages: Sequence[Mapping[str, str]], **_: object) -> str:
        """In place of JSON mode, a reply in the wrong form is asked for once more."""
        instructions, prompt = (message["content"] for message in messages)
        for purpose, more in (("extract", ""), ("extract again", _ONLY_JSON)):
            reply = self._services.ask(prompt + more, instructions=instructions, purpose=purpose)
            with suppress(ValueError):
                facts = _Facts.model_validate(_JSON.raw_decode(reply[reply.index("{") :])[0]).memory
                return _Facts(memory=[fact for fact in facts if fact.text.strip()]).model_dump_json()
        return ""

    def embed(self, text: str, action: str) -> list[float]:
        return self.embed_batch([text], action)[0]

    def embed_batch(self, texts: Sequence[str], action: str) -> Vectors:
        cut = [text.strip()[:_LONGEST_EMBEDDED] for text in texts]
        new = [text for text in dict.fromkeys(cut) if text not in self._vectors]
        self._vectors.update(zip(new, self._services.embed(new, purpose=action), strict=True))
        return [self._vectors[text] for text in cut]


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
