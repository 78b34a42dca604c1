"""Shows that time and memory grow no faster than the job: each at a large size, and at ten times that."""

import argparse
import re
import shutil
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from driver import ROOT, Workspace, json_lines, read_lines
from timing import Call, Clock, peak_bytes

# Fills a workspace for a size, and gives the call to measure.
Job = Callable[[Workspace, int], Call]
CACHE = ROOT / "target/bench-cache"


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


def many_transcripts(ws: Workspace, count: int) -> Call:
    project = ws.folder.parent.resolve()
    folder = project / "claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project))
    folder.mkdir(parents=True)
    for n in range(count):
        at = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=30 * n)).isoformat()
        common = {"sessionId": f"s{n}", "cwd": str(project), "timestamp": at}
        turns = (
            {**common, "uuid": f"{n}-{k}", "type": role, "message": {"content": sentence(4 * n + k)}}
            for k, role in enumerate(["user", "assistant"] * 2)
        )
        (folder / f"s{n}.jsonl").write_bytes(json_lines(turns))
    settings = [f"HOME={project}/home", f"CLAUDE_CONFIG_DIR={project}/claude", f"MEMWIT_CACHE_DIR={CACHE}"]
    return Call(["env", *settings, *ws.command("backfill")])


def many_purged(ws: Workspace, count: int) -> Call:
    ws.run("remember", "--jsonl", stdin=json_lines({"text": sentence(n)} for n in range(count)))
    lines = read_lines(ws.folder / "log/memories.jsonl")
    return Call(ws.command("forget", "--purge", *(line["id"] for line in lines[::50])))


def long_failure(ws: Workspace, size: int) -> Call:
    steps = "".join(f"make part{n} && echo 'step {n}' | tee -a log; " for n in range(size // 40))
    failure = {
        "hook_event_name": "PostToolUseFailure",
        "session_id": "s",
        "tool_name": "Bash",
        "tool_input": {"command": steps[:size]},
        "error": "Exit code 2\nmake: *** No rule to make target 'part7'",
    }
    return Call(ws.command("hook", "claude-code"), json_lines([failure]))


JOBS: list[tuple[str, int, Job]] = [
    ("`record`, bytes in one event", 100_000, one_event),
    ("`record`, events in one call", 10_000, many_events),
    ("`flush` with no cache, events", 10_000, after_events("flush", "--session", "s")),
    ("`compress`, events", 10_000, after_events("compress")),
    ("`compress`, waiting sessions", 200, many_sessions),
    ("`compress`, lines of `now.md`", 10_000, with_file("sessions/now.md", "compress")),
    ("`compact`, memories", 10_000, after_memories("compact")),
    ("`forget --purge`, memories", 10_000, after_memories("forget", "ID", "--purge")),
    ("`forget --purge` of one in 50, memories", 5_000, many_purged),
    ("`forget --purge` of a session, events", 2_000, after_events("forget", "--session", "s", "--purge")),
    ("`backfill`, transcripts", 500, many_transcripts),
    ("a failure hook, bytes in the command", 100_000, long_failure),
    ("`doctor`, memories", 10_000, after_memories("doctor")),
    ("`context`, items in `MEMORY.md`", 2_000, with_file("MEMORY.md", "context")),
    ("`learn`, items in the file", 2_000, with_file("agents/qa_agent.md", "learn", "qa", "New")),
]


def measure(binary: Path, job: Job, size: int, clock: Clock) -> tuple[float, int]:
    """The least of three times, and the peak memory, each on a fresh copy of the workspace."""
    with tempfile.TemporaryDirectory() as temporary:
        ws, original = Workspace(binary, Path(temporary, ".memwit")), Path(temporary, "original")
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
    parser.add_argument("--only", default="", help="a part of the names of the jobs to run")
    args = parser.parse_args()
    binary = args.memwit.resolve()
    print("| job | size | CPU time | at ten times the size | peak memory | at ten times the size |")
    print("|---|---|---|---|---|---|")
    for name, size, job in (row for row in JOBS if args.only in row[0]):
        (time, peak), (time10, peak10) = (measure(binary, job, n, Clock(cpu=True)) for n in (size, 10 * size))
        times = f"{time * 1000:.0f} ms | {time10 / time:.1f}x"
        print(f"| {name} | {size:,} | {times} | {peak / 1e6:.0f} MB | {peak10 / 1e6:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
