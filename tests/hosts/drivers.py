"""Drive the real Codex, Gemini CLI and Copilot CLI with scripted tool calls.

codex = Codex(harnez)
run = codex.drive([codex.shell("echo hi"), [codex.shell("a"), codex.shell("b")]])

A list is one parallel turn. Update checks and telemetry are off, and where `unshare` is allowed
the client has no network but the loopback on which the mock model listens.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harnez.core.hashing import short_hash
from tests.hosts.mock_model import conversation
from tests.scratch import CHECKOUT, PATH

CLIENTS = CHECKOUT / ".clients/node_modules/.bin"
EARLY_CODEX = CHECKOUT / ".clients/codex-0.142.0/node_modules/.bin/codex"
PROMPT = "Run the script."
_ENV = {
    "SHELL": "/bin/bash",
    "MOCK_API_KEY": "dummy",
    "GEMINI_API_KEY": "dummy",
    "GOOGLE_GEMINI_BASE_URL": "@URL@",
    "COPILOT_OFFLINE": "true",
    "COPILOT_AUTO_UPDATE": "false",
    "COPILOT_PROVIDER_BASE_URL": "@URL@/v1",
    "COPILOT_PROVIDER_WIRE_API": "responses",
    "COPILOT_MODEL": "gpt-5.5",
}


@cache
def isolation():
    unshare = shutil.which("unshare", path=PATH)
    command = [unshare, "--net", *["--map-current-user", "--keep-caps"] * bool(os.getuid())]
    is_allowed = unshare and not subprocess.run([*command, "true"], capture_output=True).returncode
    return command if is_allowed else []


def caches(scratch, program):
    """Return the variables that let a client keep what it compiles and unpacks for later tests."""
    # One for each copy of a client: Copilot runs the newest version that it finds unpacked.
    folder = scratch.cache / short_hash(str(program))
    return {
        "NODE_COMPILE_CACHE": str(folder / "node"),
        "COPILOT_PKG_CACHE_HOME": str(folder / "copilot"),
    }


@dataclass
class Run:
    session_id: str
    requests: dict
    shown: str = ""
    """What the client printed."""

    @property
    def said(self):
        """All that the model had been told by the end."""
        last = self.requests[PROMPT][-1]
        return "\n".join(_texts(conversation(last)))

    @property
    def tips(self):
        return re.findall(r"harnez tip: .*", self.said)


def _texts(value):
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
    elif isinstance(value, str):
        yield value


class Client:
    SESSION_ID = r'"(?:thread_id|session_id|sessionId)": ?"([^"]+)"'
    ENV = _ENV
    NO_RELAUNCH = {}
    """Keeps a client from loading itself a second time, which is a quarter of its start."""
    relaunches = False
    """Set it where the client's own tree of processes is part of the test."""

    def __init__(self, scratch, program=None):
        self.scratch = scratch
        self.program = str(program or CLIENTS / self.id)
        self.home = scratch.home / f".{self.id}"
        (scratch.root / "tmp").mkdir(exist_ok=True)
        scratch.git("init", "-q")
        self.set_up()

    def drive(self, turns, *arguments, others=None, env=None, prompt=PROMPT, argv=None):
        """Run one session. `others` has the turns of subagents and inner agents, by prompt."""
        scripts = {
            prompt: [turn if isinstance(turn, list) else [turn] for turn in script]
            for prompt, script in {**(others or {}), PROMPT: turns}.items()
        }
        job = {
            "argv": argv or self.argv(prompt, *arguments),
            "env": {
                **self.scratch.env,
                **self.ENV,
                **({} if self.relaunches else self.NO_RELAUNCH),
                "TMPDIR": str(self.scratch.root / "tmp"),
                **caches(self.scratch, self.program),
                **(env or {}),
            },
            "scripts": scripts,
        }
        mock = [sys.executable, Path(__file__).with_name("mock_model.py")]
        command = [*isolation(), *mock, "--isolated"] if isolation() else mock
        done = self.scratch.call(*command, input=json.dumps(job), timeout=300)
        assert done.returncode == 0, done.stderr
        ending = json.loads(done.stdout)
        assert ending["status"] == 0, ending["stdout"] + ending["stderr"]
        found = re.search(self.SESSION_ID, ending["stdout"])
        return Run(found and found[1], ending["requests"], ending["stdout"] + ending["stderr"])

    def long_shell(self, command):
        """Return the turns that wait for the end of a command which may take minutes."""
        return [self.shell(command)]

    def screen(self, turns, steps):
        """Run one session on the interactive screen. See `screen.py`."""
        self.relaunches = True
        driver = [sys.executable, str(Path(__file__).with_name("screen.py")), json.dumps(steps)]
        return self.drive(turns, argv=[*driver, self.program, *self.screen_arguments()])


class Codex(Client):
    id = "codex"
    model = "gpt-5.5"
    # Codex's own switch for automation that has no person to trust a hook.
    TRUST = "--dangerously-bypass-hook-trust"
    BACKGROUND = {"yield_time_ms": 250}
    LOOK_AT_BACKGROUND = ()
    _ADDRESS = ("-c", 'model_providers.mock.base_url="@URL@/v1"')
    _CONFIG = """\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
sandbox_mode = "workspace-write"
analytics.enabled = false
feedback.enabled = false
otel = {exporter = "none", trace_exporter = "none", metrics_exporter = "none"}
model_providers.mock = {name = "mock", env_key = "MOCK_API_KEY", wire_api = "responses"}
[features]
apps = false
plugins = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
"""

    def set_up(self):
        trust = f'[projects."{self.scratch.project}"]\ntrust_level = "trusted"\n'
        self.scratch.write(self.home / "config.toml", self._CONFIG + trust)
        self.scratch.write(
            "../.profile", f"PATH={shlex.quote(PATH)}\n"
        )  # Its shell is a login one.
        self.flags = [self.TRUST]

    def argv(self, prompt, *arguments):
        return [self.program, "exec", "--json", *self._ADDRESS, *self.flags, *arguments, prompt]

    def chat(self, turns, steps, **options):
        """Run one session as the interactive screen does. See `codex/app_server.py`."""
        options["config"] = {"bypass_hook_trust": True}
        job = json.dumps({"thread": options, "steps": steps})
        driver = [sys.executable, str(Path(__file__).parent / "codex/app_server.py")]
        return self.drive(turns, argv=[*driver, job, self.program, *self._ADDRESS])

    def shell(self, command, **fields):
        return ("exec_command", {"cmd": command, "yield_time_ms": 30_000, **fields})

    def long_shell(self, command):
        """It waits for a call for at most 30 s, and for a poll much longer."""
        poll = {"session_id": "@PROCESS@", "yield_time_ms": 280_000}
        return [self.shell(command, **self.BACKGROUND), ("write_stdin", poll)]

    def missing_file(self):
        return ("view_image", {"path": "missing.png"})

    def subagent(self, prompt):
        """Return the call that starts one, and the calls with which it must end."""
        return ("multi_agent_v1.spawn_agent", {"message": prompt, "fork_context": True}), []

    def resume(self, session_id):
        return ["resume", session_id]

    def deny(self, program):
        rule = f'prefix_rule(pattern=["{program}"], decision="forbidden")\n'
        self.scratch.write(self.home / "rules/default.rules", rule)


class Gemini(Client):
    id = "gemini"
    model = "gemini-2.5-flash"
    NO_RELAUNCH = {"GEMINI_CLI_NO_RELAUNCH": "true"}
    BACKGROUND = {"is_background": True}
    LOOK_AT_BACKGROUND = [("list_background_processes", {})]

    def set_up(self):
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": self.model},
        }
        trust = {str(self.scratch.project): "TRUST_FOLDER"}
        self.scratch.write(self.home / "settings.json", json.dumps(settings, indent=2))
        self.scratch.write(self.home / "trustedFolders.json", json.dumps(trust))
        self.flags = ["--approval-mode", "yolo"]

    def argv(self, prompt, *arguments):
        flags = ["--output-format", "stream-json", *self.flags, *arguments]
        return [self.program, *flags, "-p", prompt]

    def screen_arguments(self):
        return [*self.flags, "-i", PROMPT]

    def shell(self, command, **fields):
        return ("run_shell_command", {"command": command, **fields})

    def missing_file(self):
        return ("read_file", {"file_path": "missing.txt"})

    def subagent(self, prompt):
        finish = ("complete_task", {"result": {"response": "done"}})
        return ("invoke_agent", {"agent_name": "generalist", "prompt": prompt}), [finish]

    def resume(self, session_id):
        return ["--resume", session_id]

    def deny(self, *programs):
        rule = f'toolName = "run_shell_command"\ncommandPrefix = {json.dumps(programs)}'
        policy = f'[[rule]]\n{rule}\ndecision = "deny"\npriority = 900\n'
        self.scratch.write(self.home / "policies/own.toml", policy)


class Copilot(Client):
    id = "copilot"
    model = "gpt-5.5"
    BACKGROUND = {"mode": "async"}
    LOOK_AT_BACKGROUND = ()

    def set_up(self):
        trust = {"trustedFolders": [str(self.scratch.project)]}
        self.scratch.write(self.home / "config.json", json.dumps(trust))
        self.flags = ["--allow-all-tools", "--allow-all-paths"]

    def argv(self, prompt, *arguments):
        flags = ["--output-format", "json", *self.flags, *arguments]
        return [self.program, *flags, "-p", prompt]

    def shell(self, command, **fields):
        return ("bash", {"command": command, "description": "A step", **fields})

    def long_shell(self, command):
        return [self.shell(command, initial_wait=280)]

    def missing_file(self):
        return ("view", {"path": str(self.scratch.project / "missing.txt")})

    def subagent(self, prompt):
        names = {"agent_type": "general-purpose", "name": "part", "description": "A part"}
        return ("task", {"prompt": prompt, **names}), []

    def resume(self, session_id):
        return [f"--resume={session_id}"]

    def deny(self, program):
        self.flags.append(f"--deny-tool=shell({program})")
