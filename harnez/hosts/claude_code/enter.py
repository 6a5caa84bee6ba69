"""The `shell` route: the snippet has replaced the client's shell with this process."""

from __future__ import annotations

import os

from harnez.core.platform import original_environment, stat_field
from harnez.hosts.claude_code.directive import split_directive
from harnez.hosts.claude_code.intents import take_intent
from harnez.hosts.claude_code.script import ClientScript
from harnez.hosts.sessions import current_session
from harnez.runner.child import Runner, die_of
from harnez.runner.execute import Request, execute
from harnez.shell.markers import markers_in_text

# With its sandbox on, the client lists the shell's variables in the way that it runs a call.
_CLIENT_PROBE = "echo '--- claude-code-env-keys ---'"

_SCRIPT_VARIABLE = "__CLAUDE_CC_COMMAND_TEXT"


def main(arguments: list[str]) -> int:
    """`arguments` are the shell, its options (`$-` and `$BASHOPTS`) and the client's script."""
    shell, options, text = arguments
    hidden = os.environ.get(_SCRIPT_VARIABLE)
    script = ClientScript(hidden or text)
    request = Request()
    request.host = "claude-code"
    if script.command is not None:
        directive, request.command = split_directive(script.command)
        request.markers = markers_in_text(request.command)
        directive = directive or take_intent(request.command)
        if directive:
            request.host_call_id = directive.call_id
            request.timeout, request.background = directive.timeout, directive.background
    if not script.has_snippet:
        request.env["HARNEZ_INNER"] = str(os.getpid())
    is_login = "l" in options.partition(":")[0] or "login_shell" in options
    if hidden:
        request.env[_SCRIPT_VARIABLE] = script.without_harnez(request.command)
    else:
        text = script.without_harnez(request.command)
    request.argv = [shell, "-c", *["-l"] * is_login, text]
    if (request.command or "").endswith(_CLIENT_PROBE):
        Runner().become(request.argv, {**original_environment(), **request.env})
    request.knows_intent = script.command is not None
    _rename("harnez")
    result = execute(request, lambda: current_session(agent=request.host))
    if result.killed_by:
        die_of(result.killed_by)
    return result.exit_code


def _rename(title: str) -> None:
    """Keep this process out of an agent's `pkill python` and `pgrep -f my-server`."""
    try:
        with open("/proc/self/comm", "wb", buffering=0) as name:
            name.write(title.encode())
        start, end = stat_field("self", 48), stat_field("self", 49)
        if start:
            with open("/proc/self/mem", "r+b", buffering=0) as memory:
                memory.seek(start)
                memory.write(title.encode().ljust(end - start, b"\0"))
    except OSError:
        pass
