"""Fills the templates. Text from a ledger is escaped, and no page may fetch or run anything else."""

import contextlib
import json
import os
from base64 import b64encode
from datetime import datetime
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from reports.summary import wording
from reports.text import printable


def render(template: str, *, live: bool, **values: Any) -> str:
    """A `live` page is the viewer's: it has links, and takes its scripts from the server."""
    inline = [] if live else list(scripts().values())
    hashes = [f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'" for script in inline]
    sources = "script-src 'self'; connect-src 'self'" if live else f"script-src {' '.join(hashes)}"
    policy = f"default-src 'none'; {sources}; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
    return (
        _environment()
        .get_template(template)
        .render(
            live=live,
            policy=policy,
            style=Markup(_asset("page.css")),
            inline_scripts=map(Markup, inline),
            now=datetime.now().astimezone(),
            **values,
        )
    )


@cache
def scripts() -> dict[str, str]:
    return {"vega.js": _vega(), "page.js": _asset("page.js")}


def _asset(name: str) -> str:
    return (files("reports.pages") / "assets" / name).read_text(encoding="utf-8")


def _vega() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script. Bundling them takes over a second, so it is kept."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    kept = home / "daybook" / f"vega-{version('vl-convert-python')}.js"
    with contextlib.suppress(OSError):
        return kept.read_text(encoding="utf-8")

    import vl_convert

    # A browser reads line ends as "\n" before it checks a script's hash.
    bundle = vl_convert.javascript_bundle().replace("\r\n", "\n")  # type: ignore[call-arg]
    with contextlib.suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        replace_file(kept, bundle)
    return bundle


def replace_file(path: Path, text: str) -> None:
    """Nobody who reads the file meanwhile sees half of it."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.new")
    try:
        draft.write_text(text, encoding="utf-8", errors="replace", newline="\n")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _url(path: str, **query: object) -> str:
    return f"{path}?{urlencode({name: value for name, value in query.items() if value is not None})}"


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
    environment.globals |= {"w": wording, "url": _url}
    environment.filters |= {
        "loads": json.loads,
        "call_lines": wording.call_lines,
        "thousands": "{:,.0f}".format,
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
