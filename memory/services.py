"""What a strategy can ask of the runner: a model, embeddings and a private folder."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from concurrent.futures import Future

Service = Literal["model", "embeddings", "folder"]
Vectors = list[list[float]]


class Request(NamedTuple):
    """For a model, `texts` are its instructions and its prompt."""

    service: Service
    purpose: str
    texts: tuple[str, ...]


class Services:
    """Each request is counted against the caps, recorded with its `purpose`, and paid for only once."""

    def __init__(
        self, uses: Collection[str], submit: Callable[[Request], "Future[Any]"], folder: Callable[[], Path]
    ) -> None:
        self._uses, self._submit, self._folder = uses, submit, folder

    def ask(self, prompt: str, *, purpose: str, instructions: str = "") -> str:
        """The model's reply, which is empty if a filter or the token limit stopped it."""
        reply: str = self._send("model", purpose, (instructions, prompt)).result()
        return reply

    def embed(self, texts: Sequence[str], *, purpose: str) -> Vectors:
        """A vector of length 1 for each text."""
        return self._send("embeddings", purpose, texts).result() if texts else []

    async def ask_async(self, prompt: str, *, purpose: str, instructions: str = "") -> str:
        reply: str = await _seen_through(self._send("model", purpose, (instructions, prompt)))
        return reply

    async def embed_async(self, texts: Sequence[str], *, purpose: str) -> Vectors:
        return await _seen_through(self._send("embeddings", purpose, texts)) if texts else []

    @property
    def folder(self) -> Path:
        """This trial's own files, as the last wake left them. The path is new at every wake."""
        self._require("folder")
        return self._folder()

    def _send(self, service: Service, purpose: str, texts: Sequence[str]) -> "Future[Any]":
        self._require(service)
        if isinstance(texts, str) or not all(isinstance(text, str) for text in (purpose, *texts)):
            raise TypeError("ask takes text, and embed takes a list of texts")
        return self._submit(Request(service, purpose, tuple(texts)))

    def _require(self, service: Service) -> None:
        if service not in self._uses:
            raise TypeError(f"a strategy must list {service!r} in its `uses` before it can use that")


async def _seen_through(answer: "Future[Any]") -> Any:
    """A strategy can stop waiting, but a request that has gone must still be counted."""
    from asyncio import shield, wrap_future

    return await shield(wrap_future(answer))


def _unavailable(*_: object) -> Any:
    raise TypeError("this strategy was built without services")


NO_SERVICES = Services((), _unavailable, _unavailable)
