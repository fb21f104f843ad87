"""The HTTP under each provider's SDK: it chooses the proxy, and sees what the server really answered."""

import json
import os
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx2

from trials.errors import BadInput
from trials.models import envelopes

_ENCODING = ("content-encoding", "content-length", "transfer-encoding")


@dataclass
class Exchange:
    """One request and its answer. With `rehearsal`, the request is kept here and goes no further."""

    rehearsal: bool = False
    request: httpx2.Request | None = None
    response: httpx2.Response | None = None
    body: Any = None
    """The answer's JSON, mended."""
    mended: bool = False

    @property
    def status(self) -> int:
        """0 if there was no answer."""
        return 0 if self.response is None else self.response.status_code

    def field(self, name: str) -> Any:
        return self.body.get(name) if isinstance(self.body, dict) else None


exchange: ContextVar[Exchange] = ContextVar("exchange")


class Transport(httpx2.AsyncBaseTransport):
    """For one server. `proxy` names the variable that sends its requests through a proxy, if one does."""

    def __init__(self) -> None:
        self.proxy: str | None = None
        self._pool: httpx2.AsyncHTTPTransport | None = None

    def client(self, timeout: float) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(transport=self, timeout=timeout)

    def aim_at(self, url: httpx2.URL) -> httpx2.AsyncHTTPTransport:
        """A server on this machine is never reached through a proxy, whose `localhost` is its own."""
        proxies = {} if is_loopback(url.host) or proxy_bypass(url.netloc.decode()) else getproxies()
        scheme = next((each for each in (url.scheme, "all") if each in proxies), None)
        proxy = None
        if scheme:
            proxy = proxies[scheme] if "://" in proxies[scheme] else f"http://{proxies[scheme]}"
            self.proxy = f"{scheme}_proxy" if f"{scheme}_proxy" in os.environ else f"{scheme}_proxy".upper()
        try:
            limits = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)
            self._pool = httpx2.AsyncHTTPTransport(proxy=proxy, limits=limits)
        except (ValueError, ImportError, httpx2.InvalidURL) as error:
            raise BadInput(
                f"the proxy in {self.proxy} cannot be used: {type(error).__name__}. {_why(error)}"
            ) from None
        return self._pool

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        seen = exchange.get(None) or Exchange()
        seen.request = request
        if seen.rehearsal:
            return httpx2.Response(400, json={})
        request.extensions["timeout"] = {**request.extensions.get("timeout", {}), "connect": 10}
        response = await (self._pool or self.aim_at(request.url)).handle_async_request(request)
        content = await response.aread()
        seen.response = response
        with suppress(ValueError, RecursionError):
            seen.body = json.loads(content, strict=False)
        if response.is_success and isinstance(seen.body, dict):
            envelopes.mend(request.url.path, seen.body)
            seen.mended = True
            with suppress(ValueError):
                seen.mended = seen.body != json.loads(content)
        if not seen.mended:
            return response
        headers = {name: value for name, value in response.headers.items() if name not in _ENCODING}
        headers["content-type"] = "application/json"
        return httpx2.Response(response.status_code, headers=headers, content=json.dumps(seen.body))

    async def look_up(self, url: httpx2.URL) -> Any:
        """The JSON at another path of the same server, or None if it has none."""
        request = httpx2.Request("GET", url, extensions={"timeout": httpx2.Timeout(5).as_dict()})
        with suppress(httpx2.HTTPError, ValueError):
            response = await (self._pool or self.aim_at(url)).handle_async_request(request)
            return json.loads(await response.aread())
        return None

    async def aclose(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            await pool.aclose()


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host.rpartition(".")[2] == "localhost"


def _why(error: Exception) -> str:
    """The error's own text may hold the proxy's password."""
    if isinstance(error, ImportError):
        return "A SOCKS proxy needs `pip install socksio`."
    return "It should be an address such as http://proxy.example:3128."
