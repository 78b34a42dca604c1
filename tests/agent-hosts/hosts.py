"""How each host is set up and run, in a home of its own."""

import json
import os
import subprocess
import tarfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

from stand_ins import Json, Model, Telegram, wait_for

#: Telegram's IDs of two people, of the owner, and of a group.
ANN, BOB, OWNER, GROUP = 11, 22, 33, -44


def inherited(prefix: str) -> dict[str, str]:
    """Returns the variables with which an installer reaches its registry."""
    return {name: value for name, value in os.environ.items() if name.startswith(prefix)}


class Host(ABC):
    command: str
    #: The arguments that run its gateway.
    GATEWAY = ("gateway", "run")
    #: The variables that turn off its telemetry, its updates and its downloads.
    QUIET: ClassVar[dict[str, str]]
    workspace: Path

    def __init__(self, programs: Path, home: Path) -> None:
        self.programs, self.home = programs, home
        self.env = {"HOME": str(home), "PATH": f"{programs}:/usr/bin:/bin", **self.QUIET}

    def run(self, *arguments: str) -> str:
        done = subprocess.run(
            [self.programs / self.command, *arguments],
            cwd=self.home,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, f"{arguments} failed:\n{done.stdout}{done.stderr}"
        return done.stdout

    @contextmanager
    def gateway(self, telegram: Telegram) -> Iterator[None]:
        path = self.home / "gateway.log"
        with path.open("w") as log:
            command = [str(self.programs / self.command), *self.GATEWAY]
            process = subprocess.Popen(command, cwd=self.home, env=self.env, stdout=log, stderr=log)
        try:
            wait_for("the gateway", lambda: telegram.is_polled)
            yield
        except Exception:
            print(path.read_text()[-6000:])
            raise
        finally:
            process.terminate()
            process.wait()

    @abstractmethod
    def install(self, packages: Path) -> None:
        """Does what the manual says."""

    @abstractmethod
    def configure(self, model: Model, telegram: Telegram, use_model: bool) -> None: ...

    @abstractmethod
    def ask(self, session: str, prompt: str) -> None:
        """Runs one turn of a new session in a process of its own."""

    @abstractmethod
    def schedule(self, prompt: str) -> None:
        """Has the gateway run a prompt that no person has just typed."""


class OpenClaw(Host):
    command = "openclaw"
    QUIET: ClassVar = {"DO_NOT_TRACK": "1", "OPENCLAW_NO_AUTO_UPDATE": "1", "OPENCLAW_DISABLE_BONJOUR": "1"}

    def __init__(self, programs: Path, home: Path) -> None:
        super().__init__(programs, home)
        self.workspace = home / ".openclaw/memwit/main"

    def install(self, packages: Path) -> None:
        self.env |= inherited("NODE_EXTRA_CA_CERTS")
        self.env["npm_config_registry"] = subprocess.getoutput("npm config get registry")
        [package] = packages.glob("memwit-openclaw-*.tgz")
        source = f"npm-pack:{os.path.relpath(package, self.home)}"
        self.run("plugins", "install", source, "--force", "--accept-capabilities")
        self.run("config", "set", "plugins.entries.memwit.hooks.allowConversationAccess", "true")
        self.run("config", "set", "plugins.entries.memwit.config.users", f'{{"telegram:{OWNER}": "owner"}}')

    def configure(self, model: Model, telegram: Telegram, use_model: bool) -> None:
        path = self.home / ".openclaw/openclaw.json"
        config = json.loads(path.read_text())
        config["plugins"]["entries"]["memwit"]["config"]["useModel"] = use_model
        models = [{"id": "stand-in", "name": "stand-in", "contextWindow": 200_000, "maxTokens": 4000}]
        provider = {
            "baseUrl": f"{model.url}/v1",
            "apiKey": "none",
            "api": "openai-completions",
            "models": models,
        }
        channel = {
            "botToken": telegram.TOKEN,
            "apiRoot": telegram.url,
            "dmPolicy": "allowlist",
            "allowFrom": [str(ANN), str(BOB), str(OWNER)],
            "groupPolicy": "open",
            "groups": {"*": {"requireMention": False}},
        }
        config |= {
            "update": {"checkOnStart": False},
            "gateway": {"mode": "local", "auth": {"mode": "token", "token": "stand-in"}},
            "tools": {"profile": "coding"},
            "models": {"providers": {"local": provider}},
            "agents": {"defaults": {"model": "local/stand-in", "compaction": {"keepRecentTokens": 1}}},
            "channels": {"telegram": channel},
        }
        path.write_text(json.dumps(config))

    def ask(self, session: str, prompt: str) -> None:
        self.run("agent", "--local", "--session-id", session, "--message", prompt)

    def schedule(self, prompt: str) -> None:
        self.run("cron", "add", "--name=job", "--at=2s", "--session=main", f"--system-event={prompt}")


class Hermes(Host):
    command = "hermes"
    QUIET: ClassVar = {"HERMES_DISABLE_LAZY_INSTALLS": "1", "HERMES_TELEGRAM_DISABLE_FALLBACK_IPS": "1"}

    def __init__(self, programs: Path, home: Path) -> None:
        super().__init__(programs, home)
        self.workspace = home / ".hermes/memwit"

    def install(self, packages: Path) -> None:
        self.env |= inherited("PIP_")
        [package] = packages.glob("memwit-hermes-*.tar.gz")
        with tarfile.open(package) as archive:
            archive.extractall(self.home / ".hermes", filter="data")
        self.run("memory", "setup", "memwit")
        self.run("config", "set", f"memory.memwit.users.telegram:{OWNER}", "owner")

    def configure(self, model: Model, telegram: Telegram, use_model: bool) -> None:
        path = self.home / ".hermes/config.yaml"
        to_json = "import json, sys, yaml; print(json.dumps(yaml.safe_load(sys.stdin)))"
        config: Json = json.loads(
            subprocess.check_output([self.programs / "python", "-c", to_json], input=path.read_bytes())
        )
        config["memory"]["memwit"]["use_model"] = use_model
        endpoint = {"provider": "custom", "base_url": f"{model.url}/v1", "api_key": "none"}
        # Without a fallback address it would look one up. QUIET keeps it from being used.
        bot = {"base_url": f"{telegram.url}/bot", "fallback_ips": ["149.154.167.220"]}
        config |= {
            "model": endpoint | {"default": "stand-in", "context_length": 200_000},
            "model_catalog": {"enabled": False},
            "security": {"tirith_enabled": False},
            "compression": {"protect_first_n": 0, "protect_last_n": 1},
            "platforms": {"telegram": {"enabled": True, "token": telegram.TOKEN, "extra": bot}},
            "approvals": {"destructive_slash_confirm": False},
        }
        path.write_text(json.dumps(config))
        self.env["TELEGRAM_ALLOWED_USERS"] = f"{ANN},{BOB},{OWNER}"

    def ask(self, session: str, prompt: str) -> None:
        self.run("--oneshot", prompt)

    def schedule(self, prompt: str) -> None:
        self.run("cron", "create", "1m", prompt)
