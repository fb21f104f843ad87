"""A stand-in for the model providers, on loopback. It is no model: it guesses its calls from the schemas.

In a thread:

    with StandIn(delay=0.1) as server:
        trials.run(agents=server.agent("anthropic"), ...)

As a process, which prints its URL and serves counts at GET /counts:

    python -m tests.standin.server --delay 0.1 --failure-rate 0.1
"""

import argparse
import asyncio
import base64
import json
import random
import socket
import string
import struct
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tests.standin import rules
from tests.standin.errors import ERRORS, error
from tests.standin.formats import FORMATS, encode
from tests.standin.player import play
from tests.standin.talk import Answer, Ask, Fault, Invalid, Say, Usage, require

BREAKAGES = ("drop", "half", "html", "not_a_reply", "stall", "drip")
PASSING = ("rate_limit", "server_error", "overloaded", "drop", "half", "html", "not_a_reply")
"""The faults that go away if the request is repeated, from which random failures are drawn."""


class Request(NamedTuple):
    """`at` is by the monotonic clock. A reply's id ends in `number`."""

    number: int
    at: float
    ask: Ask
    body: bytes
    answer: Say | Fault | Answer


def agent(url, form="chat", **options):
    """A study's table for a model on the stand-in at `url`, with short waits between retries."""
    wire = FORMATS[form]
    return {"name": wire.model, "base_url": url + wire.base, "retry_delay": "0.005s", **options}


