"""Commands for finding and making parts: `list`, `new` and `check`."""

import re
import shlex
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from trials.cli.options import Cluster, Json, WorkerCount, settings_from
from trials.errors import DISTRIBUTION, BadInput

_TEMPLATES = {
    "business": ("business.py", "Bakery"),
    "memory": ("memory.py", "Todo"),
    "agent": ("agent.py", "Lookout"),
}
_DAYS_OF_A_STRATEGY = 6
_NEXT = {
    "business": "daybook check {file}",
    "memory": "daybook check {file}",
    "agent": "daybook run --agent {file}",
    "study": "daybook run {file} --dry-run",
}


def list_parts(as_json: Json = False) -> None:
    """List the businesses, agents and note-taking strategies."""
    import inspect
    import json

    from trials.cli.display import print_table
    from trials.play import catalog
    from trials.play.scripted import PLAYERS

    def about(part: object) -> str:
        return (inspect.getdoc(part) or "").partition("\n")[0]

    worlds = [*catalog.built_in_businesses(), *catalog.installed(catalog.BUSINESSES)]
    strategies = [*catalog.built_in_strategies(), *catalog.installed(catalog.STRATEGIES)]
    parts = {
        "business": {
            n: f"{catalog.business(n).default_days} days. {about(catalog.business(n))}" for n in worlds
        },
        "agent": {name: about(player) for name, player in PLAYERS.items()}
        | {name: about(catalog.agent(name)) for name in catalog.installed(catalog.AGENTS)}
        | {
            "outside": "Anything that runs `daybook wake` and `daybook call`, or speaks MCP.",
            "PROVIDER:MODEL": "A model of anthropic, openai, openai-chat, google, ollama or another.",
            "FILE.py:Name": "Your own Python class.",
            "claude-code, codex": "Those coding agents, confined. NAME:MODEL chooses the model.",
            "command:CMD": "A program, started afresh for each wake.",
        },
        "memory": {name: about(catalog.strategy(name)) for name in strategies},
    }
    if as_json:
        return print(json.dumps(parts))
    for kind, found in parts.items():
        print_table((f"--{kind}", ""), found.items(), wrap=110)
        print()
    return None


def new(
    kind: Annotated[
        Literal["business", "memory", "agent", "study", "examples"], Argument(case_sensitive=False)
    ],
    name: Annotated[
        str, Argument(help="The file to write, without its ending, or the examples' folder.")
    ] = "",
) -> None:
    """Write a small working business, strategy, agent or study to start from, or the examples."""
    if kind == "examples":
        return _copy_examples(Path(name or "examples").expanduser())
    if not name:
        raise BadInput(f"give it a name: daybook new {kind} NAME")
    import keyword
    from importlib.resources import files

    from trials.play.source import PACKAGES

    template, example = _TEMPLATES.get(kind, ("study.toml", ""))
    text = (files("trials") / "templates" / template).read_text(encoding="utf-8")
    suffix = Path(template).suffix
    path = Path(name.removesuffix(suffix) + suffix)
    if example:
        title = "".join(word.capitalize() for word in re.split(r"[\W_]+", path.stem))
        if not title.isidentifier() or keyword.iskeyword(title):
            raise BadInput(f"{path.stem!r} cannot name a class. Start the name with a letter.")
        title += "World" * bool(title != example and re.search(rf"\b{title}\b[,(\n]", text))
        text = text.replace(f"class {example}(", f"class {title}(")
        plain = re.sub(r"\W+", "-", path.stem.lower())
        text = text.replace(f'name = "{example.lower()}"', f'name = "{plain}"')
    if suffix == ".py" and path.stem in PACKAGES:
        raise BadInput(f"{path} would hide Daybook's own package `{path.stem}`. Choose another name.")
    if path.exists():
        raise BadInput(f"{path} already exists.")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    print(f"Wrote {path}. Try: {_NEXT[kind].format(file=shlex.quote(str(path)))}")


def _copy_examples(folder: Path) -> None:
    import shutil
    from importlib.metadata import files

    if folder.exists():
        raise BadInput(f"{folder} already exists.")
    (pilot,) = (file for file in files(DISTRIBUTION) or () if file.match("daybook/examples/pilot.toml"))
    # The installed files may be read-only, and their copies are for editing.
    shutil.copytree(Path(pilot.locate()).parent, folder, copy_function=shutil.copyfile)
    print(f"Wrote {folder}/. Try: {_NEXT['study'].format(file=shlex.quote(str(folder / pilot.name)))}")


def check(
    part: Annotated[str, Argument(metavar="BUSINESS|STRATEGY", help="A name, or FILE.py:Name.")],
    seeds: Annotated[str, Option(metavar="0-9,42", help="Seeds to prove a business on.")] = "0-19",
    sets: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A setting of the business, or an option of the strategy."),
    ] = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Prove that a business is a fair test of learning, or that a strategy is safe to compare, or exit 1."""
    import json

    from trials.cli.display import print_table
    from trials.play import catalog
    from trials.running import loading

    settings = settings_from(sets) or {}
    if is_strategy := catalog.is_strategy(part):
        options = {key.removeprefix("memory."): value for key, value in settings.items()}
        flags = {"memory": {**options, "name": part}, "agent": "idle", "days": _DAYS_OF_A_STRATEGY}
    else:
        flags = {"business": part, "agent": "idle", "seeds": seeds, "settings": settings}
    plan, _ = loading.from_file(None, flags)
    if len(plan.trials) != len(plan.study.seeds):
        raise BadInput("check takes one value for each setting")
    if is_strategy:
        from trials.check.strategy import check_strategy
        from trials.study.services import require_usable

        require_usable(plan.trials[0].memory)
        rows = check_strategy(plan.trials[0])
    else:
        from trials.check import check_business
        from trials.running.workers import Workers

        with Workers.choose(workers, cluster) as pool:
            rows = check_business(
                plan.businesses[0], plan.study.seeds, plan.trials[0].settings, pool.executor
            )
    if as_json:
        print(json.dumps([row._asdict() for row in rows]))
    else:
        verdicts = {True: "ok", False: "MISS", None: "n/a"}
        print_table(
            ("property", "", "figure"), [(row.name, verdicts[row.passed], row.figure) for row in rows]
        )
    raise Exit(1 if any(row.passed is False for row in rows) else 0)
