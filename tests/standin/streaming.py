"""A stand-in for the streaming APIs that Claude Code and Codex speak. It makes the calls that it is given."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FRESH, CACHED, OUTPUT = 1000, 2000, 50
"""The tokens of every reply."""


class Streaming(ThreadingHTTPServer):
    """In each conversation it makes `calls` in turn. A number in place of a call is an HTTP error."""

    def __init__(self, calls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls, self.requests, self.keys, self.replies = calls, [], set(), 0
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        server, path = self.server, self.path.partition("?")[0]
        if not path.endswith(("/messages", "/responses")):
            return self.send_error(404)
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.requests.append(body)
        server.keys.add(self.headers["x-api-key"] or self.headers["authorization"].split()[-1])
        turn = len(results(body))
        call = server.calls[turn] if turn < len(server.calls) else None
        if isinstance(call, int):
            return self._send(call, "application/json", json.dumps({"error": {"message": "No credit."}}))
        server.replies += 1
        events = (_anthropic if "messages" in body else _responses)(body, call, f"r{server.replies}")
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return self._send(200, "text/event-stream", text)

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())


def offered(body):
    """The names of the tools that the model is told of."""
    if "messages" in body:
        return [tool["name"] for tool in body["tools"]]
    return re.findall(r"### `(\w+)`", json.dumps(body["input"][0]))


def results(body):
    """What the calls so far were answered."""
    if "messages" not in body:
        return [item["output"] for item in body["input"] if item.get("type", "").endswith("call_output")]
    blocks = [block for m in body["messages"] if isinstance(m["content"], list) for block in m["content"]]
    return [block["content"] for block in blocks if block["type"] == "tool_result"]


def _anthropic(body, call, name):
    usage = {"input_tokens": FRESH, "cache_read_input_tokens": CACHED, "output_tokens": 1}
    message = {"id": name, "type": "message", "role": "assistant", "model": body["model"], "content": []}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "All done."}
    if call:
        tool = next(found for found in offered(body) if found.endswith(call[0]))
        block = {"type": "tool_use", "id": f"toolu_{name}", "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT}},
        {"type": "message_stop"},
    ]


def _responses(body, call, name):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "All done."}]}
    if call:
        # Codex offers its models one tool, which runs JavaScript that can call the others.
        tool = next(found for found in offered(body) if found.endswith(call[0]))
        script = f"text(await tools.{tool}({json.dumps(call[1])}))"
        item = {"type": "custom_tool_call", "call_id": name, "name": "exec", "input": script}
    usage = {
        "input_tokens": FRESH + CACHED,
        "input_tokens_details": {"cached_tokens": CACHED},
        "output_tokens": OUTPUT,
        "total_tokens": FRESH + CACHED + OUTPUT,
    }
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item | {"id": f"item_{name}"}},
        {"type": "response.completed", "response": {"id": name, "usage": usage}},
    ]
