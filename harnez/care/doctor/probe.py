"""Send one call all the way to a row, with real processes, in a store that is thrown away."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from glob import glob

from harnez.capture import journal
from harnez.capture.shell import quote
from harnez.files import read_text
from harnez.finding import Finding, ok, problem
from harnez.hosts.autostart import command, shared_environment

_SESSION = "harnez-doctor"
_CALL, _STATUS = "sh -c 'exit 7'", 7
_PATIENCE_SECONDS = 60
_FIX = "Reinstall harnez, then run `harnez install`."


class _Broken(Exception):
    pass


def check_end_to_end(start_hooks: dict[str, str]) -> Iterator[Finding]:
    """`start_hooks` has the command that each installed host runs when a session starts."""
    with tempfile.TemporaryDirectory(prefix="harnez-doctor-") as folder:
        probe = _Probe(folder)
        try:
            for host_id, hook in start_hooks.items():
                probe.start_session(host_id, hook)
            probe.call()
            probe.query()
        except _Broken as broken:
            yield problem("harnez doctor", "probe", f"{broken}. {_FIX}")
        else:
            hooks = f"the hook of {', '.join(start_hooks)} answered, and " if start_hooks else ""
            yield ok(f"{hooks}a test call became a row in a scratch store")


class _Probe:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._store = os.path.join(folder, "store")
        self._env_file = os.path.join(folder, "env.sh")
        self._env = shared_environment() | {
            "HARNEZ_HOME": self._store,
            "XDG_CONFIG_HOME": folder,
            "HARNEZ_NO_DAEMON": "1",
            "CLAUDE_ENV_FILE": self._env_file,
        }

    def _run(self, step: str, argv: list[str], status: int = 0, stdin: str = "") -> str:
        try:
            done = subprocess.run(
                argv,
                input=stdin,
                env=self._env,
                cwd=self._folder,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_PATIENCE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _Broken(f"{step} did not run to its end ({type(error).__name__})") from None
        if done.returncode != status:
            said = done.stderr.strip().rpartition("\n")[2] or "no message"
            raise _Broken(f"{step} exited with {done.returncode}, not {status} ({said})")
        return done.stdout

    def start_session(self, host_id: str, hook: str) -> None:
        # Each host's words for the same thing; an adapter takes its own.
        payload = {
            "hook_event_name": "SessionStart",
            "source": "startup",
            "session_id": _SESSION,
            "sessionId": _SESSION,
            "transcript_path": os.path.join(self._folder, "transcript.jsonl"),
            "cwd": self._folder,
        }
        self._run(f"the hook of {host_id}", ["sh", "-c", hook], stdin=json.dumps(payload))
        files = glob("*", root_dir=(folder := os.path.join(self._store, journal.FOLDER)))
        if not any(f'"agent":"{host_id}"' in read_text(os.path.join(folder, f)) for f in files):
            raise _Broken(f"the hook of {host_id} ran, and recorded nothing")

    def call(self) -> None:
        argv = command("exec", "--", "sh", "-c", _CALL)
        if os.path.exists(self._env_file) and shutil.which("bash"):
            # On the shell route, a host puts the hook's line in front of each call.
            ending = f"pwd -P >| {quote(self._folder)}/cwd"
            argv = [
                "bash",
                "-c",
                f"{read_text(self._env_file)}: && eval {quote(_CALL)} && {ending}",
            ]
        self._run("a test call", argv, _STATUS)

    def query(self) -> None:
        argv = command("sql", "SELECT outcome, exit_code FROM calls", "--format", "json")
        rows = json.loads(self._run("the query for a test call", argv))
        if rows != [{"outcome": "failed", "exit_code": _STATUS}]:
            raise _Broken(f"a test call that exited with {_STATUS} gave the rows {rows}")
