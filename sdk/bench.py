"""The cost of a call, a bot's turn and a cold start in each host. docs/hosts.md has the figures.

python sdk/bench.py BINARY      with the wheel installed, after `sdk/build` with that binary's component
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from shutil import copytree
from statistics import median

from memwit import Memwit

ROUNDS = 200
STARTS = 15
MEMORIES = 1000
USERS, TURNS, RUNS = 20, 10, 5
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

#: `python_turns`, below, for Node.
NODE_TURNS = """
import { Memwit } from "memwit";
const [dir, users, turns] = JSON.parse(process.argv[1]);
async function talk(user) {
  const memory = new Memwit(dir, { user });
  for (let n = 0; n < turns; n++) {
    const asked = `Which port does service ${n} use?`;
    await memory.context({ session: "chat", query: asked });
    await memory.record("chat", [{ kind: "user", text: asked }, { kind: "assistant", text: `Port ${n}.` }]);
    await memory.shouldFlush("chat");
  }
}
for (let n = 0; n < 5; n++) await talk(`warm-${n}`);
const began = performance.now();
for (let n = 0; n < users; n++) await talk(`user-${n}`);
console.log(String((users * turns * 1000) / (performance.now() - began)));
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


def calls(binary: Path, folder: Path) -> None:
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


def python_turns(root: Path, threads: int) -> float:
    """Returns the turns a second of a bot in which each thread talks with one user at a time."""

    def talk(user: str) -> None:
        memory = Memwit(root, user=user)
        for n in range(TURNS):
            asked = f"Which port does service {n} use?"
            memory.context(session="chat", query=asked)
            memory.record(
                "chat", [{"kind": "user", "text": asked}, {"kind": "assistant", "text": f"Port {n}."}]
            )
            memory.should_flush("chat")

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(talk, [f"warm-{n}" for n in range(5)]))
        began = time.perf_counter()
        list(pool.map(talk, [f"user-{n}" for n in range(USERS)]))
        return USERS * TURNS / (time.perf_counter() - began)


def node_turns(root: Path) -> float:
    return float(run("node", "--input-type=module", "-e", NODE_TURNS, json.dumps([str(root), USERS, TURNS])))


def turns(folder: Path) -> None:
    """The bots take turns, so that a busy machine slows all alike."""
    bots: dict[str, Callable[[Path], float]] = {
        "Node, one call at a time": node_turns,
        "Python, one thread": lambda root: python_turns(root, 1),
        "Python, two threads": lambda root: python_turns(root, 2),
    }
    rates: dict[str, list[float]] = {name: [] for name in bots}
    for n in range(RUNS):
        for name, bot in bots.items():
            rates[name].append(bot(Path(copytree(folder / "seed", folder / f"{name} {n}"))))
    in_node, one, two = map(median, rates.values())
    print("| a bot | turns a second | ratio | target |\n|---|--:|---|---|")
    ratios = ["| ", f"{one / in_node:.2f} × Node | 1", f"{two / one:.2f} × one thread | 1.6"]
    for name, rate, ratio in zip(bots, (in_node, one, two), ratios, strict=True):
        print(f"| {name} | {rate:.0f} | {ratio} |")


def cold_starts(binary: Path, folder: Path) -> None:
    """Times a new process to its first `status`, when no earlier one has left compiled code."""
    root = str(folder / "seed")
    programs = {
        "the command": [str(binary), "--dir", root, "status"],
        "Python": [sys.executable, "-c", f"import memwit; memwit.Memwit({root!r}).status()"],
    }

    def start(argv: list[str], is_writable: bool) -> float:
        def once() -> None:
            home = tempfile.mkdtemp(dir=folder) if is_writable else os.devnull
            subprocess.run(argv, env={"HOME": home, "TMPDIR": home}, stdout=subprocess.DEVNULL, check=True)

        return timed(STARTS, once)

    print("| a cold start | nothing writable | an empty home | target |\n|---|--:|--:|--:|")
    for name, argv in programs.items():
        print(f"| {name} | {start(argv, False):.0f} ms | {start(argv, True):.0f} ms | 500 ms |")


def main(binary: Path, folder: Path) -> None:
    seed = Memwit(folder / "seed")
    seed.init()
    seed.remember_many({"text": f"Service {n} listens on port {8000 + n}"} for n in range(MEMORIES))
    seed.maintain()
    calls(binary, folder)
    print()
    turns(folder)
    print()
    cold_starts(binary, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
