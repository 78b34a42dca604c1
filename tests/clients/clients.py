"""How each real client is run non-interactively against the stand-in, with its telemetry off."""

import json
import subprocess
from pathlib import Path

from stand_in import Call


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


class Client:
    @property
    def label(self):
        """Its name in the checks, which tells two versions of one client apart."""
        return self.name

    def remember(self, text, **more):
        return Call("remember", {"text": text, **more})


class ClaudeCode(Client):
    name = "claude-code"
    program = "claude"

    def prepare(self, home, _project, url):
        write(home / ".claude.json", json.dumps({"hasCompletedOnboarding": True}))
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "stand-in",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
        }

    def arguments(self, prompt, resume):
        return ["-p", prompt, *["--continue"] * resume, "--allowedTools", "Bash", "mcp__memwit"]

    def shell(self, command):
        return Call("Bash", {"command": command})

    def remember(self, text, **more):
        # It holds a server's tools back until the model searches for them.
        return Call("mcp__memwit__remember", {"text": text, **more})


class OpenClaudeCode(ClaudeCode):
    """Stays open until a turn has been cut short. With `-p` alone, it ends those hooks as it exits."""

    program = "sh"

    def arguments(self, prompt, _resume):
        message = json.dumps({"type": "user", "message": {"role": "user", "content": prompt}})
        has_run = "memwit --json status | grep -qE 'StopFailure|Interrupt'"
        wait = f"for _ in $(seq 60); do {has_run} && break; sleep 1; done"
        claude = 'claude -p --input-format=stream-json --output-format=stream-json --verbose "$@"'
        return ["-c", f'(echo "$0"; {wait}) | {claude}', message]


class Codex(Client):
    name = "codex"
    program = "codex"

    def prepare(self, home, project, url):
        write(
            home / ".codex/config.toml",
            f"""\
model = "stand-in"
model_provider = "stand-in"
check_for_update_on_startup = false
web_search = "disabled"
sandbox_mode = "danger-full-access"
analytics = {{ enabled = false }}
feedback = {{ enabled = false }}
features = {{ plugins = false, apps = false }}

[model_providers.stand-in]
name = "stand-in"
base_url = "{url}/v1"
env_key = "STAND_IN_KEY"
wire_api = "responses"

[projects."{project}"]
trust_level = "trusted"
""",
        )
        return {"STAND_IN_KEY": "stand-in"}

    def arguments(self, prompt, resume):
        # A person trusts the hooks in /hooks, which needs a terminal.
        return ["exec", "--dangerously-bypass-hook-trust", *["resume", "--last"] * resume, prompt]

    def shell(self, command):
        return Call("exec_command", {"cmd": command})


class Gemini(Client):
    name = "gemini"
    program = "gemini"

    def prepare(self, home, _project, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        write(home / ".gemini/settings.json", json.dumps(settings))
        return {
            "GOOGLE_GEMINI_BASE_URL": url,
            "GEMINI_API_KEY": "stand-in",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def arguments(self, prompt, resume):
        return ["--yolo", "--model", "gemini-2.5-pro", *["--resume", "latest"] * resume, "-p", prompt]

    def shell(self, command):
        return Call("run_shell_command", {"command": command})


class OpenCode(Client):
    name = "opencode"
    program = "opencode"

    def prepare(self, _home, _project, url):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "stand-in"},
            "models": {"model": {"limit": {"context": 100_000, "output": 4_000}}},
        }
        config = {"provider": {"stand-in": provider}, "model": "stand-in/model", "share": "disabled"}
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            # It asks npm for its plugins' types at every start, and would retry for a minute.
            "npm_config_offline": "true",
        }

    def arguments(self, prompt, resume):
        return ["run", *["--continue"] * resume, *prompt.split()]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})


class OpenCode2(OpenCode):
    label = "opencode2"

    def prepare(self, home, project, url):
        return {**super().prepare(home, project, url), "OPENCODE_DISABLE_FREE_MODELS": "1"}

    def arguments(self, prompt, resume):
        # Its background server would keep the first run's environment.
        return [*super().arguments(prompt, resume), "--standalone"]

    def shell(self, command):
        return Call("shell", {"command": command})


class Copilot(Client):
    name = "copilot"
    program = "copilot"

    def prepare(self, _home, _project, url):
        return {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_MODEL": "stand-in",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS": "true",
            "GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP": "true",
        }

    def arguments(self, prompt, resume):
        return ["--allow-all-tools", *["--continue"] * resume, "-p", prompt]

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})


CLIENTS = [ClaudeCode(), Codex(), Gemini(), OpenCode(), OpenCode2(), Copilot()]


class Machine:
    """An empty home and a new repository, with nothing of the caller's environment but `path`."""

    def __init__(self, folder: Path, path: str, model):
        self.home, self.project, self.model = folder / "home", folder / "shop", model
        self.project.mkdir(parents=True)
        write(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
        self.environment = {"HOME": str(self.home), "PATH": path, "LANG": "C.UTF-8", "SHELL": "/bin/bash"}
        self.work = folder.parent
        self.prepared = {it.label: it.prepare(self.home, self.project, model.url) for it in CLIENTS}
        self.run("git", "init", "--quiet", "--initial-branch=main")

    def variables(self, client):
        """Returns what the client needs, with a PATH on which it comes before its namesake."""
        return {
            **self.prepared[client.label],
            "PATH": f"{self.work / client.label}:{self.environment['PATH']}",
        }

    def run(self, *command, may_fail=False, **variables):
        done = subprocess.run(
            command,
            cwd=self.project,
            env={**self.environment, "PWD": str(self.project), **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert may_fail or done.returncode == 0, (
            f"{command} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}"
        )
        return done

    def ask(self, client, prompt, steps=(), resume=False, flags=(), **variables):
        """Runs one turn in which the model takes these steps, and gives the requests that it got."""
        self.model.expect(steps)
        arguments = [*client.arguments(prompt, resume), *flags]
        self.last = self.run(client.program, *arguments, **self.variables(client), **variables)
        assert self.model.requests, f"{client.name} never called the model:\n{self.last}"
        return self.model.requests
