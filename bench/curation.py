#!/usr/bin/env python3
"""Scores the facts that a model curates from labelled sessions. docs/briefing.md has the method."""

import argparse
import gzip
import importlib
import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any


def chosen(sessions: list[Any], labels: list[Any], every: int) -> list[Any]:
    """Gives each session with a `must` label, and one in `every` of the other labelled ones."""
    grades = {(label["message"][:3], label["grade"]) for label in labels}
    must = [session for session in sessions if (session["file"][:3], "must") in grades]
    may = [session for session in sessions if (session["file"][:3], "may") in grades and session not in must]
    return [session for session in sessions if session in must or session in may[::every]]


def score(args: argparse.Namespace, history: Path) -> Counter[str]:
    projects, scores = importlib.import_module("project"), importlib.import_module("score_history")
    labels = projects.read_jsonl(history / "lasting.jsonl")
    sessions = chosen(projects.read_jsonl(history / "index.jsonl"), labels, args.every)
    project = projects.Project(args.memwit)
    (project.root / ".memwit/config.toml").write_text("[model]\ntimeout_seconds = 1800\n")
    days: dict[str, Any] = {}
    for session in sessions:
        project.replay(gzip.decompress((history / session["file"]).read_bytes()), session["ended"])
        project.run(
            "curate", "--force", "--model", args.model.format(history=history.name), at=session["ended"]
        )
        days |= {day["date"]: day for day in project.json("status", at=session["ended"])["spend"]["days"]}

    facts = project.json("list", "--limit", "100000")["items"]
    found = [
        [x for x in labels if scores.is_same(fact["quote"] or fact["text"], x["quote"])] for fact in facts
    ]
    for fact, matches in zip(facts, found, strict=True):
        print("right" if matches else "JUNK ", history.name, fact["origin"], fact["text"])
    must = {label["statement"] for label in labels if label["grade"] == "must"}
    covered = {label["statement"] for matches in found for label in matches}
    for statement in must - covered:
        print("MISSED", history.name, statement)
    return Counter(
        sessions=len(sessions),
        kept=len(facts),
        right=sum(map(bool, found)),
        must=len(must),
        must_kept=len(must & covered),
        calls=sum(day["calls"] for day in days.values()),
        tokens=sum(day["tokens"] for day in days.values()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memwit", type=Path)
    parser.add_argument(
        "histories", type=Path, nargs="+", help="folders with an index.jsonl and a lasting.jsonl"
    )
    parser.add_argument("--tools", type=Path, required=True, help="the folder that holds score_history.py")
    parser.add_argument(
        "--model", required=True, help="a model's spec, in which {history} is the folder's name"
    )
    parser.add_argument(
        "--every", type=int, default=3, help="take one in so many sessions with no `must` label"
    )
    args = parser.parse_args()
    sys.path.insert(0, str(args.tools))
    with ThreadPoolExecutor() as pool:
        print(json.dumps(sum(pool.map(lambda history: score(args, history), args.histories), Counter[str]())))


if __name__ == "__main__":
    main()