class StandIn:
    """`script` decides answers: a list used up in order, or a function of the `Ask`. None means play on.

    `turns` is the number of replies before the closing one. `refused` lists why any request was invalid.
    """

    def __init__(
        self, script=(), *, turns=2, delay=0, failure_rate=0, thinking=False, record=True, port=0, seed=0
    ):
        self.script, self.turns, self.delay, self.failure_rate = script, turns, delay, failure_rate
        self.thinking, self.record = thinking, record
        self.requests, self.refused, self.counts = [], [], Counter()
        self.pages = {"/counts": self.counts}
        self._rng = random.Random(seed)
        self._socket = socket.create_server(("127.0.0.1", port), backlog=2048)
        self.port = self._socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def agent(self, form="chat", **options):
        return agent(self.url, form, **options)

    def __enter__(self):
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._serve_until_stopped, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def _serve_until_stopped(self):
        async def serve():
            server = await asyncio.start_server(self._converse, sock=self._socket, backlog=2048)
            await self._stop.wait()
            server.close()

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(serve())

    async def _converse(self, reader, writer):
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
                while await self._handle(reader, writer):
                    await writer.drain()
        finally:
            writer.close()

    async def _handle(self, reader, writer):
        """One request. Says whether the connection stays open."""
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
        headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
        body = await reader.readexactly(int(headers.get("content-length", 0)))
        path = first.split()[1].partition("?")[0]
        form = next((name for name, wire in FORMATS.items() if path.endswith(wire.ending)), None)
        if path.endswith("/embeddings"):
            writer.write(_http(200, {}, self._embed(json.loads(body))))
            return True
        if not form:
            page = self.pages.get(path)
            writer.write(
                _http(200, {}, page) if page is not None else _http(404, {}, {"error": "no such path"})
            )
            return True
        self.counts["requests"] += 1
        number = self.counts["requests"]
        try:
            ask = self._read(form, body, path)
        except (Invalid, LookupError, ValueError, TypeError) as fault:
            self.refused.append(repr(fault))
            self.counts["refused"] += 1
            writer.write(_http(*error(form, Fault("invalid"), repr(fault))))
            return True
        ask.headers = headers
        answer = self._decide(form, ask)
        if self.record:
            self.requests.append(Request(number, time.monotonic(), ask, body, answer))
        await self._think()
        if isinstance(answer, Say):
            self.counts["replies"] += 1
            self.counts["tokens"] += answer.usage.prompt + answer.usage.output
            reply = FORMATS[form].write(ask, answer, f"reply-{number}")
            if answer.edit:
                answer.edit(reply)
            writer.write(_http(200, {}, reply))
            return True
        if isinstance(answer, Answer):
            writer.write(_http(answer.status, answer.headers or {}, answer.body))
            return True
        if answer.kind in ERRORS:
            told = [headers.get(name, "") for name in ("authorization", "x-api-key", "x-goog-api-key")]
            writer.write(_http(*error(form, answer, f"{''.join(told)} at {first}")))
            return True
        return await _break(answer.kind, reader, writer)

    def _embed(self, body):
        """OpenAI's format, in which a client may ask for the vectors as base64."""
        tokens, data = sum(len(text) // 4 + 1 for text in body["input"]), []
        self.counts.update(embeddings=1, tokens=tokens)
        for index, text in enumerate(body["input"]):
            vector = [text.lower().count(letter) + 1.0 for letter in string.ascii_lowercase]
            if body.get("encoding_format") == "base64":
                vector = base64.b64encode(struct.pack("<26f", *vector)).decode()
            data.append({"object": "embedding", "index": index, "embedding": vector})
        usage = {"prompt_tokens": tokens, "total_tokens": tokens}
        return {"object": "list", "data": data, "model": body["model"], "usage": usage}

    async def _think(self):
        self.counts["waiting"] += 1
        self.counts["most_at_once"] = max(self.counts["most_at_once"], self.counts["waiting"])
        await asyncio.sleep(self.delay)
        self.counts["waiting"] -= 1

    def _read(self, form, body, path):
        parsed = json.loads(body)
        if b"\\ud" in body:
            json.dumps(parsed, ensure_ascii=False).encode()  # Providers refuse a lone surrogate.
        require(not parsed.get("stream"), "the stand-in does not stream")
        ask = FORMATS[form].read(parsed, path)
        ask.body = parsed
        rules.check(form, ask)
        if self.thinking:
            require(all(each.thoughts for each in ask.exchanges if each.calls), "a thinking block is missing")
        return ask

    def _decide(self, form, ask):
        if self._rng.random() < self.failure_rate:
            return Fault(self._rng.choice(PASSING))
        scripted = self.script(ask) if callable(self.script) else self.script.pop(0) if self.script else None
        if isinstance(scripted, Fault | Answer):
            return scripted
        say = play(ask, self.turns) if scripted is None else scripted
        thought = say.thought or (f"Thinking of {ask.key}." if self.thinking else "")
        prompt, reasoning = ask.tokens(), len(thought) // 4
        cached = ask.tokens(ask.turn - 2) if ask.caching and ask.exchanges else 0
        written = prompt - cached - 3 if ask.caching and form == "anthropic" else 0
        usage = Usage(
            prompt, min(len(repr(say.calls)) // 4, 4000) + 5 + reasoning, cached, written, reasoning
        )
        ids = [f"call_{ask.key}_{ask.turn}_{number}" for number in range(len(say.calls))]
        return say._replace(thought=thought, usage=say.usage or usage, ids=say.ids or ids)


def _http(status, headers, body):
    content = body if isinstance(body, bytes) else encode(body).encode()
    headers = {"content-type": "application/json", "content-length": len(content), **headers}
    lines = [f"HTTP/1.1 {status} Status", *(f"{name}: {value}" for name, value in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode() + content


async def _break(kind, reader, writer):
    match kind:
        case "html":
            writer.write(_http(200, {"content-type": "text/html"}, b"<html>Sign in to the network</html>"))
        case "not_a_reply":
            writer.write(_http(200, {}, {"status": "ok"}))
        case "half":
            writer.write(_http(200, {"content-length": 500}, b'{"id": "'))
        case "stall":
            await reader.read()
        case "drip":
            writer.write(_http(200, {"content-length": 10**6}, b""))
            while not reader.at_eof():
                writer.write(b" ")
                await writer.drain()
                await asyncio.sleep(0.02)
    return kind in ("html", "not_a_reply")


@contextmanager
def in_a_process(*, turns=2, delay=0, failure_rate=0):
    """Gives the URL of a stand-in whose CPU time and memory are not the caller's."""
    options = [f"--turns={turns}", f"--delay={delay}", f"--failure-rate={failure_rate}"]
    command, root = [sys.executable, "-m", "tests.standin.server", *options], Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="A stand-in for the model providers, on loopback.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--turns", type=int, default=2, help="replies in a wake, before the closing one")
    parser.add_argument("--delay", type=float, default=0, help="seconds before each answer")
    parser.add_argument("--failure-rate", type=float, default=0, help="share of requests that fail")
    with StandIn(record=False, **vars(parser.parse_args())) as server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        threading.Event().wait()
