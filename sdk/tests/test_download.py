"""Where the packages send their requests for the model of search by meaning. Every server is on loopback."""

import os
import re
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from memwit import Memwit, MemwitError

COMMAND = Path(__file__).parents[2] / "host/src/meaning/download.rs"
[COMMIT] = re.findall("[0-9a-f]{40}", COMMAND.read_text())
NODE = """
import { Memwit } from "memwit";
await new Memwit(process.argv[1]).installMeaning().catch((error) => console.log(error.message));
"""


def node(root):
    argv = ["node", "--no-warnings", "--input-type=module", "--eval", NODE, root]
    return subprocess.check_output(argv, cwd=Path(__file__).parents[1] / "node", text=True, timeout=120)


def python(root):
    with pytest.raises(MemwitError) as raised:
        Memwit(root).install_meaning()
    return raised.value.message


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a server that sends each request on to the next of `places`, and refuses the others."""
    for name in [it for it in os.environ if it.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MEMWIT_MEANING_DIR", str(tmp_path / "meaning"))
    monkeypatch.setenv("HF_TOKEN", "made-up")
    servers = []

    def start(*places):
        asked = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                onward = places[len(asked) :]
                asked.append((self.path.split("/resolve")[-1], self.headers["Authorization"]))
                self.send_response(302 if onward else 403)
                if onward:
                    self.send_header("Location", onward[0])
                self.end_headers()

            do_CONNECT = do_GET

        servers.append(server := HTTPServer(("127.0.0.1", 0), Handler))
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}", asked

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("install", [node, python])
def test_only_the_hub_gets_the_token_and_the_proxy_variables_hold(install, serve, tmp_path, monkeypatch):
    (network, at_network), (proxy, at_proxy) = serve(), serve()
    hub, at_hub = serve("/moved", network)
    # The Rust host uses no proxy for loopback, so the hub has a name here that only the proxy is told.
    monkeypatch.setenv("HF_ENDPOINT", "http://hub.invalid")
    monkeypatch.setenv("http_proxy", proxy)
    assert "403" in install(tmp_path)
    assert at_proxy and not at_hub

    at_proxy.clear()
    monkeypatch.setenv("HF_ENDPOINT", hub)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert "403" in install(tmp_path)
    paths = [f"/{COMMIT}/vocab.txt", "/moved", "/main/vocab.txt"]
    # The Rust host drops the token at any redirect, and Node only at one that leaves the hub.
    tokens = ["Bearer made-up", "Bearer made-up" if install is node else None, "Bearer made-up"]
    assert at_hub == list(zip(paths, tokens, strict=True))
    assert (at_proxy, at_network) == ([], [("/", None)])

    monkeypatch.setenv("HF_TOKEN", "made\nup")
    assert "HF_TOKEN has a character" in install(tmp_path)
