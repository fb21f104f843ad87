"""Runs a program as the agent: afresh for each wake, in an empty folder, with the tools over MCP."""

import asyncio
import json
import os
import re
import tempfile
from asyncio.subprocess import PIPE, STDOUT
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from businesses import Reply
from trials.agents import mcp_server
from trials.agents.live import LiveWake
from trials.agents.python import LiveDesk, WakeOver
from trials.errors import Pause
from trials.play.spec import TrialSpec
from trials.play.wake import Wake
from trials.secrets import hide, secrets_of

HOW_TO_ACT = "# How to act\n\nThe tools are on the MCP server `daybook`. When you have called end_wake, stop."
OUTPUT_KEPT = 500


async def take_wake(live: LiveWake, spec: TrialSpec) -> str:
    desk = LiveDesk(live)

    def send(tool: str, arguments: str) -> Reply:
        try:
            return desk.send(tool, arguments)
        except WakeOver:
            return Reply("Refused: The wake is over.", False)

    with tempfile.TemporaryDirectory(prefix="wake-", ignore_cleanup_errors=True) as scratch:
        async with mcp_server.serving(mcp_server.build(desk.tools, lambda: desk.prompt, send)) as address:
            folder, prompt, config = (Path(scratch, name) for name in ("work", "prompt.md", "mcp.json"))
            folder.mkdir()
            prompt.write_text(f"{desk.prompt}\n\n{HOW_TO_ACT}", encoding="utf-8")
            server = {"type": "http", "url": address.url, "headers": address.headers}
            config.write_text(json.dumps({"mcpServers": {"daybook": server}}), encoding="utf-8")
            told = {"prompt_file": str(prompt), "mcp_config": str(config), "mcp_url": address.url}
            words = [
                re.sub(r"\{(prompt_file|mcp_config|mcp_url)\}", lambda slot: told[slot[1]], word)
                for word in spec.agent.options["command"]
            ]
            variables = {f"DAYBOOK_{key.upper()}": value for key, value in told.items()}
            variables |= {"DAYBOOK_MCP_TOKEN": address.token, "PWD": str(folder), "OLDPWD": str(folder)}
            output = bytearray()
            async with _started(words, folder, prompt, variables) as process:
                reason = await desk.attend(asyncio.create_task(_drain(process, output)), spec)
                code = process.returncode
    said = hide(output.decode(errors="replace"), secrets_of(None, None)).strip()[-OUTPUT_KEPT:]
    program = Path(words[0]).name
    if code and not desk.ended:
        # A program that fails before it ends its wake has met trouble that is not the agent's.
        raise Pause(f"{program} exited with code {code}: {said}")
    if _is_first(live.wake, spec) and not live.wake.reached:
        ending = "ran out of time" if reason == "time_limit" else "exited"
        raise Pause(
            f"{program} {ending} without getting any call through, so its day was not spent. Check that it "
            "is given {mcp_config} or {mcp_url}, and may use those tools without asking. "
            + (f"Its output ended: {said}" if said else "It printed nothing.")
        )
    return reason


def _is_first(wake: Wake, spec: TrialSpec) -> bool:
    world = wake.world
    return world.count_wakes(world.day - 1) + world.shift + 1 == spec.first_wake


@asynccontextmanager
async def _started(
    words: Sequence[str], folder: Path, prompt: Path, variables: dict[str, str]
) -> AsyncIterator[asyncio.subprocess.Process]:
    with prompt.open("rb") as text:
        try:
            process = await asyncio.create_subprocess_exec(
                *words,
                cwd=folder,
                env=os.environ | variables,
                stdin=text,
                stdout=PIPE,
                stderr=STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            raise Pause(f"{words[0]} cannot be started: {error}") from None
    # This ends the program and its children when its pipe closes, which happens even if the runner is killed.
    reaper = await asyncio.create_subprocess_exec(
        "sh", "-c", f"read _; kill -s KILL -- -{process.pid} 2>/dev/null", stdin=PIPE, start_new_session=True
    )
    try:
        yield process
    finally:
        await reaper.communicate(b"\n")


async def _drain(process: asyncio.subprocess.Process, output: bytearray) -> None:
    """Wait for the program to exit, keeping the end of its output."""

    async def drain() -> None:
        while process.stdout and (chunk := await process.stdout.read(65_536)):
            output[:] = (output + chunk)[-10 * OUTPUT_KEPT :]

    draining = asyncio.create_task(drain())
    # Not `process.wait`, which would also wait for any child that still holds the output open.
    while process.returncode is None:
        await asyncio.sleep(0.05)
    await asyncio.wait([draining], timeout=0.2)
