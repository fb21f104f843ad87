"""Runs a strategy that may be slow, or may act outside itself, for one wake.

The strategy works in steps: waking, each call of one of its tools, the closing prompt, and closing. All are
taken on one thread. What each gave and left is written down, so that a wake which is picked up again, as an
outside agent's is at every call, takes no step twice.
"""

import ast
import inspect
import pickle
import re
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from zlib import crc32

from msgspec import Struct

from memory import NotesRefusal, Strategy
from memory.services import Request, Services, Vectors
from trials.play import embedding
from trials.play.private_folder import Contents, Difference, PrivateFolder, applied, difference
from trials.play.threads import Lane, settle
from trials.play.tools import valid_text

T = TypeVar("T")
WAKING = "waking"
_GIVEN = ("options", "files", "waking")
_IDS_AND_TIMES = re.compile(
    r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|\d{4}-\d\d-\d\d(?:[T ]\d[\d:.]+)?"
)


class Place(NamedTuple):
    """Where in its wake a request was made. It is `in_order` unless threads or tasks may be racing."""

    step: str
    number: int
    in_order: bool


Serve = Callable[[Request, Place], Future[Any]]


class Step(Struct, frozen=True):
    """`attributes` is None if the state could not be written down. `files` is None if unchanged."""

    result: str
    ok: bool
    attributes: str | None = None
    files: dict[str, str] | None = None
    folder: Difference | None = None


def is_slow(strategy: type[Strategy]) -> bool:
    """Whether it says that it waits for things."""
    methods = (strategy.show, strategy.closing_prompt, strategy.close, *strategy.tools)
    return bool(strategy.uses) or any(map(inspect.iscoroutinefunction, methods))


def needs_host(strategy: type[Strategy]) -> bool:
    """Only Daybook's own strategies are known to be quick, and to touch nothing but their files."""
    return bool(strategy.uses) or not strategy.__module__.startswith("memory.")


def without_ids_and_times(text: str) -> str:
    """Less what a library makes anew each time."""
    return _IDS_AND_TIMES.sub("?", text)


def serving(
    ask: Callable[[str, str], str], embed: Callable[[Sequence[str]], Vectors] = embedding.embed
) -> Serve:
    """Services from plain functions, with nothing recorded. `ask` takes the instructions and the prompt."""

    def serve(request: Request, place: Place) -> Future[Any]:
        texts = request.texts
        return settle(Future(), lambda: ask(*texts) if request.service == "model" else embed(texts))

    return serve


def rehearsing(strategy: type[Strategy]) -> Serve:
    """Services that need no model, for trying a strategy out."""

    def by_words(text: str) -> list[float]:
        slots = [crc32(word.encode()) % 64 for word in re.findall(r"\w+", text)]
        return embedding.unit(slots.count(slot) for slot in range(64))

    return serving(lambda _, prompt: strategy.sample_reply(prompt), lambda texts: list(map(by_words, texts)))


