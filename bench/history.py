"""Times memwit on a real project's sessions, and on two years of them, for docs/performance.md.

It needs `node`, `sqlite3`, `git` and a release build of memwit, and exits 1 on a regression. HISTORY
holds gzipped transcripts, an `index.jsonl` of them and `questions.jsonl`.
"""

import argparse
import gzip
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from aging import age
from driver import FTS5_TABLE, ROOT, Json, Workspace, environment, fts5_query, json_lines, read_lines
from table import Bound, Table
from timing import Call, Clock, Series, node, peak_bytes

ROUNDS = 60
COPIES = 18
NODE = "`node -e 0`"
#: How much longer a call may take at two years than at six weeks.
WITH_AGE = Bound(2, 2.5)
#: A start has commits taken in by a process of its own, which should not run beside the next call.
BACKGROUND_SECONDS = 0.1


@dataclass(frozen=True)
class Subject:
    """A workspace at one age, with the calls that are timed on it."""

    name: str
    workspace: Workspace
    history: Path
    now: str

    def call(self, *args: str, stdin: bytes = b"") -> Call:
        argv = self.workspace.command("--now", self.now, *args)
        return Call(argv, stdin, environment(self.workspace.meaning))

    def command(self, *args: str) -> Series:
        return lambda _: self.call(*args)

    def hook(self, event: str, session: str = "", **fields: object) -> Call:
        payload = {
            "hook_event_name": event,
            "session_id": session or f"bench-{time.time_ns()}",
            "cwd": str(self.workspace.folder.parent),
            **fields,
        }
        return self.call("hook", "claude-code", stdin=json_lines([payload]))

    def start(self, _: int) -> Call:
        return self.hook("SessionStart", source="startup")

    def prompt(self, number: int) -> Call:
        """Each is the first of its session, which is when a hook has the most to look for."""
        prompts = [
            it["first_prompt"] for it in read_lines(self.history / "index.jsonl") if it["first_prompt"]
        ]
        return self.hook("UserPromptSubmit", prompt=prompts[number * 7 % len(prompts)])

    def tool(self, number: int) -> Call:
        return self.hook(
            "PostToolUse",
            "bench-tools",
            transcript_path=str(self.workspace.folder.parent / "transcript.jsonl"),
            tool_use_id=str(time.time_ns()),
            tool_name="Bash",
            tool_input={"command": f"go test ./cmd/part{number}/..."},
            tool_response={"stdout": "ok"},
        )

    def before_tool(self, number: int) -> Call:
        command = {"command": f"go test ./cmd/part{number}/..."}
        return self.hook("PreToolUse", "bench-tools", tool_name="Bash", tool_input=command)

    def question(self, number: int) -> str:
        questions = read_lines(self.history / "questions.jsonl")
        return str(questions[number % len(questions)]["question"])

    def recall(self, number: int) -> Call:
        return self.call("recall", self.question(number))

    def sqlite(self, number: int) -> Call:
        database = self.workspace.folder.parent / "events.db"
        return Call(["sqlite3", str(database), fts5_query(self.question(number), "text")])

    def remember(self, _: int) -> Call:
        return self.call("remember", f"The release of build {time.time_ns()} needs a signed tag")

    def forget(self, _: int) -> Call:
        text = f"Checkpoints of session {time.time_ns()} are kept on their own branch"
        return self.call("forget", self.workspace.run("--now", self.now, "remember", text)["id"])

    def forget_overheard(self, _: int) -> Call:
        """A fact that was taken from a session has that session's event and card go with it."""
        text = f"The hooks of build {time.time_ns()} are installed by the setup"
        events = json_lines([{"kind": "fact", "text": text}])
        self.workspace.run("--now", self.now, "record", "--session", "bench-facts", stdin=events)
        facts = self.workspace.run("--now", self.now, "list", "--limit", "500")["items"]
        return self.call("forget", next(fact["id"] for fact in facts if fact["text"] == text))

    def maintain(self) -> None:
        self.workspace.run("--now", self.now, "maintain")
        # A hook exits 0 whatever happens.
        if failures := self.workspace.run("status")["hooks"]["failures"]:
            raise SystemExit(f"a hook failed: {failures[0]}")

    def furnish(self) -> None:
        """Puts a repository, a transcript and the peer's database beside the workspace."""
        project = self.workspace.folder.parent
        longest = max(self.history.glob("*.gz"), key=lambda file: file.stat().st_size)
        (project / "transcript.jsonl").write_bytes(gzip.decompress(longest.read_bytes()))
        git = ["git", "-C", str(project), "-c", "user.name=Dev", "-c", "user.email=dev@example.com"]
        for args in (["init", "-q"], ["add", "transcript.jsonl"], ["commit", "-qm", "Begin"]):
            subprocess.run([*git, *args], check=True)
        with sqlite3.connect(project / "events.db") as database:
            database.execute(FTS5_TABLE)
            for file in self.workspace.folder.glob("sessions/*.jsonl"):
                texts = ([f"{it['text']} {it.get('detail', '')}"] for it in read_lines(file))
                database.executemany("INSERT INTO memories VALUES (?)", texts)
        self.maintain()


