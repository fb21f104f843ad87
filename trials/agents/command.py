"""Runs a program as the agent: afresh for each wake, confined, with the tools over MCP."""

import asyncio
import json
import os
import re
import site
import tempfile
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from businesses import Reply
from trials.agents import mcp_server, sandbox
from trials.agents.live import LiveWake
from trials.agents.output import LONGEST_LINE, Output
from trials.agents.programs import ALWAYS_GRANTED, CERTIFICATES, PROGRAMS, address_of, launch_of
from trials.agents.python import LiveDesk, WakeOver
from trials.errors import Pause
from trials.play.spec import AgentSpec, TrialSpec
from trials.secrets import secrets_of

HOW_TO_ACT = "# How to act\n\nThe tools are on the MCP server `daybook`. When you have called end_wake, stop."
_SHORTEST_SECRET = 12


async def take_wake(
    live: LiveWake, spec: TrialSpec, run_folder: Path, output: Output, watch: Callable[[], None]
) -> str:
    """`watch` is called as the program starts and while it runs, and ends it by raising."""
    desk, agent = LiveDesk(live), spec.agent

    def send(tool: str, arguments: str) -> Reply:
        try:
            return desk.send(tool, arguments)
        except WakeOver:
            return Reply("Refused: The wake is over.", False)

    with tempfile.TemporaryDirectory(prefix="wake-", ignore_cleanup_errors=True) as name:
        scratch, log = Path(name), PROGRAMS[agent.name].log if agent.name in PROGRAMS else ""

        def read_logs() -> None:
            output.meter.read_logs((scratch / "home").glob(log) if log else ())

        async def follow(process: asyncio.subprocess.Process) -> None:
            # Not `process.wait`, which would also wait for any child that still holds the output open.
            while process.returncode is None:
                read_logs()
                watch()
                await asyncio.sleep(0.05)
            output.exit_code = process.returncode

        async with mcp_server.serving(mcp_server.build(desk.tools, lambda: desk.prompt, send)) as address:
            output.secrets = [address.token, *_secrets(agent)]
            words, variables = _prepare(agent, scratch, f"{desk.prompt}\n\n{HOW_TO_ACT}", address)
            if agent.options.get("confined", True):
                reads = [*agent.options.get("reads", ()), *filter(None, map(os.environ.get, CERTIFICATES))]
                words = await asyncio.to_thread(sandbox.around, words, reads, spec, run_folder, scratch)
            try:
                async with _started(words, scratch, variables, output) as process:
                    watch()
                    return await desk.attend(asyncio.create_task(follow(process)), spec)
            finally:
                read_logs()


def _secrets(agent: AgentSpec) -> list[str]:
    granted = [os.environ.get(name, "") for name in agent.options.get("env", ())]
    proxies = [os.environ.get(name) for name in ALWAYS_GRANTED if name.upper().endswith("PROXY")]
    urls = [address_of(agent) if agent.name in PROGRAMS else None, *filter(None, proxies)]
    return [
        *(value for value in granted if len(value) >= _SHORTEST_SECRET and not value.startswith("/")),
        *(secret for url in urls for secret in secrets_of(url, agent.options.get("api_key_env"))),
    ]


def _prepare(
    agent: AgentSpec, scratch: Path, prompt: str, address: mcp_server.Address
) -> tuple[list[str], dict[str, str]]:
    """Fill the wake's own folder. Gives the program's words and its whole environment."""
    launch = launch_of(agent)
    seen = sandbox.INSIDE if agent.options.get("confined", True) else scratch
    told = {"prompt_file": f"{seen}/prompt.md", "mcp_config": f"{seen}/mcp.json", "mcp_url": address.url}

    def filled(text: str) -> str:
        return re.sub(r"\{(prompt_file|mcp_config|mcp_url)\}", lambda slot: told[slot[1]], text)

    server = {"type": "http", "url": address.url, "headers": address.headers}
    files = {"prompt.md": prompt, "mcp.json": json.dumps({"mcpServers": {"daybook": server}})}
    for folder in ("work", "home", "tmp"):
        (scratch / folder).mkdir()
    for name, text in (files | {f"home/{name}": filled(text) for name, text in launch.files.items()}).items():
        (scratch / name).parent.mkdir(exist_ok=True)
        (scratch / name).write_text(text, encoding="utf-8")

    granted = (*ALWAYS_GRANTED, *agent.options.get("env", ()))
    unproxied = ",".join(
        filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"])
    )
    return [*map(filled, launch.words)], {
        **{"HOME": f"{seen}/home", "TMPDIR": f"{seen}/tmp", "PYTHONUSERBASE": site.getuserbase()},
        **{name: os.environ[name] for name in granted if name in os.environ},
        **launch.variables,
        **{f"DAYBOOK_{key.upper()}": value for key, value in told.items()},
        **{"DAYBOOK_MCP_TOKEN": address.token, "PWD": f"{seen}/work"},
        **dict.fromkeys(("NO_PROXY", "no_proxy"), unproxied),
    }


@asynccontextmanager
async def _started(
    words: Sequence[str], scratch: Path, variables: dict[str, str], output: Output
) -> AsyncIterator[asyncio.subprocess.Process]:
    with (scratch / "prompt.md").open("rb") as prompt:
        try:
            process = await asyncio.create_subprocess_exec(
                *words,
                cwd=scratch / "work",
                env=variables,
                stdin=prompt,
                stdout=PIPE,
                stderr=PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise Pause(f"{words[0]} cannot be started: {error}") from None
    reading = [asyncio.create_task(_read(pipe, output)) for pipe in (process.stdout, process.stderr) if pipe]
    # This ends the program and its children when its pipe closes, which happens even if the runner is killed.
    reaper = await asyncio.create_subprocess_exec(
        "sh", "-c", f"read _; kill -s KILL -- -{process.pid} 2>/dev/null", stdin=PIPE, start_new_session=True
    )
    try:
        yield process
    finally:
        await reaper.communicate(b"\n")
        for unfinished in (await asyncio.wait(reading, timeout=2))[1]:
            unfinished.cancel()


async def _read(pipe: asyncio.StreamReader, output: Output) -> None:
    """By whole lines, so that those of two pipes are not mixed."""
    waiting = bytearray()
    try:
        while chunk := await pipe.read(65_536):
            waiting += chunk
            if b"\n" in chunk or len(waiting) > LONGEST_LINE:
                whole = waiting.rfind(b"\n") + 1 or len(waiting)
                output.add(bytes(waiting[:whole]))
                del waiting[:whole]
    finally:
        output.add(bytes(waiting))
