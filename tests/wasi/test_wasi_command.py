"""What is the WASI command's own: its lines, its locks, its marker and its MCP server."""

import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]


def native(*args, cwd=None):
    home = {"HOME": str(cwd), "XDG_DATA_HOME": str(cwd / "data")} if cwd else {}
    command = [os.environ["MEMWIT_BINARY"], *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | home, input="")


def remembering(texts):
    return [{"call": "remember", "arguments": {"text": text}} for text in texts]


def facts(command):
    return {item["text"] for item in command.call("list", request={"limit": 10_000})["items"]}


def caught_with_the_lock(command, prefix):
    """Returns a stopped writer that holds the write lock."""
    writer = command.start()
    lease = command.folder / "state/locks/write.lease"
    for number in range(10_000):
        writer.stdin.write(json.dumps(remembering([f"{prefix} number {number}"])[0]) + "\n")
        writer.stdin.flush()
        until = time.monotonic() + 0.05
        while (lease / "free").exists() and time.monotonic() < until:
            pass
        writer.send_signal(signal.SIGSTOP)
        os.waitpid(writer.pid, os.WUNTRACED)
        if not (lease / "free").exists():
            return writer
        writer.send_signal(signal.SIGCONT)
        assert "id" in json.loads(writer.stdout.readline())
    raise AssertionError("it was never seen with the lock")


def test_a_bad_line_gets_an_error_and_the_next_an_answer(command):
    lines = [
        '\ufeff{"call": "init"}\r',
        "",
        "{broken",
        {"call": "forget", "arguments": {"id": "x", "prge": 1}},
    ]
    made, broken, misspelt, saved = command.run(lines + remembering(["Orders ship from Lyon"]))
    assert made["created"]
    assert broken["error"]["message"].startswith("the line is wrong")
    assert misspelt["error"]["kind"] == "invalid-input"
    assert "unknown field `prge`" in misspelt["error"]["message"]
    assert saved["added"]


def test_three_writers_lose_nothing(command):
    texts = [[f"Writer {writer} filled shelf {number}" for number in range(40)] for writer in "abc"]
    writers = [command.start() for _ in texts]
    for writer, own in zip(writers, texts, strict=True):
        writer.stdin.write("".join(json.dumps(it) + "\n" for it in [{"call": "init"}, *remembering(own)]))
        writer.stdin.close()
    numbers = [json.loads(line)["seq"] for writer in writers for line in list(writer.stdout)[1:]]
    assert sorted(numbers) == list(range(1, 121))
    assert facts(command) == {text for own in texts for text in own}


def test_a_killed_holder_is_waited_for_and_then_replaced(command):
    command.call("init")
    caught_with_the_lock(command, "Killed").kill()
    (held,) = (command.folder / "state/locks/write.lease").iterdir()
    # As if it had been killed eight seconds ago.
    held.rename(held.with_name(f"{int(time.time() * 1000) - 8000}-0"))
    due = time.monotonic() + 1.9
    assert command.call("remember", text="Written after the kill")["added"]
    assert time.monotonic() > due
    assert "Written after the kill" in facts(command)
    assert command.call("doctor")["problems"] == []


def test_each_kind_of_host_refuses_the_others_and_copy_converts(command, tmp_path):
    own = command.folder
    command.run([{"call": "init"}, *remembering(["Orders ship from Lyon"])])
    for words in (["recall", "orders"], ["remember", "Lost"], ["doctor", "--fix"]):
        assert "memwit copy FROM TO" in native("--dir", own, *words).stderr

    command.folder = tmp_path / "native"
    assert native("copy", own, command.folder).returncode == 0
    assert native("--dir", command.folder, "remember", "Returns go to Graz").returncode == 0
    assert "memwit copy --wasi" in command.call("recall", query="orders")["error"]["message"]
    assert (
        "another host's" in native("copy", "--wasi", command.folder, command.folder.parent / "native").stderr
    )
    assert "the WASI command's" in native("copy", command.folder, own).stderr

    assert native("copy", "--wasi", command.folder, tmp_path / "again").returncode == 0
    command.folder = tmp_path / "again"
    assert facts(command) == {"Orders ship from Lyon", "Returns go to Graz"}


