"""Drives the real memwit command and its peer, SQLite's FTS5."""

import argparse
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
NO_MEANING = ROOT / "target/no-meaning"
FTS5_TABLE = "CREATE VIRTUAL TABLE memories USING fts5(text, tokenize = 'porter unicode61')"

Json = dict[str, Any]


def add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--memwit", type=Path, default=ROOT / "target/release/memwit", help="the binary")
    parser.add_argument(
        "--locomo", type=Path, help="holds conv-*/; the default is $MEMWIT_SAMPLES/data/locomo"
    )


def inputs(parser: argparse.ArgumentParser, args: argparse.Namespace) -> tuple[Path, list[Path]]:
    """The binary, and a folder of turns.jsonl and questions.jsonl for each LoCoMo conversation."""
    samples = os.environ.get("MEMWIT_SAMPLES")
    locomo = args.locomo or (Path(samples) / "data/locomo" if samples else None)
    conversations = sorted(path.parent for path in locomo.glob("*/turns.jsonl")) if locomo else []
    if not conversations:
        parser.error("no LoCoMo conversations found; give --locomo, or set MEMWIT_SAMPLES")
    if not args.memwit.is_file():
        parser.error(f"{args.memwit} is missing; run `cargo build --release`, or give --memwit")
    return args.memwit.resolve(), conversations


def read_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def json_lines(objects: Iterable[Json]) -> bytes:
    return "".join(json.dumps(each) + "\n" for each in objects).encode()


def environment(meaning: Path | None = None) -> dict[str, str]:
    """The caller's, without the settings that would change what memwit does, or slow `node` down.

    It has no model of search by meaning, unless `meaning` names the folder of one.
    """
    kept = {
        k: v
        for k, v in os.environ.items()
        if not k.startswith(("MEMWIT_", "NODE_")) or k == "MEMWIT_CACHE_DIR"
    }
    return {**kept, "TZ": "UTC", "MEMWIT_MODEL": "none", "MEMWIT_MEANING_DIR": str(meaning or NO_MEANING)}


@dataclass(frozen=True)
class Workspace:
    binary: Path
    folder: Path
    meaning: Path | None = None

    def command(self, *args: str) -> list[str]:
        return [str(self.binary), "--dir", str(self.folder), "--json", *args]

    def run(self, *args: str, stdin: bytes = b"") -> Json:
        done = subprocess.run(
            self.command(*args), input=stdin, capture_output=True, env=environment(self.meaning), check=False
        )
        if done.returncode != 0:
            raise SystemExit(f"memwit {args[0]} failed: {(done.stdout + done.stderr).decode()}")
        # A hook with nothing to tell prints nothing.
        report: Json = json.loads(done.stdout or "{}")
        return report

    def embed(self) -> None:
        """Gives every item its vector, if there is a model."""
        if self.meaning and self.run("maintain").get("meaning", {}).get("waiting") != 0:
            raise SystemExit(f"{self.meaning} holds no model; run `memwit meaning install`")

    def copy(self, folder: Path) -> "Workspace":
        return Workspace(self.binary, shutil.copytree(self.folder, folder), self.meaning)


def _stop_words() -> frozenset[str]:
    """memwit's own list, so that the peer drops the same words."""
    source = (ROOT / "text/src/terms/english.rs").read_text(encoding="utf-8")
    return frozenset(re.findall(r'"(\w+)"', source.split("const COMMON")[1].split("];")[0]))


STOP_WORDS = _stop_words()


def fts5_query(question: str, columns: str) -> str:
    """The top 10 by bm25 for the question's words, without stop words and joined by OR."""
    words = re.findall(r"[^\W_]+", question.lower())
    match = " OR ".join(f'"{word}"' for word in [w for w in words if w not in STOP_WORDS] or words)
    return f"SELECT {columns} FROM memories WHERE memories MATCH '{match}' ORDER BY bm25(memories) LIMIT 10"
