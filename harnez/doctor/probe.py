"""Send one call all the way to a row, with real processes, in a store that is thrown away."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harnez.core import store_files
from harnez.core.environment import shared_environment
from harnez.core.files import read_text
from harnez.core.launcher import own_command
from harnez.doctor import Finding, ok, problem
from harnez.hosts import adapter
from harnez.hosts.base import Host
from harnez.hosts.watched import WatchedHooks
from harnez.install.template import hook_command
from harnez.runner.limits import TIMED_OUT

_SESSION = "harnez-doctor"
_SLOW_CALL = "HTO=100ms sleep 30"
_CALL, _STATUS = "sh -c 'exit 7'", 7
_TIMEOUT = 60
_FIX = "Reinstall harnez, then run `harnez install`."


class _ProbeError(Exception):
    pass


def check_end_to_end(routes: dict[str, str]) -> Iterator[Finding]:
    """Check that a test call becomes a row, through each host's hook.

    `routes` has the route of each installed host. What a repository's settings hold is never run.
    """
    with tempfile.TemporaryDirectory(prefix="harnez-doctor-") as folder:
        probe = _Probe(folder)
        try:
            for host_id, route in routes.items():
                probe.check_host(adapter(host_id), route)
            probe.check_call()
        except _ProbeError as broken:
            yield problem("harnez doctor", "probe", f"{broken}. {_FIX}")
        else:
            hooks = f"the hook of {', '.join(routes)} answered, and " if routes else ""
            yield ok(f"{hooks}a test call became a row in a scratch store")


class _Probe:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._store = os.path.join(folder, "store")
        self._env = shared_environment() | {
            "HARNEZ_HOME": self._store,
            "XDG_CONFIG_HOME": folder,
            "HARNEZ_NO_DAEMON": "1",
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
                timeout=_TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise _ProbeError(f"{step} did not run to its end ({type(error).__name__})") from None
        if done.returncode != status:
            said = done.stderr.strip().rpartition("\n")[2] or "no message"
            raise _ProbeError(f"{step} exited with {done.returncode}, not {status} ({said})")
        return done.stdout

    def check_host(self, host: Host, route: str) -> None:
        """Check that a host's hook records a session's start, and that a slow call is stopped."""
        self._env |= host.hooks.probe_environment(self._folder)
        payload = json.dumps(host.hooks.probe_payload(_SESSION, self._folder))
        step = f"the hook of {host.id}"
        self._run(step, ["sh", "-c", hook_command(host.id, route)], stdin=payload)
        journal = Path(self._store, store_files.JOURNAL.name).glob("*")
        if not any(f'"agent":"{host.id}"' in read_text(file) for file in journal):
            raise _ProbeError(f"{step} ran, and recorded nothing")
        step = f"a test of the time limit in {host.title}"
        if argv := host.hooks.probe_call(_SLOW_CALL, _SESSION, self._folder):
            self._run(step, argv, TIMED_OUT)
        if route == "shell" and isinstance(host.hooks, WatchedHooks):
            self._check_watchdog(step, host.hooks)

    def _check_watchdog(self, step: str, hooks: WatchedHooks) -> None:
        """Check that the watchdog stops a slow call, with this process playing the client."""
        host = hooks.host
        call = hooks.probe_watched(_SLOW_CALL, _SESSION, self._folder)
        if call is None or not shutil.which("bash"):
            return

        def run_hook(gate: str, **more: int) -> None:
            payload = json.dumps(call.payload | more, separators=(",", ":"))
            self._run(step, ["sh", "-c", hook_command(host.id, "shell", gate)], stdin=payload)

        if not host.has_shim:
            run_hook("before")
        with subprocess.Popen(
            ["bash", "-c", call.script],
            env=self._env | call.variables,
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as shell:
            if host.has_shim:
                run_hook("", pid=os.getpid(), shell_pid=shell.pid)
        if shell.returncode != -signal.SIGTERM:
            raise _ProbeError(f"{step} was not stopped")

    def check_call(self) -> None:
        """Check that a call through `exec` becomes a row."""
        self._run("a test call", own_command("exec", "--", "sh", "-c", _CALL), _STATUS)
        query = "SELECT outcome, exit_code FROM calls WHERE agent IS NULL"
        argv = own_command("sql", query, "--format", "json")
        rows = json.loads(self._run("the query for a test call", argv))
        if rows != [{"outcome": "failed", "exit_code": _STATUS}]:
            raise _ProbeError(f"a test call that exited with {_STATUS} gave the rows {rows}")
