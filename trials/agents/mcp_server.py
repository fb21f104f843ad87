"""A wake's tools over MCP: on stdio, or as streamable HTTP on loopback behind a token."""

import asyncio
import contextlib
import json
import secrets
import socket
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import Any, NamedTuple

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from starlette.responses import PlainTextResponse
from starlette.types import Receive, Scope, Send

from businesses import Reply
from trials.errors import BadInput, Pause, TrialFailed
from trials.play.agent import ToolInfo
from trials.play.spec import VERSION
from trials.play.threads import in_thread
from trials.play.tools import to_json

WAKE = ToolInfo(
    "wake",
    "Call this first. It gives your job, your notes, today's situation and your calls so far in this wake.",
    {"type": "object", "properties": {}},
)


class Address(NamedTuple):
    url: str
    token: str

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}


def build(
    tools: Sequence[ToolInfo], prompt: Callable[[], str], send: Callable[[str, str], Reply]
) -> Server[Any]:
    listed = [
        types.Tool(name=t.name, description=t.description, input_schema=t.parameters) for t in (WAKE, *tools)
    ]

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        # A strategy may take its time over either.
        try:
            if params.name == WAKE.name:
                reply = Reply(await in_thread(prompt), True)
            else:
                reply = await in_thread(lambda: send(params.name, to_json(params.arguments or {})))
        except (BadInput, Pause, TrialFailed) as trouble:
            reply = Reply(str(trouble), False)
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=reply.text)], is_error=not reply.ok
        )

    return Server(
        "daybook",
        version=VERSION,
        instructions="Call `wake` to learn your job. Do it, write your notes, call `end_wake` and stop.",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


class _Embedded(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the program that this server is a part of."""
        yield


@contextlib.asynccontextmanager
async def serving(server: Server[Any], port: int = 0) -> AsyncIterator[Address]:
    app = server.streamable_http_app(json_response=True, stateless_http=True)
    with socket.create_server(("127.0.0.1", port)) as listener:
        address = Address(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", secrets.token_urlsafe(24))
        expected = address.headers["Authorization"].encode()

        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            given = dict(scope.get("headers", ())).get(b"authorization", b"")
            allowed = scope["type"] == "lifespan" or secrets.compare_digest(given, expected)
            await (app if allowed else PlainTextResponse("The token is missing or wrong.", 401))(
                scope, receive, send
            )

        config = uvicorn.Config(
            guarded, log_config=None, log_level="critical", ws="none", timeout_graceful_shutdown=1
        )
        http = _Embedded(config)
        task = asyncio.create_task(http.serve([listener]))
        try:
            yield address
        finally:
            http.should_exit = True
            await task


async def serve(server: Server[Any], port: int | None) -> None:
    """Serve on stdio until the client goes or, given a port, on HTTP until stopped."""
    if port is None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())
        return
    async with serving(server, port) as address:
        print(json.dumps(address._asdict()), flush=True)
        await asyncio.Event().wait()
