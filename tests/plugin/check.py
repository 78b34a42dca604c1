"""Runs the plugin in the real Claude Code, with an empty home and a stand-in model on loopback.

usage: check.py CLAUDE MEMWIT
"""

import json
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CLAUDE, MEMWIT = (Path(argument).resolve() for argument in sys.argv[1:])
RULE = "From now on, always ship orders from Lyon."
REPLY = [
    {
        "type": "message_start",
        "message": {"id": "m", "role": "assistant", "content": [], "usage": {"input_tokens": 9}},
    },
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Very well."}},
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 2}},
    {"type": "message_stop"},
]


class Model(BaseHTTPRequestHandler):
    """It is the client's proxy too, and refuses CONNECT, so that no request leaves the machine."""

    def do_POST(self):
        self.server.requests.append(self.rfile.read(int(self.headers["content-length"])).decode())
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in REPLY:
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


class Machine:
    """A person's home and one project, with the plugin installed and memwit not yet."""

    def __init__(self, folder, model):
        self.model = model
        self.bin, self.project = folder / "bin", folder / "shop"
        self.bin.mkdir()
        self.project.mkdir()
        address = f"http://127.0.0.1:{model.server_port}"
        self.environment = {
            "HOME": str(folder),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "ANTHROPIC_BASE_URL": address,
            "ANTHROPIC_API_KEY": "stand-in",
            "HTTPS_PROXY": address,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        self.run("git", "init", "--quiet")
        self.run(CLAUDE, "plugin", "marketplace", "add", ROOT)
        self.run(CLAUDE, "plugin", "install", "memwit@memwit")

    def run(self, *words):
        done = subprocess.run(
            words,
            cwd=self.project,
            env=self.environment,
            input="",
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done
        return done.stdout

    def session(self, prompt):
        """Returns what the hooks said, memwit's tools, and all that the model was sent."""
        self.model.requests = []
        flags = ["--output-format=stream-json", "--verbose", "--include-hook-events"]
        events = [json.loads(line) for line in self.run(CLAUDE, *flags, "--print", prompt).splitlines()]
        hooks = [event for event in events if event.get("subtype") == "hook_response"]
        assert {hook["hook_event"] for hook in hooks} >= {"SessionStart", "UserPromptSubmit", "Stop"}, hooks
        assert all(hook["exit_code"] == 0 and not hook["stderr"] for hook in hooks), hooks
        start = next(event for event in events if event.get("subtype") == "init")
        assert [server["status"] for server in start["mcp_servers"]] == ["connected"], start["mcp_servers"]
        tools = [tool for tool in start["tools"] if "memwit" in tool]
        return "".join(hook["stdout"] for hook in hooks), tools, "".join(self.model.requests)


def the_manifests_are_valid(machine):
    for folder in (ROOT, ROOT / "plugin"):
        machine.run(CLAUDE, "plugin", "validate", "--strict", folder)


def it_is_quiet_without_memwit(machine):
    said, tools, _ = machine.session(RULE)
    assert (said, tools) == ("", [])
    assert [path.name for path in machine.project.iterdir()] == [".git"]


def a_rule_reaches_the_next_session(machine):
    (machine.bin / "memwit").symlink_to(MEMWIT)
    machine.run("memwit", "init")
    machine.session(RULE)
    _, tools, sent = machine.session("Say hello.")
    assert "Lyon" in sent
    assert "mcp__plugin_memwit_memwit__recall" in tools, tools


def it_has_the_hooks_that_install_writes(machine):
    def timeouts(path):
        hooks = json.loads(path.read_text())["hooks"]
        return {event: groups[0]["hooks"][0]["timeout"] for event, groups in hooks.items()}

    machine.run("memwit", "install", "claude-code")
    installed = timeouts(machine.project / ".claude/settings.json")
    # An older Claude Code drops all of a plugin's hooks for one event that it does not know.
    del installed["Interrupt"]
    assert timeouts(ROOT / "plugin/hooks/hooks.json") == installed


with tempfile.TemporaryDirectory() as folder, ThreadingHTTPServer(("127.0.0.1", 0), Model) as model:
    threading.Thread(target=model.serve_forever, daemon=True).start()
    machine = Machine(Path(folder), model)
    # Each step starts from the state that the last one left.
    for step in (
        the_manifests_are_valid,
        it_is_quiet_without_memwit,
        a_rule_reaches_the_next_session,
        it_has_the_hooks_that_install_writes,
    ):
        step(machine)
        print("ok:", step.__name__.replace("_", " "), flush=True)
