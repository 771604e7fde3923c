"""A mock model on loopback. It speaks the four APIs that the clients use, and logs what it is sent."""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]


@dataclass
class Request:
    """One step of the conversation. `new` is the part that was added since the model last spoke."""

    whole: str
    new: str
    reply: str
    time: float


@dataclass
class Call:
    name: str
    arguments: Json
    namespace: str | None


def anthropic(reply: str, call: Call | None) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": reply}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{reply}", "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": reply, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(reply: str, call: Call | None) -> list[Json]:
    content = [{"type": "output_text", "text": reply}]
    item: Json = {"type": "message", "id": reply, "role": "assistant", "content": content}
    if call:
        item = {"type": "function_call", "call_id": reply, "name": call.name, "namespace": call.namespace}
        item["arguments"] = json.dumps(call.arguments)
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": reply}},
    ]


def gemini(reply: str, call: Call | None) -> list[Json]:
    part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": reply}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def chat(reply: str, call: Call | None) -> list[Json]:
    delta: Json = {"role": "assistant", "content": reply}
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        delta["tool_calls"] = [{"index": 0, "id": reply, "type": "function", "function": function}]
        delta["content"] = None
    head = {"id": reply, "created": 1, "model": "mock", "object": "chat.completion.chunk"}
    return [
        {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}]},
    ]


APIS = {"/messages": anthropic, "/responses": responses, ":streamGenerateContent": gemini, "/chat/completions": chat}


def offered(body: Json, server: str, name: str, arguments: Json) -> Call | None:
    """A call of a tool of `server` by this client's name for it. Some clients have a `CronCreate` of their own."""
    for entry in body["tools"]:
        namespace = entry["name"] if entry.get("type") == "namespace" else None
        for tool in entry.get("functionDeclarations") or entry.get("tools") or [entry.get("function", entry)]:
            if server in (namespace or tool.get("name", "")) and tool["name"].endswith(name):
                return Call(tool["name"], arguments, namespace)
    # OpenCode 2 offers a server's tools as functions, for a script to call.
    if f"tools.{server}.{name}(" in json.dumps(body):
        return Call("execute", {"code": f"return await tools.{server}.{name}({json.dumps(arguments)})"}, None)
    return None


def newest(body: Json) -> list[Json]:
    items: list[Json] = body.get("messages") or body.get("input") or body["contents"]
    spoken = (
        n for n, i in enumerate(items) if i.get("role") in ("assistant", "model") or i.get("type") == "function_call"
    )
    return items[max(spoken, default=-1) + 1 :]


class Model(ThreadingHTTPServer):
    def __init__(self, log: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.log = log
        self.lock = threading.Lock()
        self.requests: list[Request] = []
        self.next_call: tuple[str, Json] | None = None
        # Whose tool that is. Empty for one of the client's own.
        self.tool_server = "routines"
        # What the agent does to the files, one for each of the next requests.
        self.next_edits: list[Callable[[], object]] = []
        self.thinking_seconds = 0.0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, path: str, body: Json) -> list[Json]:
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        with self.lock:
            with self.log.open("a") as log:
                print(json.dumps({"time": time.time(), "path": path, "body": body}), file=log)
            if not api:
                return []
            # Side requests, such as for a session's title, offer no tools.
            if not body.get("tools"):
                return api("aside", None)
            reply = f"REPLY_{len(self.requests)}_END"
            call = offered(body, self.tool_server, *self.next_call) if self.next_call else None
            self.next_call = None
            if self.next_edits:
                self.next_edits.pop(0)()
            self.requests.append(Request(json.dumps(body), json.dumps(newest(body)), reply, time.monotonic()))
        time.sleep(0 if call else self.thinking_seconds)
        return api(reply, call)


class Handler(BaseHTTPRequestHandler):
    server: Model

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_POST(self) -> None:
        path = self.path.partition("?")[0]
        events = self.server.answer(path, json.loads(self.rfile.read(int(self.headers["content-length"]))))
        text = "".join((f"event: {e['type']}\n" if "type" in e else "") + f"data: {json.dumps(e)}\n\n" for e in events)
        data = (text + ("data: [DONE]\n\n" if path.endswith("/completions") else "")).encode()
        self.send_response(200 if events else 404)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)
