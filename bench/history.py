"""Times the hooks on a real project's sessions, for docs/performance.md. Exits 1 if a target is missed.

It needs `node` and a release build of memwit. HISTORY holds gzipped transcripts and an `index.jsonl` of them.
"""

import argparse
import gzip
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from driver import ROOT, Json, Workspace, environment, json_lines, read_lines
from table import Table
from timing import Call, Clock, Series, node

ROUNDS = 100


def replay(workspace: Workspace, history: Path, sessions: list[Json]) -> None:
    workspace.run("init")
    for session in sessions:
        transcript = gzip.decompress((history / session["file"]).read_bytes())
        workspace.run("--now", session["ended"], "replay", "-", stdin=transcript)


def hook(workspace: Workspace, now: str, event: str, fields: list[Json]) -> Series:
    """Each call is the first of its session, which is when a hook has the most to look for."""

    def call(number: int) -> Call:
        payload = {
            "hook_event_name": event,
            "session_id": f"bench-{time.time_ns()}",
            "cwd": str(workspace.folder.parent),
            **fields[number * 7 % len(fields)],
        }
        argv = [str(workspace.binary), "--dir", str(workspace.folder), "--now", now, "hook", "claude-code"]
        return Call(argv, json_lines([payload]), environment(workspace.meaning))

    return call


def measure(plain: Workspace, meaning: Path | None, history: Path) -> bool:
    sessions = read_lines(history / "index.jsonl")
    now = (datetime.fromisoformat(max(it["ended"] for it in sessions)) + timedelta(hours=12)).isoformat()
    replay(plain, history, sessions)
    plain.run("--now", now, "maintain")
    prompts = [{"prompt": it["first_prompt"]} for it in sessions if it["first_prompt"]]
    cases = [("prompt hook", plain, 0.5)]
    if meaning:
        copy = plain.copy(plain.folder.with_name("meaning"))
        cases.append(("prompt hook, with meaning", Workspace(copy.binary, copy.folder, meaning), 1.25))
        cases[-1][1].embed()

    table, clock = Table(), Clock(cpu=False)
    table.begin_ratios()
    for name, workspace, target in cases:
        series = hook(workspace, now, "UserPromptSubmit", prompts)
        table.ratio(name, clock.in_turns(ROUNDS, series, node), "`node -e 0`", target)
        # A hook exits 0 whatever happens.
        if failures := workspace.run("status")["hooks"]["failures"]:
            raise SystemExit(f"a hook failed: {failures[0]}")
    return not table.missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path)
    parser.add_argument("--memwit", type=Path, default=ROOT / "target/release/memwit", help="the binary")
    parser.add_argument("--meaning", type=Path, help="the folder of the model of search by meaning")
    parser.add_argument("--keep", type=Path, help="make the workspaces in this new folder, and leave them")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (args.keep or Path(temporary) / "bench").resolve()
        folder.mkdir(parents=True)
        workspace = Workspace(args.memwit.resolve(), folder / ".memwit")
        return 0 if measure(workspace, args.meaning, args.history) else 1


if __name__ == "__main__":
    sys.exit(main())
