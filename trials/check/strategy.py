"""Proves that a strategy keeps its caps, and remembers only by the means that Daybook saves.

No model is asked. The services are rehearsed, and the player marks each wake with a word of its own.
"""

import random
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any, NamedTuple

from msgspec import msgpack
from msgspec.structs import replace

from memory.coached import Coached
from trials.check.rows import Row
from trials.play.guess import Guesser
from trials.play.host import Host, Step, rehearsing, without_ids_and_times
from trials.play.spec import Played, Snapshot, TrialSpec
from trials.play.tools import as_tool, to_json
from trials.play.trial import Trial, describe
from trials.play.wake import Wake

TIGHT = {"cap": 600, "store_cap": 1_500}
_MARK = re.compile(r"Mark(\d+)x(\d+)")
_MEND = "Keep all that it remembers in self.files or self.services.folder"
_connections: list[list[str]] = []
"""While a check is at work, its list of the hosts that were tried."""

Morning = tuple[Played, Snapshot | None]


class Seen(NamedTuple):
    """One wake. `text` is all that the strategy told the player, and the files that it left."""

    morning: Morning
    text: str
    shown: int
    stored: int
    steps: list[Step]


class _Seat:
    """One wake's player. With `stopping`, the wake is built again from its journal after every call."""

    def __init__(self, trial: Trial, hosts: ExitStack, *, stopping: bool) -> None:
        self._trial, self._hosts, self._stopping = trial, hosts, stopping
        self.steps: list[Step] = []
        self.wake = self._open()

    def _open(self) -> Wake:
        trial = self._trial
        self._hosts.close()
        self._host = Host(trial.strategy, rehearsing(trial.strategy), trial.folder, list(self.steps))
        wake = trial.open_wake(self._hosts.enter_context(self._host))
        self._journal()
        return wake

    def _journal(self) -> None:
        self.steps += msgpack.decode(msgpack.encode(list(self._host.collect().values())), type=list[Step])

    def call(self, tool: str, /, **args: object) -> tuple[str, bool]:
        reply = self.wake.send(tool, to_json(args))
        self._journal()
        if self._stopping:
            actions, self.wake = self.wake.actions, self._open()
            for action in actions:
                self.wake.repeat(action)
        return reply

    def play(self, mark: str) -> list[str]:
        """Read the notes, try each tool, and write the mark down. Gives what it was told."""
        recalled = self.wake.notes.recall(self.call)
        guesser = Guesser(random.Random(mark), f"{mark} " * 9)
        for tool in map(as_tool, self.wake.notes.tools):
            self.call(tool.name, **guesser.value(tool.schema))
        new = [f"- {mark} {number}: {'seen today ' * 12}".strip() for number in range(3)]
        kept = [line for line in recalled.split("\n") if line.startswith("- ")]
        self.wake.notes.keep(self.call, [*kept, *new], new)
        self.wake.end("end_wake")
        prompt = self.wake.closing_prompt()
        self.wake.close()
        return [self.wake.notes_shown, *(action.result for action in self.wake.actions), prompt]


def _wakes(spec: TrialSpec, morning: Morning = (Played(), None), *, stopping: bool = False) -> Iterator[Seen]:  # noqa: B008
    played, snapshot = morning
    while played.wakes_done < spec.last_wake:
        trial = Trial(spec, played, snapshot)
        with ExitStack() as hosts:
            seat = _Seat(trial, hosts, stopping=stopping)
            told = seat.play(f"Mark{spec.seed}x{played.wakes_done + 1}")
            commit, files = trial.close_wake(seat.wake), seat.wake.notes.files
        text = without_ids_and_times("\n".join([*told, *files.values()]))
        yield Seen(
            (played, snapshot), text, len(seat.steps[0].result), len("".join(files.values())), seat.steps
        )
        played, snapshot = commit.played, commit.snapshot


def _marks(wake: Seen) -> set[tuple[int, int]]:
    return {(int(seed), int(number)) for seed, number in _MARK.findall(wake.text)}


def _first_difference(these: Sequence[Seen], those: Sequence[Seen]) -> int | None:
    unlike = (a.morning[0].wakes_done + 1 for a, b in zip(these, those, strict=True) if a.text != b.text)
    return next(unlike, None)


