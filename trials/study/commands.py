"""What a study can say about a command agent, and whether one can be run here."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from trials.agents.programs import PROGRAMS, address_of
from trials.errors import BadInput, MissingKey
from trials.inputs import Strict, validated
from trials.models.options import ModelOptions, Prices
from trials.play.spec import AgentSpec

GRANTS = ("env", "reads", "confined")
"""The options that may change when a study is resumed."""


def _variable(name: str) -> str:
    if not re.fullmatch(r"[^\W\d]\w*", name := name.strip().removeprefix("$")):
        raise ValueError("give the name of a variable, such as ACME_API_KEY, and not its value")
    return name


_ONE_OR_MORE = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)


class Grants(Strict):
    env: Annotated[list[Annotated[str, AfterValidator(_variable)]], _ONE_OR_MORE] = Field(default=[])
    reads: Annotated[list[str], _ONE_OR_MORE] = Field(default=[])
    confined: bool = True


class ProgramOptions(Grants):
    model: Annotated[str, AfterValidator(str.strip), Field(min_length=1)]
    effort: Literal["minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    shell: bool = False
    args: list[str] = Field(default=[])
    base_url: str | None = None
    api_key_env: str | None = None
    prices: Prices | None = None


def program_named(name: object) -> tuple[str, str] | None:
    """The program and any model, from `codex` or `codex:MODEL`."""
    program, _, model = str(name).partition(":")
    program = re.sub(r"[ _]", "-", program.strip().casefold())
    return (program, model.strip()) if program in PROGRAMS else None


def own_command(given: Any, options: dict[str, Any], label: str, base: Path, where: str) -> AgentSpec:
    words = _words(given, base, where)
    chosen = {"command": words} | _chosen(Grants, options, base, where)
    return AgentSpec("command", "command", label or Path(words[0]).name, chosen)


def known_program(name: str, model: str, options: dict[str, Any], base: Path, where: str) -> dict[str, Any]:
    """Its options, which always name the model, since the program's own default changes."""
    if model and "model" in options:
        raise BadInput(f"{where}: the model is given twice.")
    return _chosen(ProgramOptions, {"model": model or PROGRAMS[name].model} | options, base, where)


def _chosen(model: type[Grants], options: dict[str, Any], base: Path, where: str) -> dict[str, Any]:
    chosen = validated(model, options, where)
    chosen.reads = [os.path.normpath((base / Path(path).expanduser()).absolute()) for path in chosen.reads]
    return chosen.model_dump(mode="json", exclude_defaults=True)


def _words(given: Any, base: Path, where: str) -> list[str]:
    """The command's words. It runs in an empty folder, so words that name files here get their full paths."""
    try:
        words = shlex.split(given) if isinstance(given, str) else [str(word) for word in given]
    except (ValueError, TypeError) as error:
        raise BadInput(f"{where}: the command cannot be read: {error}") from None
    words = [
        str((base / word).absolute())
        if len(word) < 200 and re.search(r"[./]", word) and (base / word).is_file()
        else word
        for word in words
    ]
    if not (words and shutil.which(words[0])):
        raise BadInput(f"{where}: there is no program {words[0] if words else ''!r}")
    return words


def as_a_model(agent: AgentSpec) -> AgentSpec:
    """The model that a known program calls, for its price and its server."""
    options = {key: value for key, value in agent.options.items() if key in ModelOptions.model_fields}
    return AgentSpec(
        "model", f"{PROGRAMS[agent.name].provider}:{agent.options['model']}", agent.label, options
    )


def require_runnable(agent: AgentSpec) -> None:
    from trials.agents import sandbox

    options, program = agent.options, PROGRAMS.get(agent.name)
    if program and not shutil.which(program.command):
        raise BadInput(f"{agent.label} needs the program {program.command}: npm install -g {program.package}")
    if options.get("confined", True) and (obstacle := sandbox.obstacle(os.environ.get("PATH", os.defpath))):
        raise BadInput(
            f"{agent.label} cannot be confined, since {obstacle}. Unconfined, it could keep a memory outside "
            "its notes and read the answers, and the report would say so. To run it so, give it "
            "confined = false in the study file, or give `daybook run` --set agent.confined=false."
        )
    if gone := [path for path in options.get("reads", ()) if not Path(path).exists()]:
        raise BadInput(f"{agent.label}: reads: there is no {gone[0]}")
    needs_key = program and (options.get("api_key_env") or not address_of(agent))
    for name in [
        *options.get("env", ()),
        *([program.key_variable(options)] if program and needs_key else []),
    ]:
        if not os.environ.get(name, "").strip():
            raise MissingKey(f"{agent.label} needs {name}. Set it in the environment or in .env.")
