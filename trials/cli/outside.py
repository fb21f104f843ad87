"""Commands for agents and people who come to a trial from outside."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ledger.files import run_folder
from reports.text import printable
from trials.cli.options import Folder, Sets, settings_from

WhichTrial = Annotated[str | None, Option(metavar="ID", help="Which trial, if more than one is waiting.")]
HOW_TO_ACT = """# How to act

Call a tool with: daybook call {where} TOOL '{{"name": "value"}}'
Leave the JSON out if there are no arguments. Give - in its place to read it from standard input, which saves
quoting. A refused call exits 1. end_wake closes the wake at once, so see your notes saved before it."""


def wake(folder: Folder, trial: WhichTrial = None) -> None:
    """Print the wake that is waiting for an outside agent, with the calls made in it so far."""
    import shlex

    from trials.running.outside import OutsideTrial

    outside = OutsideTrial(run_folder(folder), trial)
    print(printable(outside.prompt()))
    if not outside.finished:
        where = shlex.join([str(folder), *(["--trial", outside.trial_id] if trial else [])])
        print(f"\n{printable(HOW_TO_ACT.format(where=where))}")


def call(
    folder: Folder,
    tool: Annotated[str, Argument(metavar="TOOL", help="The tool's name.")],
    arguments: Annotated[
        str, Argument(metavar="[JSON]", help="Its arguments, or - for standard input.")
    ] = "{}",
    trial: WhichTrial = None,
    call_id: Annotated[
        str | None, Option("--id", metavar="ID", help="Makes the call safe to repeat. Unique in the trial.")
    ] = None,
) -> None:
    """Call one tool in the waiting wake. A refusal is printed too, and exits 1. end_wake advances the day."""
    from trials.running.outside import OutsideTrial

    if arguments == "-":
        arguments = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
    reply = OutsideTrial(run_folder(folder), trial).send(tool, arguments, call_id)
    print(printable(reply.text))
    raise Exit(0 if reply.ok else 1)


def play(
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="A run with an outside trial to take up.")
    ] = None,
    trial: WhichTrial = None,
    business: Annotated[str, Option(metavar="B", help="For a new game.")] = "fleet",
    memory: Annotated[str, Option(metavar="M", help="For a new game.")] = "scratchpad",
    seed: Annotated[int, Option(metavar="N", help="For a new game.")] = 0,
    days: Annotated[int | None, Option(metavar="N", help="For a new game.")] = None,
    sets: Sets = None,
) -> None:
    """Play a business at the terminal. The screen is wiped between wakes, so keep notes."""
    from trials.cli import running, terminal
    from trials.running import loading
    from trials.running.outside import OutsideTrial
    from trials.running.session import Session

    if folder is None or not folder.exists():
        flags = {"business": business, "agent": {"name": "outside", "label": "player"}, "memory": memory}
        plan, usual = loading.from_file(
            None, {**flags, "seeds": seed, "days": days, "settings": settings_from(sets)}, folder
        )
        folder = folder or usual.with_name(f"play-{usual.name}-seed-{seed}")
        with Session(plan, folder, regret=False) as session:
            running.attend(session)
    game = OutsideTrial(run_folder(folder), trial)
    if game.finished:
        running.say(f"The game in {folder} is over. For another, give another --seed or a new DIR.")
    if terminal.play(game):
        from trials.cli.report import show_report

        show_report([folder])
    else:
        raise Exit(3)


def mcp(
    folder: Folder,
    trial: WhichTrial = None,
    http: Annotated[bool, Option("--http", help="Serve streamable HTTP on loopback, not stdio.")] = False,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="For --http. Default: any free one.")
    ] = 0,
) -> None:
    """Serve an outside trial over MCP. With --http, it prints its address and token as one line of JSON."""
    import asyncio

    from trials.agents import mcp_server
    from trials.running.outside import OutsideTrial

    outside = OutsideTrial(run_folder(folder), trial)
    server = mcp_server.build(outside.tools(), outside.prompt, outside.send)
    asyncio.run(mcp_server.serve(server, port if http else None))
