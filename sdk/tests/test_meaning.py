"""The real model of search by meaning in all three hosts. `.ci/meaning` sets MEMWIT_TEST_MINILM."""

import json
import os
import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from memwit import Memwit

pytestmark = pytest.mark.skipif("MEMWIT_TEST_MINILM" not in os.environ, reason="it needs the model")

ROLLBACK = "To undo a bad release, rerun the deploy workflow with the previous tag"
FACTS = [ROLLBACK, "Prices are whole cents", "The office cat is fed at noon"]
QUERY = "roll back the broken version"
NODE = """
import { Memwit } from "memwit";
const [root, query] = process.argv.slice(1);
const memory = new Memwit(root);
let told = 0;
const { packed } = await memory.installMeaning({ onProgress: () => told++ });
await memory.maintain();
console.log(JSON.stringify([packed && told > 10, await memory.recall(query)]));
"""


class Hub(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return super().translate_path(
            path.removeprefix("/sentence-transformers/all-MiniLM-L6-v2/resolve/main")
        )


@pytest.fixture
def hub(monkeypatch):
    handler = partial(Hub, directory=os.environ["MEMWIT_TEST_MINILM"])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield
        server.shutdown()


def rust(root):
    def run(*args):
        return json.loads(
            subprocess.check_output([os.environ["MEMWIT_BINARY"], "--json", "--dir", root, *args])
        )

    packed = run("meaning", "install")["packed"]
    run("maintain")
    return packed, run("recall", QUERY)


def node(root):
    argv = ["node", "--input-type=module", "--eval", NODE, root, QUERY]
    return json.loads(subprocess.check_output(argv, cwd=Path(__file__).parents[1] / "node"))


def python(root):
    memory, told = Memwit(root), []
    packed = memory.install_meaning(on_progress=lambda done, _total: told.append(done))["packed"]
    memory.maintain()
    return packed and len(told) > 10, memory.recall(QUERY)


@pytest.mark.usefixtures("hub")
def test_each_host_installs_the_same_pack_and_makes_the_same_vectors(tmp_path, monkeypatch):
    seen = []
    for host in (rust, node, python):
        folder = tmp_path / host.__name__
        monkeypatch.setenv("MEMWIT_MEANING_DIR", str(folder / "meaning"))
        Memwit(root := folder / ".memwit").init()
        Memwit(root).remember_many({"text": text} for text in FACTS)
        packed, report = host(root)
        assert packed
        assert [hit["text"] for hit in report["hits"]] == [ROLLBACK]
        (pack,) = (folder / "meaning").glob("*.pack")
        vectors = (root / "cache/meaning/facts-000").read_bytes()
        seen.append((hash(pack.read_bytes()), vectors, report["hits"][0]["score"]))
    assert seen[0] == seen[1] == seen[2]
