"""The cost of a call in each host, on one workspace and one component. docs/hosts.md has the figures.

python sdk/bench.py BINARY      after `sdk/build` with that binary's component
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from shutil import copytree
from statistics import median

from memwit import Memwit

ROUNDS = 200
STARTS = 15
MEMORIES = 1000
SDK = Path(__file__).resolve().parent

# Method, arguments, and the same for the command.
CALLS: list[tuple[str, list[object], list[str]]] = [
    ("record", ["s", {"kind": "tool", "text": "pnpm test"}], ["--session", "s"]),
    ("context", [], []),
    ("recall", ["which port does service 17 use?"], ["which port does service 17 use?"]),
]

NODE = """
import { Memwit } from "memwit";
const [dir, rounds, method, args] = JSON.parse(process.argv[1]);
const [memory, times] = [new Memwit(dir), []];
for (let n = 0; n < rounds; n++) {
  const began = performance.now();
  await memory[method](...args);
  times.push(performance.now() - began);
}
console.log(JSON.stringify(times));
"""


def timed(rounds: int, work: Callable[[], object]) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return (time.perf_counter() - began) * 1000

    return median(once() for _ in range(rounds))


def run(*argv: str | Path, stdin: str = "") -> str:
    return subprocess.check_output(argv, input=stdin, text=True, cwd=SDK / "node")


def node(*job: object) -> list[float]:
    return list(json.loads(run("node", "--input-type=module", "-e", NODE, json.dumps(job))))


def row(name: str, rust: float, *others: float) -> None:
    print(f"| {name} | {rust:.1f} ms |", *(f"{ms:.1f} ms ({ms / rust:.1f}×) |" for ms in others))


def main(binary: Path, folder: Path) -> None:
    seed = Memwit(folder / "seed")
    seed.init()
    seed.remember_many({"text": f"Service {n} listens on port {8000 + n}"} for n in range(MEMORIES))
    seed.maintain()

    def compare(method: str, args: list[object], flags: list[str]) -> None:
        rust, js, py = (str(copytree(folder / "seed", folder / f"{method}-{n}")) for n in range(3))
        stdin = json.dumps(args[1]) if method == "record" else ""
        call = getattr(Memwit(py), method)
        row(
            f"`{method}`",
            timed(ROUNDS, lambda: run(binary, "--dir", rust, "--json", method, *flags, stdin=stdin)),
            median(node(js, ROUNDS, method, args)),
            timed(ROUNDS, lambda: call(*args)),
        )

    print("| call | the command, a process a call | Node | Python |\n|---|---|---|---|")
    for call in CALLS:
        compare(*call)
    root = str(folder / "seed")
    row(
        "a new process, to its first `status`",
        timed(STARTS, lambda: run(binary, "--dir", root, "status")),
        timed(STARTS, lambda: node(root, 1, "status", [])),
        timed(STARTS, lambda: run(sys.executable, "-c", f"import memwit; memwit.Memwit({root!r}).status()")),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