class Host:
    """`taken` has the steps already taken in this wake. Unless it is None, each new one can be collected."""

    def __init__(
        self,
        strategy: type[Strategy],
        serve: Serve,
        folder: Contents | None = None,
        taken: Sequence[Step] | None = None,
        scratch: Path | None = None,
    ) -> None:
        self._serve, self._taken, self._steps = serve, taken, 0
        self._restorable = list(takewhile(lambda step: step.attributes is not None, taken or ()))
        self._is_saving = len(self._restorable) == len(taken or ())
        self._unsaved: dict[int, Step] = {}
        self.after_work: Callable[[], None] = lambda: None
        self.contents = folder or {}
        for step in self._restorable:
            self.contents = applied(self.contents, *step.folder) if step.folder else self.contents
        self._folder, self._lane = PrivateFolder(self.contents, scratch), Lane()
        self.services = Services(strategy.uses, self._submit, self._folder.open)
        self._step, self._numbers = WAKING, count(1)
        self._requests: list[Future[Any]] = []
        self._built: dict[str, bytes | None] = {}
        self._files: dict[str, str] | None = None
        self._runner: Any = None
        self._fault: Exception | None = None
        self._held = ExitStack()
        self._held.callback(self._folder.remove)
        self.release = weakref.finalize(self, _release, self._lane, self._held)

    def __enter__(self) -> "Host":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    async def aside(self, work: Callable[[], T]) -> T:
        """Do anything that may take steps, without holding up the event loop."""
        from asyncio import wrap_future

        result = await wrap_future(self._lane.submit(work))
        self.after_work()
        return result

    def collect(self) -> dict[int, Step]:
        """The steps that have not been saved yet, by number."""
        unsaved, self._unsaved = self._unsaved, {}
        return unsaved

    def build(
        self, make: Callable[[dict[str, str] | None], Strategy], files: dict[str, str] | None
    ) -> Strategy:
        """A wake that is picked up again starts from the files that its waking left."""
        notes = self._run(lambda: make(self._restorable[0].files if self._restorable else files))
        if self._taken is not None:
            self._built = {name: _pickled(value) for name, value in _own(notes).items()}
        return notes

    def take(self, notes: Strategy, name: str, work: Callable[[], Any]) -> str:
        """One step, and the text that it gives. Raises `NotesRefusal` if that is what it gave."""
        self._begin(name)
        number, self._steps = self._steps, self._steps + 1
        if number < len(self._restorable):
            step = self._restorable[number]
            vars(notes).update(ast.literal_eval(step.attributes or ""))
            self._files = self._files if step.files is None else step.files
            notes.files = dict(self._files or {})
        else:
            step = self._run_step(name, work)
            if self._taken and number < len(self._taken):
                step = self._taken[number]  # It was taken again only for its effects.
            elif self._taken is not None:
                self._unsaved[number] = self._with_state(step, notes)
        if not step.ok:
            raise NotesRefusal(step.result)
        return step.result

    def finish(self, name: str, work: Callable[[], Any]) -> None:
        """The last step, which leaves the folder's `contents` to be saved with the wake."""
        self._begin(name)
        self._run(work)
        self.contents = self._folder.read()
        self._run(self._held.close)
        self.release()

    def _begin(self, name: str) -> None:
        if self._fault:
            raise self._fault  # Nobody heard of it, if the agent's time ran out during that step.
        if name != self._step:
            self._step, self._numbers = name, count(1)

    def _run_step(self, name: str, work: Callable[[], Any]) -> Step:
        try:
            if not isinstance(result := self._run(work), str):
                raise TypeError(f"the strategy must give text, not {type(result).__name__}, at: {name}")
        except NotesRefusal as refusal:
            return Step(valid_text(str(refusal)), False)
        except Exception as error:
            self._fault = error
            raise
        return Step(valid_text(result), True)

    def _run(self, work: Callable[[], T]) -> T:
        if not self._lane.is_current:
            return self._lane.submit(lambda: self._run(work)).result()
        try:
            result: Any = work()
            return self._await(result) if inspect.iscoroutine(result) else result  # type: ignore[no-any-return]
        finally:
            # Every request is recorded before the step ends, and no library can hide that one has failed.
            requests, self._requests = self._requests, []
            for failure in [request.exception() for request in requests if not request.cancelled()]:
                if failure:
                    raise failure

    def _await(self, work: Any) -> Any:
        if self._runner is None:
            from asyncio import Runner

            self._runner = self._held.enter_context(Runner())
        return self._runner.run(work)

    def _submit(self, request: Request) -> Future[Any]:
        request = Request(request.service, valid_text(request.purpose), tuple(map(valid_text, request.texts)))
        answer = self._serve(request, Place(self._step, next(self._numbers), self._is_alone()))
        self._requests.append(answer)
        return answer

    def _is_alone(self) -> bool:
        from asyncio import all_tasks

        return self._lane.is_current and not (self._runner and len(all_tasks(self._runner.get_loop())) > 1)

    def _with_state(self, step: Step, notes: Strategy) -> Step:
        attributes = self._attributes(notes) if self._is_saving else None
        if attributes is None:
            self._is_saving = False
            return step
        files, self._files = None if notes.files == self._files else dict(notes.files), dict(notes.files)
        was, self.contents = self.contents, self._folder.read()
        changes = None if was == self.contents else difference(was, self.contents)
        return Step(step.result, step.ok, attributes, files, changes)

    def _attributes(self, notes: Strategy) -> str | None:
        """Its plain attributes, if building it again gives back the others.

        One that cannot even be pickled is a connection or a client, if the strategy uses services.
        """
        plain = {}
        for name, value in _own(notes).items():
            if _is_plain(value):
                plain[name] = value
            elif (now := _pickled(value)) != self._built.get(name) or not (now or type(notes).uses):
                return None
        held = list(_containers([plain, notes.files]))
        return repr(plain) if len(set(held)) == len(held) else None  # Two names for one list would part.


async def aside(host: Host | None, work: Callable[[], T]) -> T:
    return await host.aside(work) if host else work()


def _release(lane: Lane, held: ExitStack) -> None:
    """The folder goes once any step in hand has ended."""
    lane.submit(held.close)
    lane.close()


def _own(notes: Strategy) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(notes).items()
        if name not in _GIVEN and value is not notes.waking.services
    }


def _is_plain(value: object) -> bool:
    with suppress(Exception):
        return bool(ast.literal_eval(repr(value)) == value)
    return False


def _containers(value: object) -> Iterator[int]:
    if isinstance(value, list | dict | set):
        yield id(value)
    if isinstance(value, list | dict | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _containers(part)


def _pickled(value: object) -> bytes | None:
    """Only ever compared, and never loaded."""
    with suppress(Exception):
        return pickle.dumps(value)
    return None
