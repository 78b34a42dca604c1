"""Makes years of a workspace out of weeks: earlier copies of its sessions, with other dates and words."""

import hashlib
import json
import re
import shutil
from datetime import date, timedelta
from functools import cache
from pathlib import Path

from driver import Json, Workspace, json_lines

DATE = re.compile(r"(?<![0-9])(20[0-9]{2})(-?)([01][0-9])\2([0-3][0-9])(?![0-9])")
UUID = re.compile(r"[0-9a-f]{8}(?=(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
WORD = re.compile(r"[a-z]{6,}")
#: One in so many of the longer words is a new one in each copy, so that the vocabulary grows.
NEW_WORDS = 5
COPIED = ["sessions/*.jsonl", "sessions/*.md", "sessions/*.log", "flushes/*.md"]
FLUSH_STATE = ["state/flush/*.json", "sessions/progress/flush/*.json"]
BACKLOG = ["state/compress.json", "sessions/progress/compress.json"]


class Copy:
    def __init__(self, number: int, days: int) -> None:
        self.number = number
        self.shift = timedelta(days=number * days)
        self.word = cache(self._word)

    def _digest(self, text: str) -> bytes:
        return hashlib.sha256(f"{self.number} {text}".encode()).digest()

    def _word(self, word: str) -> str:
        first, *rest = self._digest(word)
        return word if first % NEW_WORDS else "".join(chr(ord("a") + byte % 26) for byte in rest[:2]) + word

    def _date(self, found: re.Match[str]) -> str:
        year, dash, month, day = found.groups()
        try:
            return (date(int(year), int(month), int(day)) - self.shift).strftime(f"%Y{dash}%m{dash}%d")
        except ValueError:
            return found[0]

    def renamed(self, text: str) -> str:
        """Returns it with this copy's dates and sessions."""
        return UUID.sub(lambda found: self._digest(found[0]).hex()[:8], DATE.sub(self._date, text))

    def reworded(self, text: str) -> str:
        return WORD.sub(lambda found: self.word(found[0]), text)

    def event(self, line: str) -> str:
        event = json.loads(line)
        event |= {key: self.reworded(event[key]) for key in ("text", "detail") if key in event}
        return json.dumps(event, ensure_ascii=False, separators=(",", ":"))

    def content(self, file: Path) -> str:
        lines = self.renamed(file.read_text(encoding="utf-8")).split("\n")
        if file.suffix == ".jsonl":
            lines = [line and self.event(line) for line in lines]
        elif file.suffix == ".md":
            lines = [self.reworded(line) if line.startswith("- ") else line for line in lines]
        return "\n".join(lines)


def age(young: Workspace, folder: Path, copies: int, days: int) -> Workspace:
    """Returns a workspace with `copies` times the sessions of `young`, each copy `days` before the next."""
    old = young.copy(folder)
    shutil.rmtree(folder / "cache")
    backlog: Json = json.loads((young.folder / BACKLOG[0]).read_text())
    summarised = json.dumps(backlog["sessions"])
    facts = [fact["text"] for fact in young.run("list", "--limit", "500")["items"]]
    for copy in (Copy(number, days) for number in range(1, copies)):
        for file in (file for pattern in COPIED + FLUSH_STATE for file in young.folder.glob(pattern)):
            path = copy.renamed(str(file.relative_to(young.folder)))
            (folder / path).write_text(copy.content(file), encoding="utf-8")
        for stem, reached in json.loads(copy.renamed(summarised)).items():
            backlog["sessions"][stem] = reached | {
                "bytes": (folder / f"sessions/{stem}.jsonl").stat().st_size
            }
        texts = ({"text": f"{copy.reworded(fact)} (part {copy.number})"} for fact in facts)
        old.run("remember", "--jsonl", stdin=json_lines(texts))
    for path in BACKLOG:
        (folder / path).write_text(json.dumps(backlog))
    return old
