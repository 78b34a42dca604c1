"""Measures search by meaning against words alone, and what a prompt's hook injects with each.

The data is a folder with items.jsonl and questions.jsonl; docs/recall.md describes both and the measures.
It needs an installed model, and exits 1 if a figure is below its target.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import mean

from driver import ROOT, Json, Workspace, json_lines, read_lines

TARGETS = {
    "paraphrase at 3": 0.33,
    "paraphrase at 10": 0.55,
    "overlap at 3": 0.89,
    "answers injected": 0.47,
    "silent with no answer": 0.9,
}


def injected(workspace: Workspace, session: str, prompt: str) -> str:
    """What the hook hands the agent at a new session's first prompt."""
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": prompt}
    with tempfile.TemporaryDirectory() as folder:
        # The hook records the prompt, which the next one must not find.
        output = workspace.copy(Path(folder) / ".memwit").run(
            "hook", "claude-code", stdin=json.dumps(payload).encode()
        )
    return str(output.get("hookSpecificOutput", {}).get("additionalContext", ""))


def measure(binary: Path, meaning: Path | None, items: list[Json], questions: list[Json]) -> dict[str, float]:
    texts = {item["id"]: item["text"] for item in items}
    figures: dict[str, list[float]] = {name: [] for name in TARGETS}
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(binary, Path(folder) / ".memwit", meaning)
        workspace.run("init")
        workspace.run(
            "remember", "--jsonl", stdin=json_lines({"text": v, "ref": k} for k, v in texts.items())
        )
        workspace.embed()
        for number, question in enumerate(questions):
            evidence = set(question["evidence"])
            told = injected(workspace, f"s{number}", question["question"])
            if not evidence:
                figures["silent with no answer"].append(not told)
                continue
            figures["answers injected"].append(any(texts[ref] in told for ref in evidence))
            refs = [hit["ref"] for hit in workspace.run("recall", question["question"])["hits"]]
            for top in (3, 10):
                share = len(evidence & set(refs[:top])) / len(evidence)
                figures.get(f"{question['kind']} at {top}", []).append(share)
    return {name: mean(values) for name, values in figures.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds items.jsonl and questions.jsonl")
    parser.add_argument("--memwit", type=Path, default=ROOT / "target/release/memwit", help="the binary")
    parser.add_argument("--meaning", type=Path, required=True, help="the folder of the installed model")
    args = parser.parse_args()
    data = [read_lines(args.data / f"{name}.jsonl") for name in ("items", "questions")]
    words, both = (measure(args.memwit.resolve(), meaning, *data) for meaning in (None, args.meaning))

    print("| measure | words alone | with meaning | target |\n|---|--:|--:|--:|")
    for name, target in TARGETS.items():
        missed = " MISSED" if both[name] < target else ""
        print(f"| {name} | {words[name]:.2f} | {both[name]:.2f} | {target:.2f}{missed} |")
    return 0 if all(both[name] >= target for name, target in TARGETS.items()) else 1


if __name__ == "__main__":
    sys.exit(main())
