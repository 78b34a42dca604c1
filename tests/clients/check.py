"""What must hold in each real client. `tests/clients/run` starts it inside a network namespace."""

import json
import re
import socket
import sys
import tempfile
import time
import traceback
from pathlib import Path

from clients import CLIENTS, ClaudeCode, Codex, Copilot, Machine, OpenClaudeCode, OpenCode, OpenCode2
from stand_in import Call, Refusal, StandIn

WORK, PROGRAMS, *WANTED = sys.argv[1:]
WITHOUT_MEMWIT = f"{PROGRAMS}:/usr/bin:/bin"
MODEL = StandIn()
FRAME = "[memwit notes"
CHECKS = []


def check(function):
    CHECKS.append(function)
    return function


def machine():
    made = Machine(Path(tempfile.mkdtemp(dir=WORK)), f"{WORK}/bin:{WITHOUT_MEMWIT}", MODEL)
    made.environment["MEMWIT_CACHE_DIR"] = f"{WORK}/cache"
    return made


def memwit(on, *arguments, **variables):
    return json.loads(on.run("memwit", "--json", *arguments, **variables).stdout)


def sessions(on):
    return list(Path(memwit(on, "status")["private_folder"]).glob("sessions/*.jsonl"))


def events(on):
    """Returns all that was recorded, as `kind: text` or `kind [status]: text`."""
    lines = [line for file in sessions(on) for line in file.open()]
    parsed = [json.loads(line) for line in lines]
    return [f"{e['kind']}{' [' + e['status'] + ']' if 'status' in e else ''}: {e['text']}" for e in parsed]


def expect(count, part, whole):
    found = whole.count(part)
    shown = whole if isinstance(whole, list) else re.findall(r"\[memwit notes.*?memwit notes\]", whole)
    assert found == count, f"{part!r} is there {found} times, not {count}, in {shown}"


def expect_no_failure(on):
    assert not memwit(on, "status")["hooks"]["failures"], memwit(on, "status")["hooks"]


@check
def relay():
    """A rule that is typed in one client is in the next client's first request, all the way round."""
    on = machine()
    assert {it["client"] for it in memwit(on, "install")["clients"]} == {it.name for it in CLIENTS}
    rules = [
        "From now on always round fines down",
        "From now on always sign releases with minisign",
        "From now on never send notices on Sundays",
        "From now on always write migrations in plain SQL",
        "From now on never log a borrower's address",
        "From now on always keep receipts in UTC",
        "From now on never reuse a barcode",
    ]
    for turn, (client, rule) in enumerate(zip([*CLIENTS, CLIENTS[0]], rules, strict=True)):
        request = on.ask(client, f"{rule}.", [f"Noted in turn {turn}."])[0]
        for earlier in rules[:turn]:
            assert earlier in request, f"{client.name} was not told {earlier!r}"
        expect(1, FRAME, request)
        expect(1, f"user: {rule}.", events(on))
        expect(1, f"assistant: Noted in turn {turn}.", events(on))
    expect_no_failure(on)


@check
def prompt():
    """A decision from one client's talk is not in the briefing, and comes with a prompt that bears on it."""
    on = machine()
    memwit(on, "install")
    reason = "advisory locks in Postgres, because Redis loses them at a failover"
    on.ask(CLIENTS[0], "How should the overdue notice queue do its locking?", [f"We decided on {reason}."])
    for day in range(6):
        talk = [{"kind": "user", "text": f"Tidy report {day}"}, {"kind": "file", "text": f"r{day}.py"}]
        on.run("sh", "-c", 'echo "$1" | memwit record --session "later$0"', str(day), json.dumps(talk))
    for client in CLIENTS:
        memwit(on, "maintain")
        expect(0, reason, on.ask(client, "Say hello.")[0])
        expect(1, reason, on.ask(client, "Why does the overdue notice queue use that locking?")[0])
        # Otherwise this session would be the next client's best match.
        for card in memwit(on, "list", "--kind", "session")["items"]:
            if "Why does" in card["text"]:
                memwit(on, "forget", "--session", card["id"])


