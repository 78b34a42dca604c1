"""The examples, and the code in the packages' pages."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

SDK = Path(__file__).parents[1]
HOSTS = [("node", "node", "js"), ("python", sys.executable, "py")]


@pytest.mark.parametrize(("host", "interpreter", "extension"), HOSTS)
def test_the_example_knows_in_its_second_run_what_the_first_was_told(host, interpreter, extension, tmp_path):
    def run(line):
        argv = [interpreter, SDK / host / f"examples/agent.{extension}"]
        return subprocess.check_output(argv, input=line, cwd=tmp_path, text=True, timeout=120)

    assert "Lyon" not in run("Remember that orders ship from Lyon.\n")
    assert "Lyon" in run("Where do orders ship from?\n")


@pytest.mark.parametrize(("host", "interpreter", "extension"), HOSTS)
def test_a_page_runs_from_top_to_bottom(host, interpreter, extension, tmp_path):
    page = (SDK.parent / f"docs/{host}.md").read_text()
    blocks = re.findall(r"^```(?:js|python)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert blocks
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/memwit").symlink_to(SDK / "node")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / f"page.{extension}").write_text(code := "\n".join(blocks))
    printed = subprocess.check_output(
        [interpreter, f"page.{extension}"], cwd=tmp_path, text=True, timeout=120
    )
    for promised in re.findall(r"(?://|#) Prints: (.*)", code):
        assert promised in printed.splitlines()


def test_the_host_on_wasmtime_py_remembers(tmp_path):
    subprocess.check_call([os.environ["MEMWIT_BINARY"], "component", wasm := tmp_path / "memwit.wasm"])
    argv = [sys.executable, SDK.parent / "examples/wasmtime-py/host.py", wasm]
    snapshot, action, hit, briefing = subprocess.check_output(argv, text=True, timeout=300).split("\n", 3)
    assert (snapshot.startswith("flushes/"), action, hit) == (True, "compressed", "Orders ship from Lyon")
    assert "Use pnpm, not npm" in briefing
