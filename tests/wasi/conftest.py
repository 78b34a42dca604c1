"""The WASI command, in the stock runtimes of Node and of wasmtime. `.ci/wasi` builds it and runs these."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import wasmtime

ROOT = Path(__file__).parents[2]
WASM = os.environ["MEMWIT_WASI"]
IN_WASMTIME = """
import sys, wasmtime
compiled, root, *args = sys.argv[1:]
store = wasmtime.Store()
wasi = wasmtime.WasiConfig()
wasi.argv = ["memwit-wasi", *args]
wasi.inherit_stdin(); wasi.inherit_stdout(); wasi.inherit_stderr()
wasi.preopen_dir(root, root)
store.set_wasi(wasi)
linker = wasmtime.Linker(store.engine)
linker.define_wasi()
instance = linker.instantiate(store, wasmtime.Module.deserialize_file(store.engine, compiled))
try:
    instance.exports(store)["_start"](store)
except wasmtime.ExitTrap as end:
    sys.exit(end.code)
"""


class Command:
    """One workspace, and a way to start the command on it."""

    def __init__(self, launcher, folder):
        self.launcher, self.folder, self.running = launcher, folder, []

    def start(self, *flags):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        self.running.append(subprocess.Popen([*self.launcher, "--dir", str(self.folder), *flags], **pipes))
        return self.running[-1]

    def run(self, lines, *flags):
        process = self.start(*flags)
        text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
        printed, _ = process.communicate(text, timeout=120)
        assert process.returncode == 0
        return [json.loads(line) for line in printed.split("\n")[:-1]]

    def call(self, export, **arguments):
        return self.run([{"call": export, "arguments": arguments}])[0]


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    file = tmp_path_factory.mktemp("wasmtime") / "memwit.cwasm"
    file.write_bytes(wasmtime.Module.from_file(wasmtime.Engine(), WASM).serialize())
    return file


@pytest.fixture(params=["node", "wasmtime"])
def command(request, tmp_path):
    if request.param == "node":
        launcher = ["node", "--no-warnings", str(ROOT / "wasi/run.mjs"), WASM]
    else:
        launcher = [
            sys.executable,
            "-c",
            IN_WASMTIME,
            str(request.getfixturevalue("compiled")),
            str(tmp_path),
        ]
    command = Command(launcher, tmp_path / "memory")
    yield command
    for process in command.running:
        process.kill()
        process.wait()
