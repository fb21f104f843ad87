"""The viewer: pages of one run, on loopback. It opens the ledger for each request, and changes no record."""

import os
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
from ledger.files import LEDGER, LedgerError, has_spool, spool_path
from ledger.reading import read
from ledger.spool import Spool
from reports.pages import trial
from reports.pages.render import render, scripts
from reports.pages.study import study_values
from reports.reading.study import load
from reports.summary.build import summarise

PATIENCE = 0.5
"""Seconds to wait for a held ledger. A page says so and tries again, which is better than hanging."""
_LOCAL_NAMES = ("127.0.0.1", "localhost")


class Viewer(ThreadingHTTPServer):
    def __init__(self, folder: Path, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.folder, self.address = folder, f"http://127.0.0.1:{self.server_port}/"
        self._reading = threading.Lock()
        self._study: dict[str, Any] = {}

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
                template, values = self._read(path, query)
            status = HTTPStatus.OK
        except trial.NotFound as error:
            status, template = HTTPStatus.NOT_FOUND, "trouble.html"
            values = {"heading": "Not found", "message": str(error)}
        except (LedgerError, OSError, sqlite3.Error, duckdb.Error) as error:
            status, template = HTTPStatus.SERVICE_UNAVAILABLE, "trouble.html"
            values = {"heading": "The ledger cannot be read just now", "message": str(error)}
        values = {"name": self.folder.resolve().name, "stamp": "", "behind": []} | values
        return status, render(template, live=True, **values)

    def _read(self, path: str, query: dict[str, str]) -> tuple[str, dict[str, Any]]:
        if path not in ("/", "/trials", "/trial"):
            raise trial.NotFound("There is no such page.")
        stamp = self.stamp()
        with read(self.folder, patience=PATIENCE) as reader:
            state = _freshness(stamp, reader.warnings)
            ledger, trial_id = reader.connection, query.get("id", "")
            if path == "/trials":
                page = _whole(query.get("page", "1"))
                return "trials.html", state | trial.trials_values(ledger, query.get("arm"), page)
            if path == "/trial" and "day" in query:
                return "day.html", state | trial.day_values(ledger, trial_id, _whole(query["day"]))
            if path == "/trial":
                return "trial.html", state | trial.trial_values(ledger, trial_id)
        if self._study.get("stamp") != stamp:
            study = load(self.folder)
            self._study = _freshness(stamp, study.warnings) | study_values(study, summarise(study))
        return "study.html", self._study


def _freshness(stamp: str, warnings: list[str]) -> dict[str, Any]:
    """A page that is behind has no stamp, so it is not kept and the browser asks for it again."""
    return {"stamp": "" if warnings else stamp, "behind": warnings}


def _whole(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise trial.NotFound(f"{text} is not a whole number.") from None


class _Handler(BaseHTTPRequestHandler):
    server: Viewer

    def do_GET(self) -> None:
        # Another site can point its own name at 127.0.0.1. Any port will do, for the sake of SSH tunnels.
        if self.headers.get("Host", "").partition(":")[0].lower() not in _LOCAL_NAMES:
            return self._send(HTTPStatus.FORBIDDEN, f"Open {self.server.address} instead.", "text/plain")
        url = urlsplit(self.path)
        if url.path == "/stamp":
            return self._send(HTTPStatus.OK, self.server.stamp(), "text/plain")
        if url.path.endswith(".js") and (script := scripts().get(url.path[1:])):
            return self._send(HTTPStatus.OK, script, "text/javascript")
        return self._send(*self.server.page(url.path, dict(parse_qsl(url.query))), "text/html")

    def _send(self, status: HTTPStatus, text: str, kind: str) -> None:
        body = text.encode(errors="replace")
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("X-Frame-Options", "DENY")
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """A page asks for news every few seconds, which would fill the terminal."""
