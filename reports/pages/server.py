"""The viewer: pages of one run, on loopback. It opens the ledger for each request, and changes no record."""

import os
import secrets
import sqlite3
import threading
from contextlib import closing, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import duckdb

from ledger import locks
from ledger.connection import frugally
from ledger.files import LEDGER, LedgerError, has_spool, spool_path
from ledger.reading import read
from ledger.spool import Spool
from reports.pages.day import day_values
from reports.pages.index import Index
from reports.pages.lesson import lesson_values
from reports.pages.lists import days_values, trials_values
from reports.pages.records import NotFound, Query, Values, find_trial, lineage
from reports.pages.render import prepare, render, scripts
from reports.pages.search import search_values
from reports.pages.study import study_values
from reports.pages.trial import trial_values
from reports.reading.study import load
from reports.summary.build import summarise

PATIENCE = 0.5
"""Seconds to wait for a held ledger. A page says so and tries again, which is better than hanging."""
_LOCAL_NAMES = ("127.0.0.1", "localhost")
_UNREADABLE = (LedgerError, OSError, sqlite3.Error, duckdb.Error)
_PAGES = {
    "trials": trials_values,
    "trial": trial_values,
    "day": day_values,
    "days": days_values,
    "lesson": lesson_values,
    "search": search_values,
}
"""For each page below the study, what reads the values of its template."""


class Viewer(ThreadingHTTPServer):
    def __init__(self, folder: Path, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        # The pages show every hidden lesson, and an agent under trial can reach this machine's ports.
        self.folder, self.key = folder, secrets.token_urlsafe(16)
        self.address = f"http://127.0.0.1:{self.server_port}/{self.key}/"
        self._reading = threading.Lock()
        self._study: Values = {}
        self._index = Index()
        prepare()
        with suppress(*_UNREADABLE), read(folder, patience=PATIENCE) as reader:
            self._index.update(reader.connection)

    def stamp(self) -> str:
        """Changes whenever the run does. It does not open the ledger."""
        ledger, spool = self.folder / LEDGER, spool_path(self.folder)
        written, waiting = ledger.stat().st_mtime_ns if ledger.exists() else 0, None
        if has_spool(self.folder) and os.access(spool, os.W_OK):
            with suppress(LedgerError), closing(Spool(self.folder)) as opened:
                waiting = opened.waiting_since() and opened.last_id()
        return f"{written}-{waiting}-{bool(locks.runner(self.folder))}"

    def page(self, path: str, query: dict[str, str]) -> tuple[HTTPStatus, str]:
        try:
            # One process cannot both read a DuckDB file and fold into it.
            with self._reading:
                template, values = self._read(path, Query(query))
            status = HTTPStatus.OK
        except NotFound as error:
            status, template = HTTPStatus.NOT_FOUND, "trouble.html"
            values = {"heading": "Not found", "message": str(error)}
        except _UNREADABLE as error:
            status, template = HTTPStatus.SERVICE_UNAVAILABLE, "trouble.html"
            values = {"heading": "The ledger cannot be read just now", "message": str(error)}
        common = {"name": self.folder.resolve().name, "folder": self.folder, "query": query}
        return status, render(template, live=True, **common | {"stamp": "", "behind": []} | values)

    def _read(self, path: str, query: Query) -> tuple[str, Values]:
        page = "day" if path == "/trial" and query.keys() & {"day", "wake"} else path[1:]
        if page and page not in _PAGES:
            raise NotFound("There is no such page.")
        stamp = self.stamp()
        with read(self.folder, patience=PATIENCE) as reader:
            if page:
                ledger = reader.connection
                if named := [find_trial(ledger, query[key]) for key in ("id", "beside") if query.get(key)]:
                    owners = {owner["trial_id"] for trial in named for owner, _ in lineage(ledger, trial)}
                    self._index.focus(ledger, owners)
                values = frugally(ledger, lambda: _PAGES[page](ledger, query))
                return f"{page}.html", _freshness(stamp, reader.warnings) | values
        if self._study.get("stamp") != stamp:
            study = load(self.folder)
            self._study = _freshness(stamp, study.warnings) | study_values(study, summarise(study))
        return "study.html", self._study


def _freshness(stamp: str, warnings: list[str]) -> Values:
    """A page that is behind has no stamp, so it is not kept and the browser asks for it again."""
    return {"stamp": "" if warnings else stamp, "behind": warnings}


class _Handler(BaseHTTPRequestHandler):
    server: Viewer

    def do_GET(self) -> None:
        # Another site can point its own name at 127.0.0.1. Any port will do, for the sake of SSH tunnels.
        local = self.headers.get("Host", "").partition(":")[0].lower() in _LOCAL_NAMES
        url = urlsplit(self.path)
        key, slash, path = url.path[1:].partition("/")
        if not (local and slash and secrets.compare_digest(key.encode(), self.server.key.encode())):
            refusal = "Open the whole address that `daybook view` last printed."
            return self._send(HTTPStatus.FORBIDDEN, refusal, "text/plain")
        if path == "stamp":
            return self._send(HTTPStatus.OK, self.server.stamp(), "text/plain")
        if script := scripts().get(path):
            return self._send(HTTPStatus.OK, script, "text/javascript", "max-age=86400")
        return self._send(*self.server.page(f"/{path}", dict(parse_qsl(url.query))), "text/html")

    def _send(self, status: HTTPStatus, text: str, kind: str, caching: str = "no-store") -> None:
        body = text.encode(errors="replace")
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", caching)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("X-Frame-Options", "DENY")
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A page asks for news every few seconds, which would fill the terminal."""
