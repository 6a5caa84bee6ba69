"""Run harnez's commands in the test's own process, which saves starting one."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, chdir, contextmanager
from unittest import mock

from harnez.cli.main import main
from tests.scratch import Scratch

# These replace or end their process, or are about processes.
_OWN_PROCESS = {"exec", "hook", "rate", "_watch", "daemon", "dashboard", "mcp", "--debug"}
# Python reads these variables only as it starts.
_READ_AT_START = ("PYTHON", "LANG", "LC_")


class QuickScratch(Scratch):
    """A scratch home that starts a process for a command only where that could matter."""

    def run(self, *arguments, **options):
        arguments, env = list(map(str, arguments)), options.get("env") or {}
        if (
            _OWN_PROCESS.intersection(arguments[:1])
            or options.keys() - {"cwd", "env", "input"}
            or any(name.startswith(_READ_AT_START) for name in env)
            or threading.current_thread() is not threading.main_thread()
        ):
            return super().run(*arguments, **options)
        with environment(self.variables(env)), chdir(options.get("cwd", self.project)):
            return _run_here(arguments, options.get("input") or "")


@contextmanager
def environment(variables):
    """Give this process these variables and no others, with the time zone that they name."""
    try:
        with mock.patch.dict(os.environ, variables, clear=True):
            time.tzset()
            yield
    finally:
        time.tzset()


def _run_here(arguments, text):
    with ExitStack() as stack:
        stdin, stdout, stderr = (
            stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8")) for _ in range(3)
        )
        stdin.write(text)
        stdin.seek(0)
        with _stream("stdin", 0, stdin), _stream("stdout", 1, stdout), _stream("stderr", 2, stderr):
            status = _exit_status(arguments)
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(arguments, status, stdout.read(), stderr.read())


def _exit_status(arguments):
    try:
        main(arguments)
    except SystemExit as end:
        return end.code or 0


@contextmanager
def _stream(name, descriptor, file):
    """Point a standard stream at a file. Warnings and child processes use the descriptor."""
    saved = os.dup(descriptor)
    os.dup2(file.fileno(), descriptor)
    mode = "w" if descriptor else "r"
    try:
        with (
            open(descriptor, mode, 1, "utf-8", "backslashreplace", closefd=False) as stream,
            mock.patch.object(sys, name, stream),
        ):
            yield
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)
