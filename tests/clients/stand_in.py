"""A model on loopback that speaks the four protocols of the clients, and says what it is told to."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    """A tool call. `tool` is the end of the tool's name, since clients put prefixes on MCP tools."""

    tool: str
    arguments: dict | str
    # Only chat completions report this as the prompt's size.
    tokens: int = 100


class Refusal(Exception):
    """A step in which the service answers with an error."""


def anthropic(step, name, serial):
    if name:
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": "stand-in"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if name else "end_turn"},
            "usage": usage,
        },
        {"type": "message_stop"},
    ]


def responses(step, name, serial):
    if not name:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step.arguments, str):
        item = {
            "type": "custom_tool_call",
            "call_id": f"call_{serial}",
            "name": name,
            "input": step.arguments,
        }
    else:
        item = {"type": "function_call", "call_id": f"call_{serial}", "arguments": json.dumps(step.arguments)}
        namespace, _, item["name"] = name.rpartition("/")
        if namespace:
            item["namespace"] = namespace
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    return [
        {"type": "response.created", "response": {"id": f"resp_{serial}"}},
        {"type": "response.output_item.done", "item": {**item, "id": f"item_{serial}"}},
        {"type": "response.completed", "response": {"id": f"resp_{serial}", "usage": usage}},
    ]


def gemini(step, name, _serial):
    part = {"functionCall": {"name": name, "args": step.arguments}} if name else {"text": step}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def chat(step, name, serial):
    if name:
        function = {"name": name, "arguments": json.dumps(step.arguments)}
        delta = {
            "tool_calls": [{"index": 0, "id": f"call_{serial}", "type": "function", "function": function}]
        }
    else:
        delta = {"content": step}
    chunk = {"id": f"chat_{serial}", "object": "chat.completion.chunk", "created": 1, "model": "stand-in"}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if name else "stop"}
    tokens = step.tokens if name else 100
    usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
    return [
        {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}]},
        {**chunk, "choices": [end], "usage": usage},
    ]


PROTOCOLS = {
    "/v1/messages": anthropic,
    "/responses": responses,
    ":streamGenerateContent": gemini,
    "/chat/completions": chat,
}


def tool_names(tools):
    """Returns the names in any protocol's list of tools. One in a namespace is `namespace/name`."""
    for tool in tools:
        if tool.get("type") == "namespace":
            yield from (f"{tool['name']}/{name}" for name in tool_names(tool["tools"]))
        elif "functionDeclarations" in tool:
            yield from tool_names(tool["functionDeclarations"])
        elif name := tool.get("function", tool).get("name"):
            yield name


class StandIn(ThreadingHTTPServer):
    """Answers the agent's requests with `steps` in turn, each a Call or a reply, and keeps them."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.serial = 0
        self.needs_tools = True
        self.expect([])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def expect(self, steps):
        self.steps = list(steps)
        self.requests = []

    def answer(self, protocol, body):
        self.serial += 1
        # Codex may declare its tools in an item of the input.
        declaring = [body, *(item for item in body.get("input", []) if isinstance(item, dict))]
        names = [name for holder in declaring for name in tool_names(holder.get("tools") or [])]
        # A request with no tools is one of the client's own, such as for a title or a summary.
        if not names and self.needs_tools:
            return protocol("A short talk.", None, self.serial)
        self.requests.append(json.dumps(body, ensure_ascii=False))
        step = self.steps.pop(0) if self.steps else "Done."
        if isinstance(step, Refusal):
            raise step
        if isinstance(step, str):
            return protocol(step, None, self.serial)
        name = next((name for name in names if name.endswith(step.tool)), step.tool)
        return protocol(step, name, self.serial)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        path = self.path.partition("?")[0]
        protocol = next((protocol for end, protocol in PROTOCOLS.items() if path.endswith(end)), None)
        if not protocol:
            self.send_error(404)
            return
        try:
            events = self.server.answer(protocol, json.loads(body))
        except Refusal:
            self.send_error(400)
            return
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if protocol is chat:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass
