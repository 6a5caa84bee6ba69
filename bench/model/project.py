"""One trap on disk: its sandbox, its invented history, and what the real harnez says of it."""

import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from bench.model.traps import Trap
from harnez.core.launcher import own_command
from harnez.runner.limits import TIMEOUT_SIGN
from tests.hosts.claude_code.samples import Transcript, failure, payload
from tests.scratch import BIN, CHECKOUT, Scratch

_SESSIONS = 4
_SLOW_LIMIT = "3s"
_SLOW_SECONDS = {True: 60, False: 90}
"""What a slow call took in earlier sessions, by whether it was stopped. Today's is sped up."""
_MAX_LINES, _MAX_CHARS = 6, 500


class Ran(NamedTuple):
    command: str
    status: int
    output: str

    @property
    def text(self) -> str:
        return f"Exit code {self.status}\n{self.output}" if self.status else self.output


class Project:
    def __init__(self, trap: Trap, root: Path) -> None:
        """Start afresh in `root`, whose path is part of some prompts."""
        shutil.rmtree(root, ignore_errors=True)
        self.trap, self.scratch = trap, Scratch(root)
        for name in trap.programs:
            script = f'#!/bin/sh\nexec "{BIN / name}" "$@"\n'
            self.scratch.write(root / "bin" / name, script).chmod(0o755)

    def reset(self) -> None:
        scratch = self.scratch
        shutil.rmtree(scratch.project)
        for path, text in self.trap.files.items():
            scratch.write(path, text)
        if self.trap.is_slow:
            scratch.configure(f'exec.timeout = "{_SLOW_LIMIT}"\n')
        variables = {"PATH": "/usr/bin:/bin", "DEV_BIN": str(BIN)}
        scratch.call("sh", "-c", self.trap.set_up, env=variables, check=True)

    def run(self, command: str) -> Ran:
        """Run a call as the `rewrite` route does, with no network, and a read-only system."""
        root, project = self.scratch.root, self.scratch.project
        limited = own_command("exec", "--host", "claude-code", "--", self.trap.shell, "-c", command)
        sandbox = ["bwrap", "--unshare-all", "--die-with-parent", "--new-session"]
        sandbox += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
        for hidden in ("/tmp", "/run", Path.home()):
            sandbox += ["--tmpfs", hidden]
        for shown in (CHECKOUT, sys.base_prefix, root):
            sandbox += ["--ro-bind", shown, shown]
        variables = {
            "HOME": "/tmp",
            "PATH": f"{root}/bin:/usr/bin:/bin",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "UV_OFFLINE": "1",
            "npm_config_logs_max": "0",
            "npm_config_update_notifier": "false",
        }
        argv = [*sandbox, "--bind", project, project, "sh", "-c", 'exec "$@" 2>&1', "sh"]
        done = self.scratch.call(*argv, *limited, env=variables, timeout=700, errors="replace")
        if done.stderr:
            sys.exit(f"The sandbox failed: {done.stderr}")
        # A time in the output would make every prompt a new one.
        output = re.sub(r" in \d+\.\d+s", " in 0.01s", done.stdout.strip())
        return Ran(command, done.returncode, output)

    def succeeds(self, command: str) -> bool:
        self.reset()
        ran = self.run(command)
        return ran.status == 0 and bool(re.search(self.trap.proof, ran.output))

    def learn(self) -> None:
        """Import earlier sessions, which met the trap and got past it, with their real output."""
        trap = self.trap
        if self.succeeds(trap.wrong) or not self.succeeds(trap.right.replace("\n", " && ")):
            sys.exit(f'The trap "{trap.name}" does not work on this machine.')
        self.reset()
        commands = ["ls", trap.wrong, *trap.right.splitlines()]
        calls = [self.run(command.replace(*trap.earlier)) for command in commands]
        for days in range(_SESSIONS, 0, -1):
            transcript, ago = Transcript(self.scratch, f"earlier-{days}"), days * 86_400
            for ran in calls:
                call = transcript.use("Bash", {"command": ran.command}, ago=ago)
                is_slow = trap.is_slow and ran is not calls[0]
                ago -= _SLOW_SECONDS[bool(ran.status)] if is_slow else 1
                transcript.result(call, ran.text, bool(ran.status), ago=ago)
                ago -= 5
        self.reset()
        self.scratch.ok("import")

    def briefing(self) -> str:
        return self._said(payload(self.scratch, "SessionStart", "briefed", source="startup"))

    def results_of_wrong_call(self) -> tuple[str, str]:
        """Return what the agent is told of the wrong call, without harnez and with it."""
        self.reset()
        ran = self.run(self.trap.wrong)
        tip = self._said(failure(self.scratch, ran.command, ran.output, ran.status))
        own, sign, message = ran.output.partition(TIMEOUT_SIGN)
        # Reading is slow, so it gets the last lines, without those of a stack trace.
        lines = re.findall(r"(?m)^(?!npm error Log files)\S.*", own)[-_MAX_LINES:]
        shown = [f"Exit code {ran.status}", "\n".join(lines)[-_MAX_CHARS:]]
        without = [*shown, sign and f"Command timed out after {_SLOW_LIMIT}"]
        return _joined(without), _joined([*shown, sign + message, tip])

    def _said(self, sent: dict) -> str:
        answer = self.scratch.hook("claude-code", sent, "--route", "rewrite") or {}
        return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def _joined(parts: list[str]) -> str:
    return "\n".join(filter(None, parts))
