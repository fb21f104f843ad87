"""Fills the templates. Text from a ledger is escaped, and no page may fetch or run anything else."""

import json
import os
import shlex
from base64 import b64encode
from datetime import datetime
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from reports.pages import glossary, links
from reports.pages.figure import file_name
from reports.summary import wording
from reports.text import printable


def render(template: str, *, live: bool, **values: Any) -> str:
    """A `live` page is the viewer's: it has links, and takes its scripts from the server."""
    inline = [] if live else [scripts()["vega.js"], scripts()["page.js"]]
    hashes = [f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'" for script in inline]
    sources = "script-src 'self'; connect-src 'self'" if live else f"script-src {' '.join(hashes)}"
    policy = (
        f"default-src 'none'; {sources}; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
        "base-uri 'none'"
    )
    return (
        _environment()
        .get_template(template)
        .render(
            live=live,
            policy=policy,
            style=Markup(_asset("page.css")),
            inline_scripts=map(Markup, inline),
            licences="" if live else _asset("vendor/LICENSES.txt"),
            now=datetime.now().astimezone(),
            **values,
        )
    )


def prepare() -> None:
    """Compile every template now, so that no page waits for it."""
    for name in _environment().list_templates():
        _environment().get_template(name)


@cache
def scripts() -> dict[str, str]:
    """By the name under which the viewer serves them. Only its own pages need `live.js`."""
    parts = {
        "vega.js": ["vendor/vega.min.js", "vendor/vega-lite.min.js", "vendor/vega-embed.min.js"],
        "page.js": ["page.js"],
        "live.js": ["vendor/idiomorph.min.js", "live.js"],
    }
    return {name: "\n".join(map(_asset, paths)) for name, paths in parts.items()}


def _asset(path: str) -> str:
    text = (files("reports.pages") / "assets" / path).read_text(encoding="utf-8")
    return text.partition("//# sourceMappingURL=")[0]


def replace_file(path: Path, text: str) -> None:
    """Nobody who reads the file meanwhile sees half of it."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.new")
    try:
        draft.write_text(text, encoding="utf-8", errors="replace", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _visible(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reports.pages"),
        autoescape=True,
        finalize=_visible,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"w": wording, "links": links, "glossary": glossary}
    environment.filters |= {
        "loads": json.loads,
        "call_lines": wording.call_lines,
        "file_name": file_name,
        "shell_word": lambda path: shlex.quote(str(path)),
        "last_line": lambda text: text.strip().rpartition("\n")[2],
        "moment": lambda seconds: f"{datetime.fromtimestamp(seconds).astimezone():%Y-%m-%d %H:%M:%S %Z}",
        "thousands": "{:,.0f}".format,
    }
    environment.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "allow_nan": False,
        "sort_keys": False,
    }
    return environment
