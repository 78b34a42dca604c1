"""Runs tests/conformance/, whose README describes the format, through the package's own methods."""

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from keyword import iskeyword
from pathlib import Path
from typing import get_type_hints

import pytest
from typeguard import CollectionCheckStrategy, check_type

from memwit import Commit, Memwit, MemwitError, ModelError, ModelReply, Options, reports
from memwit.stores import Condition, MemoryStore, StoreError

SUITE = Path(__file__).parents[3] / "tests/conformance"


def load(path):
    return json.loads((SUITE / path).read_bytes())


def snake_case(fields):
    return {key.replace("-", "_"): value for key, value in fields.items()}


def parsed(value):
    return json.loads(value) if isinstance(value, str) else value


def content(value):
    match value:
        case {"hex": digits}:
            return bytes.fromhex(digits)
        case {"repeat": times, "text": text}:
            return "".join(text.replace("{n}", str(n + 1)) for n in range(times)).encode()
        case {"parts": parts}:
            return b"".join(map(content, parts))
    return value.encode()


def digest(data):
    return {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}


def shown(data):
    if len(data) > 8192:
        return digest(data)
    with suppress(UnicodeDecodeError):
        return re.findall(r"[^\n]*\n|[^\n]+", data.decode())
    return {"hex": data.hex()}


def workspace(store):
    with store.begin() as files:
        return {
            entry.path: shown(files.read(entry.path, 0, entry.size).content)
            for entry in files.list("", True)
            if not re.sub(r"^memory/users/[^/]+/", "", entry.path).startswith("cache/")
        }


def write(file, data):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content(data))


@dataclass
class FixedClock:
    time: datetime

    def now(self):
        return int(self.time.timestamp() * 1000)

    def utc_offset(self, _at):
        return int(self.time.utcoffset().total_seconds())


def keywords(call, args):
    """An export's arguments as its method's. Puts the sources in the current folder."""
    args = snake_case(args)
    for source in args.pop("sources", []):
        file = Path(args["payload"][source["name"]] if call == "hook" else source["name"])
        write(file, source["content"])
        os.utime(file, ns=(0, source.get("modified", 0) * 1_000_000))
        args |= {"replay": {"file": file}, "import-memory": {"project": "."}}.get(call, {})
        if call == "backfill":
            args.setdefault("files", []).append(file)
    for record in ("usage", "request", "placement"):
        args |= parsed(args.pop(record, {}))
    args.pop("options", None)
    if call == "install-meaning":
        args["folder"] = "."
    if call == "compact-messages":
        args["messages"] = parsed(args["messages"])
    if call == "pin":
        [args["id"]] = args.pop("ids")
    if call in ("pin", "pause"):
        args.setdefault({"pin": "pinned", "pause": "paused"}[call], False)
    return {f"{key}_" if iskeyword(key) else key.removeprefix("learning-"): it for key, it in args.items()}


def method_name(call):
    return "forget_many" if call == "forget" else call.replace("-", "_")


def run_step(store, meaning_dir, case, now, step):
    with store.begin() as files:
        for path, data in step.get("write", {}).items():
            files.put(path, content(data), Condition("always"))
    requests = []

    def model(request):
        reply = step["replies"][len(requests)]
        requests.append(
            {
                "system": digest(request.system.encode()),
                "user": shown(request.user.encode()),
                "max-output-tokens": request.max_output_tokens,
                "timeout-ms": request.timeout * 1000,
                "hints": request.hints,
            }
        )
        if "failure" in reply:
            raise ModelError(reply["failure"], reply["message"])
        return ModelReply(**snake_case(reply))

    call, args = step["call"], step.get("args", {})
    clock = FixedClock(datetime.fromisoformat(now))
    memory = Memwit(store, project_root="/srv/shop", clock=clock, **args.get("options", {}))
    memory = memory.with_options(meaning_dir=meaning_dir)
    if info := case.get("model"):
        memory = memory.with_options(model=model, model_id=info["id"], context_tokens=info["context-tokens"])
    method = getattr(memory, method_name(call))

    def without_ignored(fields):
        return {key: value for key, value in fields.items() if key not in step.get("ignore", [])}

    try:
        report = method(**keywords(call, args))
    except MemwitError as error:
        seen = {"error": {"kind": error.kind, "message": error.message}}
    else:
        declared = get_type_hints(method)["return"]
        check_type(report, declared, collection_check_strategy=CollectionCheckStrategy.ALL_ITEMS)
        seen = {"report": json.loads(json.dumps(report), object_hook=without_ignored)}
    return {"call": call, **seen} | ({"requests": requests} if requests else {})


@pytest.mark.parametrize("name", sorted(os.listdir(SUITE / "cases")))
def test_case(name, store, tmp_path, tmp_path_factory, monkeypatch):
    case, expected = load(f"cases/{name}"), load(f"expected/{name}")
    now = case["now"]
    for step, outcome in zip(case["steps"], expected["steps"], strict=True):
        monkeypatch.chdir(tmp_path_factory.mktemp("sources"))
        now = step.get("now", now)
        assert run_step(store, tmp_path / "meaning", case, now, step) == outcome
    assert workspace(store) == expected["files"]


def test_every_export_has_a_method():
    files = (SUITE.parents[1] / "wit").glob("*.wit")
    wit = "".join(file.read_text() for file in files if file.name != "imports.wit")
    exports = re.findall(r"^ +%?([a-z-]+): func", wit, re.MULTILINE)
    assert len(exports) > 40
    assert [name for name in exports if not hasattr(Memwit, method_name(name))] == []


def test_the_inputs_that_are_wider_than_the_wits_have_its_fields():
    only_for_the_command = {"command_line", "rendered"}
    assert reports.Options.__annotations__.keys() - Options.__annotations__.keys() == only_for_the_command
    assert Commit.__annotations__.keys() == reports.Commit.__annotations__.keys()


def operate(store, step, seen):
    """One step of files.json. `seen` holds the versions that its path has had."""
    *_, stale, current = ["0", "0", *seen]
    version = {"current": current, "stale": stale}.get(step.get("if"))
    only_if = Condition("version", version) if version else Condition(step.get("if", "always"))
    match step["op"]:
        case "stat":
            entry = store.stat(step["path"])
            if entry:
                seen += [] if seen else [entry.version]
                assert entry.version == seen[-1]
            return entry and entry.size
        case "list":
            return sorted(entry.path for entry in store.list(step["folder"], step["recursive"]))
        case "read":
            return store.read(step["path"], step["offset"], step["length"])[0].hex()
        case "rename":
            return store.rename(step["path"], step["target"], only_if)
        case "remove":
            return store.remove(step["path"], only_if)
        case "lock":
            return store.lock(step["name"], 0)
    before, after = getattr(store, step["op"])(step["path"], step["text"].encode(), only_if)
    assert before == (current if seen else None)
    assert after.version not in seen
    seen.append(after.version)
    return after.size


def test_files(store):
    versions = {}
    with store.begin() as files:
        for step in load("files.json"):
            # The host checks paths and names before it asks a store that is written in Python.
            if isinstance(store, MemoryStore) and step.get("fails") == "invalid-path":
                continue
            try:
                outcome = {"gives": operate(files, step, versions.setdefault(step.get("path"), []))}
            except StoreError as failure:
                outcome = {"fails": failure.kind}
            assert outcome.items() <= step.items()
