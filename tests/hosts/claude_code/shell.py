"""Run a command in a real shell, inside a script like the client's."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from itertools import count

from harnez.core import launcher
from harnez.install.template import hook_command
from tests.hosts.claude_code.samples import SESSION, Transcript, before, payload
from tests.scratch import CHECKOUT

_FOUND = [shutil.which("bash"), "/bin/bash", shutil.which("zsh")]
_FOUND += sorted(CHECKOUT.glob(".clients/bash-*/bin/bash"))
SHELLS = list({os.path.realpath(path): str(path) for path in _FOUND if path}.values())
_calls = count()


def shell_name(path):
    return "-".join(part for part in path.split("/") if "bash" in part or "zsh" in part)


def through_gate(harnez, sent):
    """Run the installed hook before a call. Returns whether Python started, and what it said."""
    started = harnez.root / "python-started"
    started.unlink(missing_ok=True)
    spy = harnez.write(
        harnez.root / "spy", f'#!/bin/sh\ntouch {started}; exec {sys.executable} "$@"'
    )
    spy.chmod(0o755)
    launcher.write(str(spy))
    command = hook_command("claude-code", "shell", "before")
    compact = json.dumps(sent, separators=(",", ":"))
    done = harnez.call("sh", "-c", command, input=compact, env={"CLAUDE_CODE_SESSION_ID": SESSION})
    return started.exists(), done.stdout


@dataclass
class Ran:
    output: str
    status: int
    cwd: str | None


class Client:
    def __init__(self, harnez, shell="bash", other_hook=""):
        self.harnez, self.shell, self.other_hook = harnez, shell, other_hook
        self.transcript = Transcript(harnez)
        self.transcript.path.touch()
        self.env_file = harnez.write(harnez.home / "session-env/hook-0.sh")
        self.snapshot = harnez.write(harnez.home / "snapshot.sh")
        for _ in range(2):
            env = {"CLAUDE_ENV_FILE": str(self.env_file)}
            harnez.hook("claude-code", payload(harnez, "SessionStart"), env=env)

    def ask(self, command, env=None, **given):
        """The model asks for a call. Returns its id, and the command that the shell is to get."""
        call = self.transcript.use("Bash", {"command": command, **given})
        answer = self.harnez.hook(
            "claude-code", before(self.harnez, command, call, **given), env=env
        )
        new_input = (answer or {}).get("hookSpecificOutput", {}).get("updatedInput", {})
        return call, new_input.get("command", command)

    def call(self, command, env=None, **given):
        call, command = self.ask(command, env, **given)
        ran = self.run(command, env)
        text = f"Exit code {ran.status}\n{ran.output}" if ran.status else ran.output
        self.transcript.result(call, text, is_error=bool(ran.status))
        return ran

    def start(self, command, env=None, bare=False):
        number = next(_calls)
        output, cwd = (self.harnez.root / f"{name}-{number}" for name in ("output", "cwd"))
        env_files = ("" if bare else self.env_file.read_text()) + self.other_hook
        env_files += ": && " if env_files else ""
        word = "'" + command.replace("'", "'\"'\"'") + "'"
        script = (
            f"source {self.snapshot} 2>/dev/null || true && {env_files}"
            f"unset -v x && eval {word} < /dev/null && pwd -P >| {cwd}"
        )
        env = {**self.harnez.env, "CLAUDE_CODE_SESSION_ID": SESSION, **(env or {})}
        with output.open("ab") as file:
            streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            process = subprocess.Popen(
                [self.shell, "-c", script],
                cwd=self.harnez.project,
                env=env,
                start_new_session=True,
                **streams,
            )

        def finish():
            status = process.wait(60)
            folder = cwd.read_text() if cwd.exists() else None
            return Ran(output.read_text(errors="replace"), status, folder)

        return finish

    def run(self, command, env=None, bare=False):
        return self.start(command, env, bare)()