def test_the_command_does_not_take_one_over_in_a_repository(command, tmp_path):
    project = tmp_path / "project"
    subprocess.run(["git", "init", "--quiet", project], check=True)
    command.folder = project / ".memwit"
    command.run([{"call": "init"}, {"call": "remember", "arguments": {"text": "Mine", "private": True}}])
    for words in (["init"], ["install", "claude-code"]):
        assert "memwit copy FROM TO" in native(*words, cwd=project).stderr
    assert "memwit" not in (project / ".git/config").read_text()
    assert facts(command) == {"Mine"}


def test_no_link_is_followed_and_an_erased_user_leaves_no_name(command):
    command.call("init")
    command.call("remember", text="Likes tea", options={"user": "ana"})
    command.call("erase-user", user="ana")
    assert not list(command.folder.rglob("ana*"))
    (command.folder / "elsewhere").mkdir()
    (command.folder / "log").symlink_to("elsewhere")
    assert "symbolic link" in command.call("remember", text="Lost")["error"]["message"]
    assert not list((command.folder / "elsewhere").iterdir())


def test_mcp_serves_the_tools_in_a_new_folder(command):
    requests = [
        ("server/discover", {}),
        ("initialize", {"protocolVersion": "2025-06-18"}),
        ("tools/list", {}),
        ("tools/call", {"name": "remember", "arguments": {"text": "Orders ship from Lyon"}}),
        ("tools/call", {"name": "recall", "arguments": {"query": "orders"}}),
        ("tools/call", {"name": "recall"}),
    ]
    lines = [{"jsonrpc": "2.0", "id": n, "method": it[0], "params": it[1]} for n, it in enumerate(requests)]
    lines.insert(2, {"jsonrpc": "2.0", "method": "notifications/initialized"})
    newer, *answers = command.run(lines, "--mcp", "--options", '{"user": "ana"}')
    started, listed, saved, found, wrong = (answer["result"] for answer in answers)
    assert newer["error"]["code"] == -32601
    assert started["protocolVersion"] == "2025-06-18"
    assert listed["tools"][1]["inputSchema"]["required"] == ["query"]
    assert saved["content"][0]["text"].startswith("Remembered as")
    assert "memory/users/ana/" in found["content"][0]["text"]
    assert (found["isError"], wrong["isError"]) == (False, True)


def test_read_only_access_answers_and_changes_nothing(command):
    command.run([{"call": "init"}, *remembering(["Orders ship from Lyon"])])
    before = {path: path.read_bytes() for path in command.folder.rglob("*") if path.is_file()}
    recalling = {"call": "recall", "arguments": {"query": "orders"}}
    refused, found = command.run([*remembering(["Orders ship from Porto"]), recalling], "--read-only")
    assert "read-only" in refused["error"]["message"]
    assert [hit["text"] for hit in found["hits"]] == ["Orders ship from Lyon"]
    assert {path: path.read_bytes() for path in command.folder.rglob("*") if path.is_file()} == before


def test_a_confined_call_saves_for_its_user_and_cannot_create_the_workspace(command):
    confined = ("--confine-to-user", "--options", '{"user": "Ana"}')
    assert "is confined to" in command.run([{"call": "init"}], *confined)[0]["error"]["message"]
    command.call("init")
    assert command.run(remembering(["Ana likes tea"]), *confined)[0]["added"]
    assert "Ana likes tea" in (command.folder / "memory/users/Ana+1/log/memories.jsonl").read_text()


def test_the_manuals_example_prints_what_it_says(tmp_path):
    page = (ROOT / "docs/hosts.md").read_text()
    script, printed = re.search(r"```sh\n(node run.mjs.*?)```.*?```json\n(.*?)```", page, re.DOTALL).groups()
    (tmp_path / "run.mjs").symlink_to(ROOT / "wasi/run.mjs")
    (tmp_path / "memwit-wasi.wasm").symlink_to(os.environ["MEMWIT_WASI"])
    run = subprocess.run(["sh", "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(run.stdout.splitlines()[-1])["hits"][0].items() >= json.loads(printed).items()