def _caps(spec: TrialSpec, whole: Sequence[Seen]) -> tuple[bool | None, str]:
    strategy = Trial(spec, Played(), None).strategy
    if strategy is Coached:
        return None, "the ceiling has no caps"
    tight = replace(spec, memory=replace(spec.memory, options=spec.memory.options | TIGHT, notes={}))
    for memory, wakes in ((spec.memory, whole), (tight.memory, list(_wakes(tight)))):
        options = strategy.options_type.model_validate(memory.options)
        shown, stored = max(wake.shown for wake in wakes), max(wake.stored for wake in wakes)
        if shown > options.cap:
            return False, f"`show` gave {shown:,} characters with cap = {options.cap:,}, so its end was cut"
        if stored > options.store_cap:
            return False, f"it stored {stored:,} characters with store_cap = {options.store_cap:,}"
    return True, f"at most {shown:,} of {options.cap:,} shown, and {stored:,} of {options.store_cap:,} stored"


def _unshared(spec: TrialSpec, whole: Sequence[Seen]) -> tuple[bool | None, str]:
    other = replace(spec, seed=spec.seed + 1)
    for number, wake in enumerate(_wakes(other), 1):
        if any(seed == spec.seed for seed, _ in _marks(wake)):
            return False, f"wake {number} of one trial held what was written in another. {_MEND}"
    if number := _first_difference(whole, list(_wakes(spec))) or 0:
        return False, f"wake {number} differed when the trial was played again after another. {_MEND}"
    return True, "nothing of one trial reached another, and a trial played twice was the same"


def _forked(spec: TrialSpec, whole: Sequence[Seen]) -> tuple[bool | None, str]:
    start = len(whole) // 2
    fork = list(_wakes(spec, whole[start].morning))
    if any(number > start + 1 for _, number in _marks(fork[0])):
        return False, f"a fork at wake {start + 1} read its parent's later wakes. {_MEND}"
    if number := _first_difference(whole[start:], fork):
        return False, f"a fork at wake {start + 1} differed from its parent in wake {number}"
    return True, f"a fork at wake {start + 1} was its parent over again"


def _resumed(spec: TrialSpec, whole: Sequence[Seen]) -> tuple[bool | None, str]:
    stopped = list(_wakes(spec, stopping=True))
    if number := _first_difference(whole, stopped):
        return False, f"wake {number} differed when it was stopped and picked up after every call"
    steps = [step for wake in stopped for step in wake.steps]
    if any(step.attributes is None for step in steps):
        return False, "its steps are taken again on a resume, since it has attributes that are not plain data"
    return True, f"stopped after each of {len(steps)} steps, it took none twice and ended the same"


_PROOFS: dict[str, Callable[[TrialSpec, Sequence[Seen]], tuple[bool | None, str]]] = {
    "keeps its caps": _caps,
    "shares nothing between trials": _unshared,
    "forks unchanged": _forked,
    "resumes": _resumed,
}


def _refuse_connections(event: str, args: tuple[Any, ...]) -> None:
    if _connections and event in ("socket.getaddrinfo", "socket.connect"):
        address = args if event == "socket.getaddrinfo" else args[1]
        if isinstance(address, tuple):
            host = address[0].decode() if isinstance(address[0], bytes) else address[0]
            _connections[-1].append(f"{host}:{address[1]}")
            raise PermissionError("a check makes no connection")


@cache
def _watch_connections() -> None:
    sys.addaudithook(_refuse_connections)


def check_strategy(spec: TrialSpec) -> list[Row]:
    """A connection is refused before it is made, so a client of the strategy's own spends nothing."""
    _watch_connections()
    _connections.append(tried := list[str]())
    try:
        whole = list(_wakes(spec))
        rows = [] if tried else [Row(name, *proof(spec, whole)) for name, proof in _PROOFS.items()]
    except Exception as error:
        rows = [Row("runs", False, describe(error))]
    finally:
        _connections.pop()
    if tried:
        unseen = "No cap or report would see what that spends. Hand the library self.services instead"
        return [Row("has no client of its own", False, f"it tried to reach {tried[0]}. {unseen}")]
    return rows