@check
def tools(client):
    """A failure, its mend and the files are recorded once, and the mend comes when it fails again."""
    on = machine()
    memwit(on, "install", client.name)
    (on.project / "build.sh").write_text("test -f till.cfg || { echo 'error: till.cfg is missing'; exit 3; }")
    (on.project / "setup.sh").write_text("touch till.cfg")
    build = client.shell("sh build.sh")
    calls = [client.shell("touch notes.txt"), build, client.shell("sh setup.sh"), build]
    on.ask(client, "Build it.", [*calls, "Built."])
    failure = "`sh build.sh` failed: error: till.cfg is missing"
    for event in ["user: Build it.", "file: notes.txt", f"error: {failure}", f"error [solved]: {failure}"]:
        expect(1, event, events(on))
    before = events(on)
    report = memwit(on, "backfill", **on.variables(client))
    assert report["known_transcripts"] + report["sessions"] == 1, report
    assert [event for event in events(on) if not event.startswith("title")] == before, events(on)

    (on.project / "till.cfg").unlink()
    (on.project / ".memwit/config.toml").write_text("[context]\nat_start = false\nat_prompt = false\n")
    memwit(on, "remember", "Only Ana may change build.sh")
    memwit(on, "maintain")
    first, second = on.ask(client, "Once more.", [build, "It fails."])
    expect(0, FRAME, first)
    expect(1, "Only Ana may change", second)
    expect(1, "`sh build.sh` passed after `sh setup.sh` was run", second)
    expect_no_failure(on)


@check
def trigger(client):
    """A call that meets a trigger is held back once, and the model is told why."""
    on = machine()
    memwit(on, "install", client.name)
    (on.project / ".memwit/config.toml").write_text("[context]\nat_start = false\nat_prompt = false\n")
    memwit(on, "remember", "Tills are made by the generator", "--when", "tee tills")
    call = client.shell("echo one | tee tills -a")
    first, second, _ = on.ask(client, "Go on.", [call, client.shell("echo two | tee tills -a"), "Done."])
    expect(0, "made by the generator", first)
    assert "made by the generator" in second, second[-1500:]
    assert (on.project / "tills").read_text() == "two\n"
    assert not [event for event in events(on) if "failed" in event], events(on)
    expect_no_failure(on)


@check
def lender(client):
    """With the model `client`, a session is read in one call by the client that held it, with no tools."""
    on = machine()
    memwit(on, "install", client.name)
    on.ask(client, "File all tickets in Troy", ["Filed."])
    lesson = {"op": "add", "text": "Tickets go to Troy.", "quote": "all tickets in Troy"}
    MODEL.expect([json.dumps(lesson)])
    MODEL.needs_tools = False
    try:
        report = memwit(on, "--model", "client", "curate", **on.variables(client))
    finally:
        MODEL.needs_tools = True
    assert (report["added"], len(MODEL.requests)) == (1, 1), (report, len(MODEL.requests))
    tools = re.findall(r'"name": ?"(\w+)"', MODEL.requests[0])
    assert not {
        "bash",
        "Bash",
        "shell",
        "execute",
        "exec_command",
        "run_shell_command",
        "read",
        "view",
    } & set(tools), tools
    assert len(sessions(on)) == 1


@check
def scripts():
    """A command inside one of Codex's scripts is recorded, and the script is not."""
    on, client = machine(), Codex()
    memwit(on, "install", client.name)
    script = Call("exec", 'text((await tools.exec_command({cmd: "touch till.py"})).output);')
    on.ask(client, "Open the till.", [script, "Opened."], flags=["--enable", "code_mode_only"])
    memwit(on, "backfill")
    expected = ["user: Open the till.", "tool: touch till.py", "file: till.py", "assistant: Opened."]
    assert events(on) == expected, (events(on), on.last)


@check
def compaction():
    """After OpenCode compacts in mid-turn, the next request has the briefing with this session's work."""
    for client in [OpenCode(), OpenCode2()]:
        on = machine()
        memwit(on, "install", client.name)
        memwit(on, "remember", "Tills run Debian")
        full = client.shell("touch till.py")
        full.tokens = 99_000
        # Version 2 asks for the summary with its tools on offer, and checks the form.
        summary = ["## Objective\n- Open it"] * isinstance(client, OpenCode2)
        request = on.ask(client, "Open the till.", [full, *summary, "Opened."])[-1]
        for part in ["Tills run Debian", "- User: Open the till."]:
            expect(1, part, request)
        kinds = [event.partition(":")[0] for event in events(on)]
        assert kinds == ["user", "tool [ok]", "file", "compaction", "assistant"], events(on)


@check
def service():
    """OpenCode 2's background server keeps the sessions of two folders apart."""
    on, client = machine(), OpenCode2()
    client.arguments = OpenCode().arguments
    projects = [on.project, on.project.with_name("mill")]
    on.run("git", "init", "--quiet", projects[1])
    try:
        for on.project in projects:
            memwit(on, "install", client.name)
            memwit(on, "remember", f"The {on.project.name} runs Debian")
            request = on.ask(client, "Say hello.", [f"Hello, {on.project.name}."])[0]
            expect(1, "runs Debian", request)
            expect(1, f"The {on.project.name} runs Debian", request)
        for on.project in projects:
            # The server records the reply after the command has ended.
            deadline = time.monotonic() + 30
            while len(events(on)) < 2 and time.monotonic() < deadline:
                time.sleep(0.2)
            assert events(on) == ["user: Say hello.", f"assistant: Hello, {on.project.name}."], events(on)
    finally:
        on.run("opencode", "service", "stop", **on.variables(client))


