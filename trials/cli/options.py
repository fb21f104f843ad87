"""Arguments and options that several commands share."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from trials.errors import BadInput

Folder = Annotated[Path, Argument(metavar="DIR", help="A run folder.")]
TrialId = Annotated[str, Argument(metavar="TRIAL", help="A trial's id, or any part that only it has.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Seeds = Annotated[
    str | None, Option(metavar="0-9,42", help="Which seeds, not how many: 0-9 is ten, and 10 is one.")
]
Sets = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="A setting of the business or, for `run`, agent.OPTION or memory.OPTION. A,B tries both.",
    ),
]
BaseUrl = Annotated[
    str | None,
    Option(metavar="URL", help="The server of the models that share one, if not the provider's own."),
]
ApiKeyEnv = Annotated[
    str | None, Option(metavar="VARIABLE", help="The variable that holds that server's key.")
]
Uncapped = Annotated[
    bool | None, Option("--uncapped/--capped", help="Let a model with no known price spend without limit.")
]
MaxCost = Annotated[
    str | None,
    Option(metavar="USD", help="Pause before the study costs more. It stays until changed. Default: 10."),
]
WorkerCount = Annotated[
    int | None,
    Option("--workers", metavar="N", min=0, help="Processes for scripted work. Default: one a core."),
]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to do scripted work on.")]


def settings_from(pairs: list[str] | None) -> dict[str, Any]:
    settings: dict[str, list[Any]] = {}
    for pair in pairs or ():
        key, equals, text = pair.partition("=")
        if not (key.strip() and equals):
            raise BadInput(f"--set takes KEY=VALUE, not {pair!r}")
        settings.setdefault(key.strip(), []).extend(
            _value(part.strip()) for part in text.strip("[] ").split(",")
        )
    return {key: values if len(values) > 1 else values[0] for key, values in settings.items()}


def _value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
