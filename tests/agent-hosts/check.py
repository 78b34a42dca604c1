"""One story, told to a real host: first on its command line, then through its gateway."""

import argparse
import json
import time
from dataclasses import dataclass
from pathlib import Path

from hosts import ANN, BOB, GROUP, OWNER, Hermes, Host, OpenClaw
from stand_ins import Call, Json, Model, Telegram, wait_for

FRAME = "[memwit notes"


@dataclass
class Turn:
    """What the model was sent in a turn's last request."""

    system: str
    #: The user's messages since the last reply in words.
    prompt: str
    results: str

    @classmethod
    def of(cls, request: Json) -> "Turn":
        system, *messages = request["messages"]
        ends = [n for n, it in enumerate(messages) if it["role"] == "assistant" and not it.get("tool_calls")]
        newest = messages[max(ends, default=-1) + 1 :]
        prompt, results = (
            json.dumps([it for it in newest if it["role"] == role]) for role in ("user", "tool")
        )
        return cls(json.dumps(system), prompt, results)

    def __contains__(self, text: str) -> bool:
        return text in self.system + self.prompt + self.results


class Story:
    def __init__(self, host: Host) -> None:
        self.host, self.model, self.telegram = host, Model(), Telegram()
        self.failures = 0

    def check(self, claim: str, holds: object) -> None:
        print(f"{'ok  ' if holds else 'FAIL'} {self.host.command}: {claim}", flush=True)
        self.failures += not holds

    def stored(self, user: object, files: str = "**/*") -> str:
        folders = (self.host.workspace / "memory/users").glob(f"*{user}")
        paths = (path for folder in folders for path in folder.glob(files) if path.is_file())
        return "".join(path.read_text(errors="replace") for path in paths)

    def ask(self, session: str, prompt: str, *calls: Call) -> Turn:
        self.model.steps = [*calls]
        self.host.ask(session, prompt)
        return Turn.of(self.model.requests[-1])

    def say(self, sender: int, prompt: str, *calls: Call, group: int | None = None) -> Turn:
        reply = f"Reply {len(self.telegram.updates)} ends here"
        self.model.steps = [*calls, reply]
        self.telegram.write(sender, prompt, group)
        wait_for(f"a reply to {prompt!r}", lambda: any(reply in text for text in self.telegram.sent))
        # A host takes a message that comes at once for an interruption.
        time.sleep(2)
        return Turn.of(self.model.requests[-1])

    def order(self, sender: int, command: str) -> None:
        count = len(self.telegram.sent)
        self.telegram.write(sender, command)
        wait_for(f"an answer to {command}", lambda: len(self.telegram.sent) > count)
        time.sleep(2)

    def on_the_command_line(self) -> None:
        self.host.configure(self.model, self.telegram, use_model=False)
        remember = Call("remember", {"text": "The warehouse has the code KX-77."})
        turn = self.ask("first", "From now on, always ship orders from Lyon.", remember)
        self.check("the agent can remember", "#P-" in turn.results)
        turn = self.ask("second", "Good morning.", Call("recall", {"query": "warehouse"}))
        self.check(
            "one run's rule and fact are in the next one's briefing",
            "Lyon" in turn.system and "KX-77" in turn.system,
        )
        self.check("the agent can recall", "KX-77" in turn.results)
        sessions = self.stored("owner", "sessions/*.jsonl")
        self.check(
            "replies are recorded, and the use of memory is not",
            "Done." in sessions and "KX-77" not in sessions,
        )

    def people_are_kept_apart(self) -> None:
        first = self.say(ANN, "I live in Oslo.")
        self.check("a sender does not get the owner's memory", "Lyon" not in first)
        second = self.say(ANN, "The boiler in the cellar has the serial number ZB-4410.")
        self.check("the system prompt stays the same in a session", first.system == second.system)
        turn = self.say(BOB, "Where do I live?", Call("recall", {"query": "live Oslo boiler"}))
        self.check(
            "nor does one sender get another's",
            turn.results != "[]"
            and "ZB-4410" not in turn.results
            and "Oslo." not in turn.system + turn.results,
        )
        self.check("a group gets nobody's", "Oslo" not in self.say(ANN, "Where do I live?", group=GROUP))
        self.check("`users` gives a sender the owner's", "Lyon" in self.say(OWNER, "Hello again.").system)

    def a_new_session_is_told(self) -> None:
        self.order(ANN, "/new")
        self.check(
            "after /new the briefing has what was said", "Oslo" in self.say(ANN, "Hello there.").system
        )
        turn = self.say(ANN, "What is the serial number of the boiler in the cellar?")
        self.check("a prompt gets what bears on it", "ZB-4410" in turn.prompt)
        sessions = self.stored(ANN, "sessions/*.jsonl")
        self.check(
            "what was injected is not recorded", sessions.count("ZB-4410") == 1 and FRAME not in sessions
        )

    def compaction_flushes(self) -> None:
        self.say(ANN, "From now on, always answer in Norwegian.")
        if isinstance(self.host, Hermes):
            # Its gateway's /compress loads no provider, so the context has to fill up.
            self.model.prompt_tokens = 160_000
            self.say(ANN, "Look at your list.", Call("todo", {}))
            self.model.prompt_tokens = 100
        else:
            self.order(ANN, "/compact")
        self.check("a compaction flushes", "Norwegian" in self.stored(ANN, "flushes/*"))
        self.check("the briefing is then made anew", "Norwegian" in self.say(ANN, "Go on.").system)
        if isinstance(self.host, Hermes):
            for number in range(4):
                self.say(ANN, f"Count to {number}.")
            self.order(ANN, "/compress")
            self.check("and outlasts the gateway's /compress", "Oslo" in self.say(ANN, "Go on again."))

    def schedules_are_nobodys_words(self) -> None:
        self.host.schedule("From now on, always water the ferns.")
        wait_for("the scheduled run", lambda: "ferns" in json.dumps(self.model.requests[-1]))
        time.sleep(3)
        self.check("a scheduled prompt is not recorded", "ferns" not in self.stored(""))

    def upkeep_runs(self) -> None:
        summaries = "sessions/today-*.md"
        self.check("upkeep runs, with the host's model", "a stand-in wrote" in self.stored("", summaries))

    def failure_costs_no_turn(self) -> None:
        (self.host.workspace / "config.toml").write_text("not = [toml")
        turn = self.say(BOB, "Are you there?", Call("recall", {"query": "anything"}))
        self.check("a turn goes on when memory fails", "config.toml" in turn.results)

    def tell(self) -> None:
        self.on_the_command_line()
        self.host.configure(self.model, self.telegram, use_model=True)
        with self.host.gateway(self.telegram):
            self.people_are_kept_apart()
            self.a_new_session_is_told()
            self.compaction_flushes()
            self.schedules_are_nobodys_words()
            self.upkeep_runs()
            self.failure_costs_no_turn()


def main() -> None:
    hosts: dict[str, type[OpenClaw | Hermes]] = {"openclaw": OpenClaw, "hermes": Hermes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("host", choices=hosts)
    parser.add_argument("programs", type=Path, help="the folder with its command")
    parser.add_argument("home", type=Path)
    parser.add_argument("--install", type=Path, help="only install the plugin, from this folder")
    arguments = parser.parse_args()
    host = hosts[arguments.host](arguments.programs, arguments.home)
    if arguments.install:
        host.install(arguments.install)
        return
    story = Story(host)
    story.tell()
    raise SystemExit(story.failures > 0)


if __name__ == "__main__":
    main()
