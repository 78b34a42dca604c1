"""Shows that time and memory grow no faster than the job: each at a large size, and at ten times that."""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from driver import ROOT, Workspace, json_lines
from timing import Call, Clock, peak_bytes

# Fills a workspace for a size, and gives the call to measure.
Job = Callable[[Workspace, int], Call]


def sentence(number: int) -> str:
    return f"Service svc{number} of team t{number % 97} listens on port {number % 60_000}"


def events(count: int) -> bytes:
    kinds = ["user", "assistant", "tool", "decision", "fact"]
    return json_lines({"kind": kinds[n % 5], "text": sentence(n), "id": f"e{n}"} for n in range(count))


def bullets(count: int) -> str:
    return "".join(f"- {sentence(n)}\n" for n in range(count))


def one_event(ws: Workspace, size: int) -> Call:
    text = ("password token: a=b https://x " * size)[:size]
    return Call(ws.command("record", "--session", "s"), json_lines([{"kind": "user", "text": text}]))


def many_events(ws: Workspace, count: int) -> Call:
    return Call(ws.command("record", "--session", "s"), events(count))


def after_events(*args: str) -> Job:
    def job(ws: Workspace, count: int) -> Call:
        ws.run("record", "--session", "s", stdin=events(count))
        return Call(ws.command(*args))

    return job


def many_sessions(ws: Workspace, count: int) -> Call:
    event = {"kind": "decision", "at": "2026-03-14T09:00:00Z"}
    (ws.folder / "sessions").mkdir(exist_ok=True)
    for n in range(count):
        own = ({**event, "text": sentence(5 * n + k)} for k in range(5))
        (ws.folder / f"sessions/s{n}.jsonl").write_bytes(json_lines(own))
    return Call(ws.command("compress"))


def after_memories(*args: str) -> Job:
    def job(ws: Workspace, count: int) -> Call:
        last = ws.run("remember", "--jsonl", stdin=json_lines({"text": sentence(n)} for n in range(count)))
        return Call(ws.command(*(last["id"] if arg == "ID" else arg for arg in args)))

    return job


def with_file(path: str, *args: str) -> Job:
    def job(ws: Workspace, count: int) -> Call:
        (ws.folder / path).parent.mkdir(exist_ok=True)
        (ws.folder / path).write_text(f"## Recent Learnings\n{bullets(count)}", encoding="utf-8")
        return Call(ws.command(*args))

    return job


JOBS: list[tuple[str, int, Job]] = [
    ("`record`, bytes in one event", 100_000, one_event),
    ("`record`, events in one call", 10_000, many_events),
    ("`flush` with no cache, events", 10_000, after_events("flush", "--session", "s")),
    ("`compress`, events", 10_000, after_events("compress")),
    ("`compress`, waiting sessions", 200, many_sessions),
    ("`compress`, lines of `now.md`", 10_000, with_file("sessions/now.md", "compress")),
    ("`compact`, memories", 10_000, after_memories("compact")),
    ("`forget --purge`, memories", 10_000, after_memories("forget", "ID", "--purge")),
    ("`doctor`, memories", 10_000, after_memories("doctor")),
    ("`context`, items in `MEMORY.md`", 2_000, with_file("MEMORY.md", "context")),
    ("`learn`, items in the file", 2_000, with_file("agents/qa_agent.md", "learn", "qa", "New")),
]


def measure(binary: Path, job: Job, size: int, clock: Clock) -> tuple[float, int]:
    """The least of three times, and the peak memory, each on a fresh copy of the workspace."""
    with tempfile.TemporaryDirectory() as temporary:
        ws, original = Workspace(binary, Path(temporary, "workspace")), Path(temporary, "original")
        ws.run("init")
        call = job(ws, size)
        shutil.copytree(ws.folder, original)

        def afresh() -> Call:
            shutil.rmtree(ws.folder)
            shutil.copytree(original, ws.folder)
            return call

        return min(clock.seconds(afresh()) for _ in range(3)), peak_bytes(afresh())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memwit", type=Path, default=ROOT / "target/release/memwit", help="the binary")
    binary = parser.parse_args().memwit.resolve()
    print("| job | size | CPU time | at ten times the size | peak memory | at ten times the size |")
    print("|---|---|---|---|---|---|")
    for name, size, job in JOBS:
        (time, peak), (time10, peak10) = (measure(binary, job, n, Clock(cpu=True)) for n in (size, 10 * size))
        times = f"{time * 1000:.0f} ms | {time10 / time:.1f}x"
        print(f"| {name} | {size:,} | {times} | {peak / 1e6:.0f} MB | {peak10 / 1e6:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
