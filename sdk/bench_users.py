"""What other users cost, as ratios within one run. docs/hosts.md has the figures.

python sdk/bench_users.py BINARY      with the wheel installed, after `sdk/build` with that binary's component

The two sides of a ratio take turns, so that a busy machine slows both alike.
"""

import asyncio
import json
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from subprocess import PIPE, Popen, check_output

from memwit import AsyncMemwit, Memwit

NODE = Path(__file__).resolve().parent / "node"
CROWD = 2000
CALLS = 100
QUERY = "where is my parcel with order 17?"
BOT_USERS, BOT_AT_ONCE, BOT_TURNS, BOT_RUNS = 200, 20, 3, 3

#: `serve`, below, for Node.
NODE_BOT = """
import { Memwit } from "memwit";
const [places, atOnce, turns] = JSON.parse(process.argv[1]);
const users = places.map((place, n) => new Memwit(place, { user: `user-${n}` }));
await Promise.all(users.slice(0, atOnce).map((memory) => memory.status())); // This starts the workers.
const began = performance.now();
for (let n = 0; n < turns; n++) {
  const waiting = users.values();
  const seat = async () => {
    for (const memory of waiting) {
      const asked = `Where is order ${n}?`;
      await memory.context({ session: "chat", query: asked });
      const reply = `Order ${n} left the depot today.`;
      await memory.record("chat", [{ kind: "user", text: asked }, { kind: "assistant", text: reply }]);
      await memory.shouldFlush("chat");
    }
  };
  await Promise.all(Array.from({ length: atOnce }, seat));
}
console.log(String((users.length * turns * 1000) / (performance.now() - began)));
"""

#: Makes one call, given the method's name.
Call = Callable[[str], object]
Host = Callable[[Path], AbstractContextManager[Call]]


def populate(root: Path, users: int) -> Path:
    """Makes a workspace in which `user-0` has the same memory however many others there are."""
    memory = Memwit(root)
    memory.init()
    memory.remember_many({"text": f"Depot {n} ships parcels until {n % 12 + 8}:00"} for n in range(100))
    memory.maintain()
    for n in range(users):
        user = memory.with_options(user=f"user-{n}")
        user.record("chat", [{"kind": "user", "text": QUERY}, {"kind": "fact", "text": f"Lives in flat {n}"}])
    first = memory.with_options(user="user-0")
    first.remember_many({"text": f"Order {n} went out as parcel {9000 + n}"} for n in range(50))
    first.maintain()
    return root


@contextmanager
def command(binary: Path, root: Path) -> Iterator[Call]:
    argv = [str(binary), "--json", "--dir", str(root), "--user", "user-0"]
    arguments = {"recall": [QUERY], "context": ["--query", QUERY]}
    yield lambda method: check_output([*argv, method, *arguments[method]])


@contextmanager
def node(root: Path) -> Iterator[Call]:
    argv = ["node", str(NODE / "test/serve.js"), str(root), json.dumps({"user": "user-0"})]
    with Popen(argv, stdin=PIPE, stdout=PIPE, text=True) as process:

        def call(method: str) -> object:
            assert process.stdin and process.stdout
            argument = QUERY if method == "recall" else {"query": QUERY}
            print(json.dumps([method, argument]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield call


@contextmanager
def python(root: Path) -> Iterator[Call]:
    memory = Memwit(root, user="user-0")
    yield lambda method: getattr(memory, method)(query=QUERY)


def milliseconds(call: Call, method: str) -> float:
    began = time.perf_counter()
    call(method)
    return (time.perf_counter() - began) * 1000


def in_turns(rounds: int, one: Callable[[], float], other: Callable[[], float]) -> tuple[float, float]:
    """Returns the median of each side. They also take turns at going first."""
    figures: tuple[list[float], list[float]] = [], []
    for n in range(rounds):
        for side in (n % 2, 1 - n % 2):
            figures[side].append((one, other)[side]())
    return median(figures[0]), median(figures[1])


def calls_in_a_crowd(binary: Path, folder: Path) -> None:
    alone, crowded = populate(folder / "alone", 1), populate(folder / "crowded", CROWD)
    print(f"| host | call | 1 user | {CROWD:,} users | ratio |\n|---|---|---|---|---|")
    hosts: dict[str, Host] = {"the command": partial(command, binary), "Node": node, "Python": python}
    for name, host in hosts.items():
        with host(alone) as one, host(crowded) as many:
            for method, label in {"recall": "recall", "context": "context --query"}.items():
                few, all_ = in_turns(CALLS, *(partial(milliseconds, call, method) for call in (one, many)))
                print(f"| {name} | `{label}` | {few:.1f} ms | {all_:.1f} ms | {all_ / few:.2f} |", flush=True)


async def serve(users: list[AsyncMemwit]) -> float:
    """Returns the turns a second of a bot that talks with every user, some at a time."""
    seats = asyncio.Semaphore(BOT_AT_ONCE)

    async def turn(memory: AsyncMemwit, n: int) -> None:
        async with seats:
            asked = f"Where is order {n}?"
            await memory.context(session="chat", query=asked)
            reply = f"Order {n} left the depot today."
            await memory.record(
                "chat", [{"kind": "user", "text": asked}, {"kind": "assistant", "text": reply}]
            )
            await memory.should_flush("chat")

    began = time.perf_counter()
    for n in range(BOT_TURNS):
        await asyncio.gather(*(turn(memory, n) for memory in users))
    return len(users) * BOT_TURNS / (time.perf_counter() - began)


def python_bot(places: list[str]) -> float:
    return asyncio.run(serve([AsyncMemwit(place, user=f"user-{n}") for n, place in enumerate(places)]))


def node_bot(places: list[str]) -> float:
    job = json.dumps([places, BOT_AT_ONCE, BOT_TURNS])
    return float(check_output(["node", "--input-type=module", "--eval", NODE_BOT, job], cwd=NODE))


def bot_rate(bot: Callable[[list[str]], float], folder: Path, together: bool) -> float:
    root = tempfile.mkdtemp(dir=folder)
    places = [f"{root}/{'all' if together else n}" for n in range(BOT_USERS)]
    for place in set(places):
        Memwit(place).init()
    for n, place in enumerate(places):
        Memwit(place, user=f"user-{n}").remember(f"Orders go to flat {n}")
    return bot(places)


def bots(folder: Path) -> None:
    print("| host | a workspace each | one workspace | ratio |\n|---|---|---|---|")
    for name, bot in {"Node": node_bot, "Python": python_bot}.items():
        each, one = in_turns(BOT_RUNS, *(partial(bot_rate, bot, folder, it) for it in (False, True)))
        print(f"| {name} | {each:.1f} turns/s | {one:.1f} turns/s | {one / each:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        calls_in_a_crowd(Path(sys.argv[1]).resolve(), Path(temporary))
        print()
        bots(Path(temporary))