def prepare(binary: Path, history: Path, folder: Path) -> tuple[Subject, Subject]:
    sessions: list[Json] = read_lines(history / "index.jsonl")
    began = datetime.fromisoformat(min(it["began"] for it in sessions))
    now = datetime.fromisoformat(max(it["ended"] for it in sessions)) + timedelta(hours=12)
    young = Subject("six weeks", Workspace(binary, folder / "young/.memwit"), history, now.isoformat())
    old = replace(young, name="two years", workspace=Workspace(binary, folder / "old/.memwit"))
    if not folder.exists():
        young.workspace.run("init")
        for session in sessions:
            transcript = gzip.decompress((history / session["file"]).read_bytes())
            young.workspace.run("--now", session["ended"], "replay", "-", stdin=transcript)
        young.maintain()
        age(young.workspace, old.workspace.folder, COPIES, (now - began).days + 1)
        young.furnish()
        old.furnish()
    young.maintain()
    old.maintain()
    return young, old


def calmly(series: Series) -> Series:
    def call(number: int) -> Call:
        time.sleep(BACKGROUND_SECONDS)
        return series(number)

    return call


def measure(young: Subject, old: Subject, table: Table) -> None:
    def compare(name: str, ours: Series, peer: str, theirs: Series, target: Bound | float) -> None:
        table.ratio(name, Clock(cpu=False).in_turns(ROUNDS, ours, theirs), peer, target)

    table.begin_ratios()
    for subject, bound in [(young, Bound(1.2, 2)), (old, Bound(0.33, 0.52))]:
        compare(f"`recall`, {subject.name}", subject.recall, "`sqlite3`", subject.sqlite, bound)
    for args in [["status"], ["list"], ["list", "--kind", "session"]]:
        name = f"`{' '.join(args)}`, {old.name}"
        compare(name, old.command(*args), young.name, young.command(*args), WITH_AGE)
    for subject, start, prompt in [(young, 0.6, 1.25), (old, 0.95, 1.65)]:
        compare(f"start hook, {subject.name}", subject.start, NODE, calmly(node), Bound(0.4, start))
        compare(f"tool hook, {subject.name}", subject.tool, NODE, node, Bound(0.3, 0.36))
        compare(f"hook before a tool, {subject.name}", subject.before_tool, NODE, node, Bound(0.25, 0.3))
        compare(f"prompt hook, {subject.name}", subject.prompt, NODE, node, Bound(0.5, prompt))
    for subject in (young, old):
        subject.maintain()
        compare(f"`forget`, {subject.name}", subject.forget, "`remember`", subject.remember, Bound(5, 8.5))
    compare(f"`forget`, {old.name}", old.forget, young.name, young.forget, WITH_AGE)
    overheard = f"`forget` of a session's fact, {old.name}"
    compare(overheard, old.forget_overheard, young.name, young.forget_overheard, WITH_AGE)


def measure_purge(subject: Subject, table: Table) -> None:
    clock = Clock(cpu=False)
    subject.maintain()
    [usual] = clock.in_turns(5, lambda _: subject.recall(0))
    purge = subject.call("forget", "--purge", subject.forget_overheard(0).argv[-1])
    table.figure(f"a purge, {subject.name}", clock.seconds(purge), "s")
    first = clock.seconds(subject.recall(0)) / usual
    table.figure(f"first `recall` after it against any other, {subject.name}", first, "times", 5)


def measure_once(subject: Subject, table: Table) -> None:
    subject.maintain()
    hooks = [hook(number) for hook in (subject.tool, subject.prompt, subject.start) for number in range(10)]
    table.figure(f"peak memory of a hook, {subject.name}", max(map(peak_bytes, hooks)) / 1e6, "MB", 48)
    copy = replace(subject, workspace=subject.workspace.copy(subject.workspace.folder.with_name("copy")))
    table.figure(
        f"first `recall` after a copy, {subject.name}", Clock(cpu=False).seconds(copy.recall(0)), "s"
    )
    measure_purge(copy, table)
    shutil.rmtree(copy.workspace.folder / "cache")
    table.figure(
        f"first `recall` with no cache, {subject.name}", Clock(cpu=False).seconds(copy.recall(0)), "s"
    )
    shutil.rmtree(copy.workspace.folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path)
    parser.add_argument("--memwit", type=Path, default=ROOT / "target/release/memwit", help="the binary")
    parser.add_argument("--meaning", type=Path, help="the folder of the model of search by meaning")
    parser.add_argument(
        "--keep", type=Path, help="keep the workspaces in this folder, or use those that it has"
    )
    args = parser.parse_args()
    table = Table()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (args.keep or Path(temporary) / "bench").resolve()
        young, old = prepare(args.memwit.resolve(), args.history, folder)
        measure(young, old, table)
        if args.meaning:
            copy = young.workspace.copy(young.workspace.folder.with_name("meaning"))
            meant = replace(young, workspace=replace(copy, meaning=args.meaning))
            meant.workspace.embed()
            times = Clock(cpu=False).in_turns(ROUNDS, meant.prompt, node)
            table.ratio(f"prompt hook with meaning, {young.name}", times, NODE, Bound(1.25, 1.8))
            shutil.rmtree(copy.folder)
        print("\n| | figure | target |\n|---|--:|---|")
        measure_once(young, table)
        measure_once(old, table)
    return int(table.has_regressed)


if __name__ == "__main__":
    sys.exit(main())
