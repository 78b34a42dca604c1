"""The three hosts behind one signature, `call(method, *arguments)`. `.ci/sdk` sets MEMWIT_BINARY."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from memwit import Memwit
from memwit._location import open_store

SERVE = Path(__file__).parents[1] / "node/test/serve.js"


@contextmanager
def rust(place, user=None):
    flags = ["--json", "--store" if "://" in place else "--dir", place, *(["--user", user] if user else [])]

    def call(method, *args):
        stdin = json.dumps(args[1]) if method == "record" else ""
        if method in ("record", "flush"):
            args = ("--session", args[0])
        command = ["users", "erase"] if method == "eraseUser" else [method]
        argv = [os.environ["MEMWIT_BINARY"], *flags, *command, *args]
        return json.loads(subprocess.check_output(argv, input=stdin.encode()))

    yield call


@contextmanager
def node(place, user=None):
    argv = ["node", SERVE, place, json.dumps({"user": user} if user else {})]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def call(*line):
            process.stdin.write(json.dumps(line).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        yield call


@contextmanager
def python(place, user=None):
    memory = Memwit(place, user=user)
    yield lambda method, *args: getattr(memory, re.sub("([A-Z])", r"_\1", method).lower())(*args)


HOSTS = [rust, node, python]


def contents(place):
    """Returns every file of a workspace, by its path."""
    with open_store(place).begin() as files:
        return {it.path: files.read(it.path, 0, it.size).content for it in files.list("", True)}
