"""A model and a Telegram Bot API on loopback, so that a real host and its gateway run with no network."""

import json
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, TypeVar
from urllib.parse import parse_qsl

Json = dict[str, Any]
T = TypeVar("T")
#: The answer to the requests of the host itself and of memwit.
SUMMARY = "## Decisions\n- Keep the summary that a stand-in wrote."


def wait_for(what: str, look: Callable[[], T | None], seconds: float = 180) -> T:
    deadline = time.monotonic() + seconds
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.1)
    return found


class Server(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, path: str, body: Json) -> Json | list[Json] | None:
        """Returns an object, the events of a stream, or None for a path that it does not have."""
        raise NotImplementedError

    def handle_error(self, *_: object) -> None:
        """A host that is stopped leaves its requests hanging."""


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        text = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        body = json.loads(text) if text.startswith("{") else dict(parse_qsl(text))
        answer = self.server.answer(self.path.partition("?")[0], body)
        if answer is None:
            self.send_error(404)
            return
        if isinstance(answer, list):
            events = [*map(json.dumps, answer), "[DONE]"]
            kind, text = "text/event-stream", "".join(f"data: {event}\n\n" for event in events)
        else:
            kind, text = "application/json", json.dumps(answer)
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST

    def log_message(self, *_: object) -> None:
        pass


@dataclass
class Call:
    tool: str
    arguments: Json


class Model(Server):
    """Speaks Chat Completions. The agent's requests are those with tools, and get `steps` in turn."""

    def __init__(self) -> None:
        self.steps: list[Call | str] = []
        self.requests: list[Json] = []
        self.prompt_tokens = 100
        super().__init__()

    def answer(self, path: str, body: Json) -> Json | list[Json] | None:
        if not path.endswith("/chat/completions"):
            return None
        step: Call | str
        if body.get("tools"):
            self.requests.append(body)
            step = self.steps.pop(0) if self.steps else "Done."
        else:
            step = SUMMARY
        message: Json = {"role": "assistant", "content": step}
        if isinstance(step, Call):
            function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
            call = {"index": 0, "id": f"call{time.time_ns()}", "type": "function", "function": function}
            message |= {"content": None, "tool_calls": [call]}
        end = {"index": 0, "finish_reason": "tool_calls" if isinstance(step, Call) else "stop"}
        usage = {"prompt_tokens": self.prompt_tokens, "completion_tokens": 1}
        usage["total_tokens"] = sum(usage.values())
        reply = {"id": "reply", "created": 1, "model": "stand-in"}
        if not body.get("stream"):
            return reply | {"choices": [end | {"message": message}], "usage": usage}
        return [
            reply | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            reply | {"choices": [end | {"delta": {}}], "usage": usage},
        ]


class Telegram(Server):
    TOKEN = "1000:stand-in"

    def __init__(self) -> None:
        self.updates: list[Json] = []
        self.sent: list[str] = []
        self.is_polled = False
        super().__init__()

    def write(self, sender: int, text: str, group: int | None = None) -> None:
        serial = len(self.updates) + 1
        chat = {"id": group, "type": "group", "title": "Team"} if group else {"id": sender, "type": "private"}
        person = {"id": sender, "is_bot": False, "first_name": f"Person{sender}"}
        message = {"message_id": serial, "date": int(time.time()), "chat": chat, "from": person, "text": text}
        if text.startswith("/"):
            message["entities"] = [{"type": "bot_command", "offset": 0, "length": len(text.split()[0])}]
        self.updates.append({"update_id": serial, "message": message})

    def answer(self, path: str, body: Json) -> Json:
        result: object = True
        match path.rpartition("/")[2]:
            case "getMe":
                result = {"id": 1000, "is_bot": True, "first_name": "Agent", "username": "agent_bot"}
            case "getWebhookInfo":
                result = {"url": "", "has_custom_certificate": False, "pending_update_count": 0}
            case "getUpdates":
                self.is_polled = True
                time.sleep(0.3)
                result = [it for it in self.updates if it["update_id"] >= int(body.get("offset", 0))]
            case "sendMessage" | "editMessageText":
                self.sent.append(body["text"])
                chat = {"id": int(body["chat_id"]), "type": "private"}
                result = {"message_id": 9000 + len(self.sent), "date": 1, "chat": chat, "text": body["text"]}
        return {"ok": True, "result": result}
