"""Every host follows the link from a repository's workspace to its private folder."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from hosts import HOSTS


@pytest.mark.parametrize("host", HOSTS)
def test_private_memory_stays_outside_the_project(host, tmp_path, monkeypatch):
    project = tmp_path / "shop"
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    subprocess.check_call(["git", "init", "--quiet", project])

    def command(*args):
        argv = [os.environ["MEMWIT_BINARY"], "--json", *args]
        return json.loads(subprocess.check_output(argv, cwd=project))

    command("init")
    with host(str(project / ".memwit")) as call:
        call("record", "s", [{"kind": "user", "text": "Look at the walrus"}])
        call("remember", "Orders ship from Lyon")

    session = Path(command("status")["private_folder"], "sessions/s.jsonl")
    assert "walrus" in session.read_text()
    assert session.stat().st_mode & 0o077 == 0
    assert not (project / ".memwit/sessions/s.jsonl").exists()
    assert "Lyon" in (project / ".memwit/log/memories.jsonl").read_text()
