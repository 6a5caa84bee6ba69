"""The `rewrite` route: wrap a host's command in `harnez exec`, and unwrap it for the record."""

from __future__ import annotations

import os

from harnez.core.installation import ISOLATED
from harnez.core.text import shell_quote
from harnez.shell.markers import markers_in_text

_SIGN = "/entry.py exec --host "


def wrap(
    command: str,
    host_id: str,
    *,
    call: str | None = None,
    session: str | None = None,
    timeout: float | None = None,
    background: bool = False,
) -> str | None:
    """Return the wrapped command; None for one that is wrapped already, or only rates."""
    if unwrap(command) != command:
        return None
    if "harnez" in command:
        from harnez.shell.classify import classify

        if classify(command).only_rates or markers_in_text(command).only_execs:
            return None
    shell = os.environ.get("SHELL", "")
    shell = shell if os.path.basename(shell) in ("bash", "zsh") else "bash"
    values = {"--call": call, "--session": session, "--timeout": timeout and f"{timeout:.3f}"}
    flags = [word for flag, value in values.items() if value for word in (flag, value)]
    if background:
        flags.append("--background")
    words = ["--host", host_id, *flags, "--", shell, "-c", command]
    return f"{ISOLATED} exec {' '.join(map(shell_quote, words))}"


def unwrap(command: str) -> str:
    """Return the agent's own command, given one that `wrap` may have made."""
    if " exec --host " not in command:
        return command
    import shlex

    try:
        words = shlex.split(command.removeprefix("exec "))
    except ValueError:
        return command
    is_ours = _SIGN in " ".join(words[3:7]) and words[1:3] == ["-I", "-S"] and words[-2] == "-c"
    return words[-1] if is_ours else command
