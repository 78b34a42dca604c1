"""The conformance cases that need no model. tests/conformance/README.md describes them."""

import json
import re

import pytest
from test_conformance import SUITE, content, load, shown, write

OPTIONS = json.dumps({"project_name": "shop", "project_root": "/srv/shop"})
CASES = sorted(it.name for it in (SUITE / "cases").iterdir() if "model" not in load(f"cases/{it.name}"))


def runs(case):
    """Splits the steps where the clock is set or a file is written, which needs a new run."""
    parts = [(case["now"], [])]
    for step in case["steps"]:
        if parts[-1][1] and ("now" in step or "write" in step):
            parts.append((parts[-1][0], []))
        parts[-1] = (step.get("now", parts[-1][0]), [*parts[-1][1], step])
    return parts


def line(step, folder, seen_as):
    args = dict(step.get("args", {}))
    if "sources" in args:
        args["sources"] = [offered(source, folder, seen_as) for source in args["sources"]]
    return {"call": step["call"], "arguments": args}


def offered(source, folder, seen_as):
    if isinstance(source["content"], str):
        return source
    name = f"source-{len(list(folder.iterdir()))}"
    (folder / name).write_bytes(content(source["content"]))
    return {"name": source["name"], "path": f"{seen_as}/{name}", "modified": source.get("modified", 0)}


def outcome(step, answer):
    if "changes" not in answer:
        return {"call": step["call"], **answer}
    ignored = step.get("ignore", [])
    kept = json.loads(json.dumps(answer), object_hook=lambda it: {k: it[k] for k in it if k not in ignored})
    return {"call": step["call"], "report": kept}


@pytest.mark.parametrize("name", CASES)
def test_case(name, command, tmp_path):
    case, expected = load(f"cases/{name}"), load(f"expected/{name}")
    # The one other folder that both runtimes are given also has the files that a job is offered.
    other = tmp_path / "meaning"
    other.mkdir()
    seen_as = "/meaning-dir" if command.launcher[0] == "node" else other
    outcomes = []
    for now, steps in runs(case):
        for path, data in steps[0].get("write", {}).items():
            write(command.folder / "state/wasi", "")
            write(command.folder / path, data)
        lines = [line(step, other, seen_as) for step in steps]
        answers = command.run(lines, "--now", now, "--options", OPTIONS, "--meaning-dir", str(other))
        outcomes += [outcome(step, answer) for step, answer in zip(steps, answers, strict=True)]
    assert outcomes == expected["steps"]

    paths = {file.relative_to(command.folder).as_posix(): file for file in command.folder.rglob("*")}
    left_out = r"(memory/users/[^/]+/)?cache/|state/locks/|state/wasi$"
    files = {it: file for it, file in paths.items() if file.is_file() and not re.match(left_out, it)}
    assert {path: shown(file.read_bytes()) for path, file in files.items()} == expected["files"]


def test_every_export_is_known(command):
    wit = "".join(
        file.read_text() for file in (SUITE.parents[1] / "wit").glob("*.wit") if file.stem != "imports"
    )
    exports = re.findall(r"^ +%?([a-z-]+): func", wit, re.MULTILINE)
    answers = command.run([{"call": name} for name in [*exports, "recal"]])
    unknown = [it for it in answers if "there is no export" in it.get("error", {}).get("message", "")]
    assert len(exports) > 40
    assert unknown == answers[-1:]