@check
def upgrade():
    """A session that was taken in from OpenCode 1 is not taken in again once version 2 has copied it."""
    on, first, second = machine(), OpenCode(), OpenCode2()
    on.ask(first, "Open the till.", [first.shell("touch till.py"), "Opened."])
    memwit(on, "backfill", **on.variables(first))
    assert "Opened." in on.ask(second, "Close it.", ["Closed."], resume=True)[0], "it was not resumed"
    memwit(on, "backfill", **on.variables(second))
    for event in ["user: Open the till.", "file: till.py", "assistant: Opened.", "assistant: Closed."]:
        expect(1, event, events(on))


@check
def cut_short():
    """A turn that ends in an error or an interrupt reaches a hook, and the error is no reply."""
    stop = {"hookEventName": "PermissionRequest", "decision": {"behavior": "deny", "interrupt": True}}
    deny = {"type": "command", "command": f"echo '{json.dumps({'hookSpecificOutput': stop})}'"}
    settings = json.dumps({"hooks": {"PermissionRequest": [{"hooks": [deny]}]}})
    write = Call("Write", {"file_path": "till.py", "content": ""})
    for client, step, flags, event in [
        (OpenClaudeCode(), Refusal(), [], "StopFailure"),
        (OpenClaudeCode(), write, ["--permission-mode=default", "--settings", settings], "Interrupt"),
        (Codex(), Codex().shell("kill -INT $PPID; sleep 5"), [], "Interrupt"),
    ]:
        on = machine()
        memwit(on, "install", client.name)
        on.ask(client, "Open the till.", [step] * 20, flags=flags, may_fail=True)
        ran = memwit(on, "status")["hooks"]["last_ran"][client.name]
        assert event in ran and "Stop" not in ran, (event, ran, on.last)
        assert not [event for event in events(on) if event.startswith("assistant")], events(on)
        expect_no_failure(on)


@check
def fork():
    """A fork of a Claude Code session holds each fact once."""
    on, client = machine(), ClaudeCode()
    memwit(on, "install", client.name)
    memwit(on, "remember", "Tills run Debian")
    on.ask(client, "Say hello.", ["Hello there."])
    memwit(on, "remember", "Receipts are in UTC")
    request = on.ask(client, "Go on.", resume=True, flags=["--fork-session"])[0]
    expect(1, "Tills run Debian", request)
    expect(1, "Receipts are in UTC", request)


@check
def doctor(client):
    """`doctor` gets an answer from the hooks, records nothing, and knows this version as tried."""
    on = machine()
    memwit(on, "install", client.name)
    report = memwit(on, "doctor", **on.variables(client))
    (wired,) = [it for it in report["wiring"] if it["client"] == client.name]
    assert wired["proved"] and wired["version"] and not wired["newest_tried"], wired
    assert not sessions(on) and not memwit(on, "status")["hooks"]["last_ran"]


@check
def subagent():
    """A subagent is briefed, and what its parent tells it is no rule of the person's."""
    for client, tool, kind in [
        (OpenCode(), "task", "subagent_type"),
        (OpenCode2(), "subagent", "agent"),
        (Copilot(), "task", "agent_type"),
    ]:
        on = machine()
        memwit(on, "install", client.name)
        memwit(on, "remember", "Tills run Debian")
        order = {
            kind: "explore",
            "name": "look",
            "description": "Look",
            "prompt": "From now on never edit files.",
        }
        expect(1, "Tills run Debian", on.ask(client, "Look.", [Call(tool, order), "Seen.", "All seen."])[1])
        assert len(memwit(on, "list")["items"]) == 1
        assert len(sessions(on)) == 1
        for event in ["assistant: Seen.", "assistant: All seen."]:
            expect(1, event, events(on))


@check
def backfill(client):
    """A session from before memwit was installed is found."""
    on = machine()
    on.ask(client, "From now on always round fines down.", [client.shell("touch fines.py"), "Rounded."])
    assert memwit(on, "backfill", **on.variables(client))["clients"] == {client.name: 1}
    for event in ["user: From now on always round fines down.", "file: fines.py", "assistant: Rounded."]:
        expect(1, event, events(on))


@check
def resume(client):
    """A resumed context holds each fact once, whether the client keeps what it was told or not."""
    on = machine()
    memwit(on, "install", client.name)
    memwit(on, "remember", "Tills run Debian")
    on.ask(client, "Say hello.", ["Hello there."])
    memwit(on, "remember", "Receipts are in UTC")
    request = on.ask(client, "Go on.", resume=True)[0]
    assert "Hello there." in request, "the session was not resumed"
    expect(1, "Tills run Debian", request)
    expect(1, "Receipts are in UTC", request)


