"""Prints the tables of docs/performance.md. Exits 1 on a regression.

It needs `node`, `sqlite3`, a release build of memwit, and LoCoMo for its texts and questions.
"""

import argparse
import csv
import gzip
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from driver import (
    FTS5_TABLE,
    Json,
    Workspace,
    add_inputs,
    environment,
    fts5_query,
    inputs,
    json_lines,
    read_lines,
)
from table import Bound, Table
from timing import Call, Clock, Series, node, peak_bytes

LARGE, MEDIUM, SMALL = 100_000, 10_000, 1_000
SESSION_EVENTS = 200
ROUNDS, BUILDS, QUESTIONS = 40, 5, 100
MEMORY_TARGET_MB = 64
QUICK = Bound(0.25, 0.32)


def make_texts(turns: list[Json]) -> list[str]:
    """Different texts of a turn's length: each is the start of one turn and the end of another."""
    chance, texts = random.Random(7), dict[str, None]()
    while len(texts) < LARGE:
        first, second = chance.sample(turns, 2)
        start, end = first["text"].split(), second["text"].split()
        texts[" ".join([f"{first['speaker']}:", *start[: len(start) // 2], *end[len(end) // 2 :]])] = None
    return list(texts)


def fill(binary: Path, folder: Path, texts: list[str], as_events: bool) -> Workspace:
    workspace = Workspace(binary, folder)
    workspace.run("init")
    start = datetime(2023, 1, 1, tzinfo=UTC)
    items = [
        {"text": text, "at": (start + timedelta(minutes=5 * n)).isoformat()} for n, text in enumerate(texts)
    ]
    if not as_events:
        workspace.run("remember", "--jsonl", stdin=json_lines(items))
        workspace.run("compact")
        return workspace
    for first in range(0, len(items), SESSION_EVENTS):
        own = items[first : first + SESSION_EVENTS]
        events = ({"kind": "user", "agent": item["text"].split(":")[0], **item} for item in own)
        workspace.run("record", "--session", f"s{first}", stdin=json_lines(events))
    return workspace


def record(workspace: Workspace) -> Series:
    def event(number: int) -> bytes:
        return json_lines([{"kind": "tool", "text": f"cargo test {number}", "id": str(time.time_ns())}])

    return lambda number: Call(workspace.command("record", "--session", "live"), event(number))


def remember(workspace: Workspace) -> Series:
    return lambda _: Call(workspace.command("remember", f"The build number is {time.time_ns()}"))


def learn(workspace: Workspace) -> Series:
    return lambda _: Call(workspace.command("learn", "qa", f"Check build {time.time_ns()} twice"))


def context(workspace: Workspace) -> Series:
    return lambda _: Call(workspace.command("context"))


def index_build(workspace: Workspace) -> Series:
    def call(_: int) -> Call:
        shutil.rmtree(workspace.folder / "cache", ignore_errors=True)
        return Call(workspace.command("recall", "painting"))

    return call


def tool_hook(workspace: Workspace) -> Series:
    """Claude Code's PostToolUse, with a transcript that starts at 20 MB and grows by each call."""
    transcript = workspace.folder.with_suffix(".jsonl")
    usage = {"input_tokens": 900, "output_tokens": 50}
    said = {"type": "assistant", "message": {"role": "assistant", "usage": usage, "content": []}}
    transcript.write_bytes(json_lines([{**said, "padding": "x" * 2000}]) * 10_000)

    def call(number: int) -> Call:
        with transcript.open("ab") as file:
            file.write(json_lines([said]))
        payload = {
            "hook_event_name": "PostToolUse",
            "session_id": "hooked",
            "cwd": str(workspace.folder.parent),
            "transcript_path": str(transcript),
            "tool_name": "Bash",
            "tool_use_id": f"toolu_{time.time_ns()}",
            "tool_input": {"command": f"cargo test case_{number}"},
            "tool_response": {"stdout": "ok", "stderr": ""},
        }
        argv = [str(workspace.binary), "--dir", str(workspace.folder), "hook", "claude-code"]
        return Call(argv, json_lines([payload]))

    return call


def embedded_call(workspace: Workspace, tool: str, arguments: list[Json]) -> float:
    """The median round trip to one running `memwit mcp`, which embeds the library."""
    argv = [str(workspace.binary), "--dir", str(workspace.folder), "mcp"]
    with subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0, env=environment()
    ) as server:
        assert server.stdin and server.stdout
        send, replies = server.stdin.write, open(server.stdout.fileno(), "rb", closefd=False)  # noqa: SIM115

        def ask(method: str, params: Json) -> float:
            line, began = (
                json_lines([{"jsonrpc": "2.0", "id": time.time_ns(), "method": method, "params": params}]),
                time.perf_counter(),
            )
            send(line)
            reply, seconds = replies.readline(), time.perf_counter() - began
            if json.loads(reply).get("result", {"isError": True}).get("isError"):
                raise SystemExit(f"{tool} failed: {reply.decode()}")
            return seconds

        ask(
            "initialize",
            {
                "protocolVersion": "2025-06-18",
                "capabilities": {},
                "clientInfo": {"name": "bench", "version": "1"},
            },
        )
        send(json_lines([{"jsonrpc": "2.0", "method": "notifications/initialized"}]))
        return median(ask("tools/call", {"name": tool, "arguments": each}) for each in arguments)


def measure(binary: Path, folder: Path, conversations: list[Path], clock: Clock) -> bool:
    texts = make_texts([turn for each in conversations for turn in read_lines(each / "turns.jsonl")])
    asked = [q["question"] for each in conversations for q in read_lines(each / "questions.jsonl")]
    questions = random.Random(7).choices(asked, k=QUESTIONS + 2)
    source, database = folder / "texts.csv", folder / "peer.db"
    with source.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([text] for text in texts)

    def fts5_build(_: int) -> Call:
        database.unlink(missing_ok=True)
        return Call(["sqlite3", str(database), FTS5_TABLE, f'.import --csv "{source}" memories'])

    def fts5(number: int) -> Call:
        return Call(["sqlite3", str(database), fts5_query(questions[number], "text")])

    def recall(workspace: Workspace) -> Series:
        return lambda number: Call(workspace.command("recall", questions[number]))

    targets = [(context, Bound(0.5, 0.8)), (record, QUICK), (remember, None), (learn, None)]
    table, peaks = Table(), dict[str, int]()
    table.begin_ratios()
    for shape in ("sessions", "log"):
        large, medium, small = (
            fill(binary, folder / f"{shape}-{size}", texts[:size], shape == "sessions")
            for size in (LARGE, MEDIUM, SMALL)
        )
        ours, own, peers = clock.in_turns(
            BUILDS, index_build(large), index_build(medium), fts5_build, warm_up=0
        )
        table.ratio(f"index build, {shape}", [ours, peers], "FTS5", Bound(3, 4.5))
        table.ratio(f"index build, {shape}", [ours, own], "itself at 10,000", Bound(12, 15))
        table.ratio(f"`recall`, {shape}", clock.in_turns(QUESTIONS, recall(large), fts5), "`sqlite3`", 1)
        for command, target in targets:
            ours, own, peers = clock.in_turns(ROUNDS, command(large), command(small), node)
            if target:
                table.ratio(f"`{command.__name__}`, {shape}", [ours, peers], "`node -e 0`", target)
            growth = Bound(1.5, 2.9 if command is context else None)
            table.ratio(f"`{command.__name__}`, {shape}", [ours, own], "itself at 1,000", growth)
        hook = tool_hook(large)
        table.ratio(f"tool-use hook, {shape}", clock.in_turns(ROUNDS, hook, node), "`node -e 0`", QUICK)
        # A hook exits 0 whatever happens.
        if not large.run("recall", "cargo test case_3", "--session", "hooked")["hits"]:
            raise SystemExit("the hook recorded nothing; see `memwit doctor`")
        others = [context(large), record(large), remember(large), learn(large), hook]
        for name, calls in [
            ("index build", [index_build(large)]),
            ("`recall`", [recall(large)]),
            ("the other commands", others),
        ]:
            peaks[name] = max(
                peaks.get(name, 0), *(peak_bytes(series(n)) for series in calls for n in (0, 1))
            )

    print("\n| | figure | target |\n|---|--:|---|")
    for name, peak in peaks.items():
        table.figure(f"peak memory, {name}", peak / 1e6, "MB", MEMORY_TARGET_MB)
    embedded: list[tuple[str, Workspace, int, list[Json]]] = [
        ("remember", small, SMALL, [{"text": f"Embedded call {number}"} for number in range(QUESTIONS)]),
        ("context", large, LARGE, [{}] * QUESTIONS),
        ("recall", large, LARGE, [{"query": question} for question in questions]),
    ]
    for tool, workspace, size, arguments in embedded:
        table.figure(
            f"one `{tool}` in a running program, {size:,} memories",
            embedded_call(workspace, tool, arguments) * 1000,
            "ms",
        )
    first_run = Call(
        small.command("status"), env={**environment(), "MEMWIT_CACHE_DIR": str(folder / "compiled")}
    )
    table.figure("first run, with an empty cache", clock.seconds(first_run), "s")
    index = sum(path.stat().st_size for path in (large.folder / "cache/search").iterdir())
    table.figure(
        f"size of the index of {sum(len(text.encode()) for text in texts) / 1e6:.3g} MB of text",
        index / 1e6,
        "MB",
    )
    small.run("component", str(folder / "memwit.wasm"))
    packed = gzip.compress((folder / "memwit.wasm").read_bytes())
    table.figure("size of the `.wasm`, gzipped", len(packed) / 1e6, "MB", Bound(1.5, 2.4))
    return not table.has_regressed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_inputs(parser)
    parser.add_argument(
        "--cpu", action="store_true", help="CPU time instead of wall time, for a busy machine"
    )
    parser.add_argument("--keep", type=Path, help="make the workspaces in this new folder, and leave them")
    args = parser.parse_args()
    binary, conversations = inputs(parser, args)
    with tempfile.TemporaryDirectory() as temporary:
        folder = (args.keep or Path(temporary) / "bench").resolve()
        folder.mkdir(parents=True)
        return 0 if measure(binary, folder, conversations, Clock(args.cpu)) else 1


if __name__ == "__main__":
    sys.exit(main())
