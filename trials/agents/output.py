"""What a command's program prints, and what it says that it has spent."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
from msgspec import Meta, Struct

from trials.play.tools import valid_text
from trials.secrets import hide

T = TypeVar("T")
START_KEPT, END_KEPT = 16_000, 48_000
"""Bytes."""
LAST_WORDS = 500
LONGEST_LINE = 4_000_000
_PARTIAL = re.compile(rb'^\{"type":"stream_event".*\n', re.MULTILINE)
_MARKS = (b"total_cost_usd", b'"usage"')
_Count = Annotated[int, Meta(ge=0, le=10**12)]


class Tokens(NamedTuple):
    """`input_tokens` includes those read from and written to the cache."""

    input_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0


class _Usage(Struct):
    """Anthropic's counts, whose `input_tokens` leaves the cache out, or Codex's, whose does not."""

    input_tokens: _Count | None = None
    output_tokens: _Count | None = None
    cache_read_input_tokens: _Count | None = None
    cache_creation_input_tokens: _Count | None = None
    cached_input_tokens: _Count = 0
    cache_write_input_tokens: _Count = 0

    def tokens(self) -> Tokens:
        read, written = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        return Tokens(
            (self.input_tokens or 0) + read + written,
            self.cached_input_tokens + read,
            self.cache_write_input_tokens + written,
            self.output_tokens or 0,
        )


class _Total(Struct):
    total_cost_usd: Decimal
    models: dict[str, dict[str, Any]] = msgspec.field(default_factory=dict, name="modelUsage")


class _Event(Struct):
    """The parts that matter of a line of JSON. Claude Code and Codex both nest one of these in another."""

    type: str = ""
    usage: _Usage | None = None
    model: str = ""
    event: "_Event | None" = None
    message: "_Event | str | None" = None
    payload: "_Event | None" = None
    error: "_Event | str | None" = None
    result: Any = None


def _decoded(line: bytes, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(line, type=shape)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None


class Meter:
    """`price` gives what one request cost. With `own_prices`, it stands above the program's total."""

    def __init__(self, price: Callable[[str, Tokens], Decimal | None], *, own_prices: bool = False) -> None:
        self._price, self._own_prices = price, own_prices
        self._requests: list[tuple[str, Tokens, Decimal | None]] = []
        self._total: Decimal | None = None
        self._total_tokens: Tokens | None = None
        self._read: dict[Path, int] = {}

    @property
    def tokens(self) -> Tokens | None:
        if self._total_tokens or not self._requests:
            return self._total_tokens
        return Tokens(*map(sum, zip(*(tokens for _, tokens, _ in self._requests), strict=True)))

    @property
    def cost(self) -> Decimal | None:
        if not self._requests or (self.has_total and not self._own_prices):
            return self._total
        costs = [cost for _, _, cost in self._requests if cost is not None]
        return sum(costs, Decimal(0)) if len(costs) == len(self._requests) else None

    @property
    def has_total(self) -> bool:
        return self._total is not None

    def read(self, lines: bytes) -> None:
        for line in lines.splitlines() if any(mark in lines for mark in _MARKS) else ():
            if any(mark in line for mark in _MARKS):
                self._take(_decoded(line, _Event) or _Event(), _decoded(line, _Total))

    def read_logs(self, logs: Iterable[Path]) -> None:
        """The whole lines that these files have gained."""
        for log in logs:
            if log.is_file() and not log.is_symlink():
                with suppress(OSError), log.open("rb") as file:
                    file.seek(start := self._read.get(log, 0))
                    while (line := file.readline(LONGEST_LINE)).endswith(b"\n") or len(line) == LONGEST_LINE:
                        self.read(line)
                        self._read[log] = start = start + len(line)

    def _take(self, line: _Event, total: _Total | None) -> None:
        event = line.event or _Event()
        if total and (cost := total.total_cost_usd).is_finite() and 0 <= cost < 10**6:
            # Claude Code guesses at the price of a model that it does not know.
            if all(model.get("costBasis") != "unknown" for model in total.models.values()):
                self._total = max(self._total or Decimal(0), round(cost, 8))
            if line.usage and line.usage.input_tokens is not None:
                self._total_tokens = line.usage.tokens()
        elif line.type == "token_usage_record" and line.payload and line.payload.usage:
            self._add(line.payload.model, line.payload.usage.tokens())
        elif event.type == "message_start" and isinstance(event.message, _Event) and event.message.usage:
            self._add(event.message.model, event.message.usage.tokens())
        elif event.type == "message_delta" and event.usage and self._requests:
            model, so_far, _ = self._requests.pop()
            self._add(model, Tokens(*map(max, so_far, event.usage.tokens())))

    def _add(self, model: str, tokens: Tokens) -> None:
        self._requests.append((model, tokens, self._price(model, tokens)))


class Output:
    """Of one run of a program. `exit_code` stays None unless it exits by itself."""

    def __init__(self, meter: Meter) -> None:
        self.meter = meter
        self.secrets: list[str] = []
        self.exit_code: int | None = None
        self._start, self._end, self._size = b"", b"", 0

    def add(self, lines: bytes) -> None:
        self.meter.read(lines)
        # Claude Code prints each reply again when it is whole.
        lines = _PARTIAL.sub(b"", lines)
        room = START_KEPT - len(self._start)
        self._start, self._end = self._start + lines[:room], (self._end + lines[room:])[-END_KEPT:]
        self._size += len(lines)

    @property
    def text(self) -> str:
        if not (left_out := self._size - len(self._start) - len(self._end)):
            return self._clean(self._start + self._end)
        # A key that was cut in two cannot be told, so as much as it could take up goes too.
        edge = max([200, *map(len, self.secrets)])
        start, end = self._clean(self._start)[:-edge], self._clean(self._end)[edge:]
        return f"{start}\n[About {left_out + 2 * edge:,} bytes are left out.]\n{end}"

    @property
    def last_words(self) -> str:
        """The end of what it printed or, if that is a last line of JSON, the message in it."""
        text = self.text.strip()
        last = _decoded(text.rpartition("\n")[2].encode(), _Event) or _Event()
        told = last.error.message if isinstance(last.error, _Event) else last.result
        return valid_text(told if isinstance(told, str) and told else text)[-LAST_WORDS:]

    def _clean(self, printed: bytes) -> str:
        return valid_text(hide(printed.decode(errors="replace"), sorted(self.secrets, key=len)[::-1]))