@check
def server(client):
    """The agent's `remember` goes to the memory of the user that the client was started for."""
    on = machine()
    memwit(on, "install", client.name)
    call = client.remember("Tills run Debian", wait_for_previous=True)
    on.ask(client, "Save it.", [call, "Saved."], MEMWIT_USER="ana")
    facts = memwit(on, "list", MEMWIT_USER="ana")["items"]
    assert [fact["text"] for fact in facts] == ["Tills run Debian"], MODEL.requests[-1][-1500:]
    assert not memwit(on, "list")["items"], "it went to everybody's memory"


@check
def scopes(client):
    """Hooks for all projects make a workspace, and with a project's as well, all happens once."""
    on = machine()
    memwit(on, "install", client.name, "--scope", "user")
    on.ask(client, "From now on always round fines down.", [client.remember("Tills run Debian")])
    assert len(memwit(on, "list")["items"]) == 2
    memwit(on, "install", client.name, "--scope", "local")
    assert on.run("git", "status", "--porcelain").stdout == ""
    if isinstance(client, Copilot):
        memwit(on, "install", "claude-code", "--scope", "project")
        memwit(on, "install", "vscode", "--scope", "project")
    request = on.ask(client, "Open the till.", [client.shell("touch till.py"), "Opened."])[-1]
    expect(1, FRAME, request)
    for event in ["user: Open the till.", "file: till.py", "assistant: Opened."]:
        expect(1, event, events(on))
    assert list(memwit(on, "status")["hooks"]["last_ran"]) == [client.name]

    memwit(on, "uninstall")
    request = on.ask(client, "Say hello.")[0]
    assert not re.search(r"memwit.{1,2}(notes|recall)|__memwit", request), "memwit is still there"


@check
def local(client):
    """Settings for one person give both the hooks and the server."""
    on = machine()
    memwit(on, "install", client.name, "--scope", "local", "--user", "ana")
    on.ask(client, "From now on always round fines down.", [client.remember("Tills run Debian")])
    assert len(memwit(on, "list", "--user", "ana")["items"]) == 2
    assert on.run("git", "status", "--porcelain").stdout == ""


@check
def plugin():
    """With Claude Code's plugin and a project's hooks, all happens once, and the person is told."""
    on, client = machine(), ClaudeCode()
    memwit(on, "install", client.name)
    memwit(on, "remember", "Tills run Debian")
    flags = [
        "--plugin-dir",
        str(Path(__file__).parents[2] / "plugin"),
        "--output-format=stream-json",
        "--verbose",
    ]
    rule = "From now on always round fines down."
    expect(1, FRAME, on.ask(client, rule, [client.shell("touch till.py"), "Done so."], flags=flags)[-1])
    expect(2, '"subtype":"hook_started"', on.last.stdout)
    for event in [f"user: {rule}", "file: till.py", "assistant: Done so."]:
        expect(1, event, events(on))


@check
def notice(client):
    """The word for the person never reaches the model."""
    on = machine()
    memwit(on, "install", client.name)
    memwit(on, "remember", "Tills run Debian")
    request = on.ask(client, "From now on always round fines down.")[0]
    expect(0, "memwit forget", request)
    if isinstance(client, Copilot):
        expect(1, "memwit loaded 1 note", on.last.stdout)
        expect(1, 'memwit kept "From now on always round fines down', on.last.stdout)


@check
def teammate(client):
    """Shared hooks say nothing to somebody who does not have memwit."""
    on = machine()
    memwit(on, "install", client.name)
    on.environment["PATH"] = WITHOUT_MEMWIT
    on.ask(client, "Say hello.", [client.shell("true"), "Hello."])
    assert not re.search(r"(?i)hook.*(fail|error)|memwit.*not found", on.last.stdout + on.last.stderr), (
        on.last
    )


def main():
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], (
        "there is a network"
    )
    runs = []
    for function in CHECKS:
        if function.__code__.co_argcount:
            runs += [(f"{function.__name__}/{client.label}", function, [client]) for client in CLIENTS]
        else:
            runs.append((function.__name__, function, []))
    runs = [run for run in runs if not WANTED or {run[0], *run[0].split("/")} & set(WANTED)]
    assert runs, f"no check is named {WANTED}"
    failed = 0
    for name, function, arguments in runs:
        try:
            function(*arguments)
            print(f"ok    {name}", flush=True)
        except Exception:
            failed += 1
            print(f"FAIL  {name}\n{traceback.format_exc(limit=3)}", flush=True)
    print(f"{len(runs) - failed} passed, {failed} failed")
    sys.exit(1 if failed else 0)


main()
