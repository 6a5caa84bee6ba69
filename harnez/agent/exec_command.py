"""The arguments of `harnez exec`."""

from __future__ import annotations

import os

from harnez.core.durations import parse_duration
from harnez.core.errors import HarnezError, Instruction
from harnez.core.flags import read_flags
from harnez.hosts import HOSTS
from harnez.hosts.sessions import current_session
from harnez.runner.child import die_of
from harnez.runner.execute import Request, execute
from harnez.runner.limits import NOT_RUN, not_a_duration
from harnez.runner.signal_sentinel import is_in_foreground

# --host and --call are private: the `rewrite` route writes them.
FLAGS = {
    "--timeout": True,
    "--background": False,
    "--expect-failure": False,
    "--ticket": True,
    "--session": True,
    "--host": True,
    "--call": True,
}
_SIGINT = 2


def main(arguments: list[str]) -> int:
    flags, words = read_flags("exec", arguments, FLAGS, exit_code=NOT_RUN)
    request = Request()
    request.set_command(words)
    if not request.argv:
        problem = "there is no command to run. Put one after --, as in: harnez exec -- make test"
        raise HarnezError(Instruction("harnez exec", "COMMAND", problem), exit_code=NOT_RUN)
    if "--timeout" in flags:
        request.timeout = parse_duration(flags["--timeout"])
        if request.timeout is None:
            bad = not_a_duration("--timeout", flags["--timeout"], "the command was not run")
            raise HarnezError(bad, exit_code=NOT_RUN)
    request.background = "--background" in flags
    request.expect_failure = "--expect-failure" in flags
    request.ticket = flags.get("--ticket")
    for flag in ("--ticket", "--session", "--expect-failure"):
        if flag in flags:
            request.kept_flags += [flag, flags[flag]] if FLAGS[flag] else [flag]
    request.host = flags.get("--host")
    request.host_call_id = flags.get("--call")
    request.is_in_agent = bool(request.host) or any(map(os.environ.get, HOSTS.values()))
    result = execute(request, lambda: current_session(flags.get("--session"), request.host))
    # A shell leaves its loop on Ctrl-C only if the command died of it. It reports 130 either way.
    if result.killed_by == _SIGINT and os.getsid(0) != os.getpid() and is_in_foreground():
        die_of(_SIGINT)
    return result.exit_code
