"""Measures how often `memwit recall` finds the right memory, beside SQLite's FTS5.

Exits 1 if a figure is below its target. docs/recall.md describes the data and the measures.
"""

import argparse
import sqlite3
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from driver import FTS5_TABLE, ROOT, Json, Workspace, add_inputs, fts5_query, inputs, json_lines, read_lines


@dataclass(frozen=True)
class Answer:
    """The refs of the top 10 from each engine."""

    question: Json
    ours: list[str]
    peers: list[str]


def ask(binary: Path, meaning: Path | None, items: list[Json], questions: list[Json]) -> list[Answer]:
    """Items with a session are recorded as events, and the rest are remembered."""
    with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(":memory:")) as peer:
        workspace = Workspace(binary, Path(folder) / ".memwit", meaning)
        workspace.run("init")
        for session in dict.fromkeys(item.get("session") for item in items):
            own = (
                {k: v for k, v in i.items() if k != "session"} for i in items if i.get("session") == session
            )
            workspace.run(
                *(["record", "--session", session] if session else ["remember", "--jsonl"]),
                stdin=json_lines(own),
            )
        workspace.embed()
        peer.execute(FTS5_TABLE)
        texts = [(place, f"{item['text']} {item.get('detail', '')}") for place, item in enumerate(items)]
        peer.executemany("INSERT INTO memories (rowid, text) VALUES (?, ?)", texts)
        with ThreadPoolExecutor(2) as pool:
            reports = list(
                pool.map(lambda question: workspace.run("recall", question["question"]), questions)
            )
        sessions = {item["ref"]: item.get("session") for item in items}

        def refs(question: Json, hits: list[Json]) -> list[str]:
            """A path is answered with a session's card first. That of the right session takes no place."""
            right = {sessions.get(ref) for ref in question["evidence"] if question.get("exact")}
            return [hit["ref"] for hit in hits if not (hit["kind"] == "session" and hit["id"] in right)]

        return [
            Answer(
                question,
                refs(question, report["hits"]),
                [items[place]["ref"] for (place,) in peer.execute(fts5_query(question["question"], "rowid"))],
            )
            for question, report in zip(questions, reports, strict=True)
        ]


def conversation(binary: Path, meaning: Path | None, folder: Path) -> list[Answer]:
    events = [
        {
            "session": turn["ref"].split(":")[0],
            "kind": "user",
            "text": f"{turn['speaker']}: {turn['text']}",
            "agent": turn["speaker"],
            "at": turn["at"],
            "ref": turn["ref"],
        }
        for turn in read_lines(folder / "turns.jsonl")
    ]
    return ask(binary, meaning, events, read_lines(folder / "questions.jsonl"))


def row(name: str, answers: list[Answer], top: int, target: float | None = None) -> bool:
    """Prints the mean share of the evidence in the `top` hits, and says whether it meets the target."""

    def share(answer: Answer, refs: list[str]) -> float:
        evidence = set(answer.question["evidence"])
        return len(evidence & set(refs[:top])) / len(evidence)

    ours, peers = mean(share(a, a.ours) for a in answers), mean(share(a, a.peers) for a in answers)
    is_met = target is None or ours >= target
    goal = "" if target is None else f"{target:.2f}{'' if is_met else ' MISSED'}"
    print(f"| {name} | {len(answers)} | {top} | {ours:.3f} | {peers:.3f} | {goal} |", flush=True)
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_inputs(parser)
    parser.add_argument("--meaning", type=Path, help="also search by meaning, with the model in this folder")
    args = parser.parse_args()
    binary, conversations = inputs(parser, args)

    print("| data | queries | top | memwit | FTS5 | target |\n|---|--:|--:|--:|--:|--:|")
    coding = ask(
        binary,
        args.meaning,
        *(read_lines(ROOT / f"bench/coding/{name}.jsonl") for name in ("items", "questions")),
    )
    exact, asked = ([a for a in coding if a.question["exact"] is wanted] for wanted in (True, False))
    met = [row("coding, exact names and messages", exact, 1, 1.0), row("coding, questions", asked, 3, 0.75)]
    met.append(row("coding, questions", asked, 10, 0.85))
    answers: list[Answer] = []
    for folder in conversations:
        own = conversation(binary, args.meaning, folder)
        row(f"LoCoMo {folder.name}", own, 10)
        answers += own
    met.append(row("LoCoMo, all", answers, 10, 0.81 if args.meaning else 0.78))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
