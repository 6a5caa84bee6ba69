"""The `rewrite` route: wrap a host's command in `harnez exec`, and unwrap it for the record."""

import os
import re
import shlex

from harnez.core.launcher import ISOLATED
from harnez.core.text import shell_quote
from harnez.shell.markers import markers_in_text
from harnez.shell.parse import parse

_SIGN = "/entry.py exec --host "
_SHELL_RULES = ("bash(", "shell(")
_OTHER_TOOLS = ("mcp__", "WebFetch", "WebSearch", "Agent", "Task", "Skill")
"""Hosts apply the rules of any other tool, such as those for files, to commands too."""


def rewritten(
    command: str,
    host_id: str,
    rules: list[str],
    *,
    launcher: str = "",
    call: str | None = None,
    timeout: float | None = None,
    background: bool = False,
) -> str:
    """Return what the host is to run: the wrapped command, unless a rule must see it.

    `rules` are the host's deny and ask rules. Allowing the wrapper allows all that is in it, so
    one that the agent has typed comes off too.
    """
    own = unwrap(command)
    if own != command and len(parse(command).commands) > 1:
        return command
    if any(could_match(rule, own) for rule in rules):
        return own
    if own != command:
        return command
    if "harnez" in command:
        from harnez.shell.classify import classify

        if classify(command).only_rates or markers_in_text(command).only_execs:
            return command
    shell = os.environ.get("SHELL", "")
    shell = shell if os.path.basename(shell) in ("bash", "zsh") else "bash"
    values = {"--call": call, "--timeout": timeout and f"{timeout:.3f}"}
    flags = [word for flag, value in values.items() if value for word in (flag, value)]
    if background:
        flags.append("--background")
    words = ["--host", host_id, *flags, "--", shell, "-c", command]
    return f"{launcher}{ISOLATED} exec {' '.join(map(shell_quote, words))}"


def could_match(rule: str, command: str) -> bool:
    """Tell whether a host might apply `rule` to `command`, however it reads the two.

    It cannot if one of the rule's words is nowhere in the command, and no expansion could make it.
    """
    if not rule.lower().startswith(_SHELL_RULES):
        return not rule.startswith(_OTHER_TOOLS)
    if "$" in command or "`" in command:
        return True
    pattern, text = (re.sub(r"""['"]|\\\n?""", "", each.lower()) for each in (rule, command))
    words = re.findall(r"(\*?)([^\W_]+)", pattern.partition("(")[2])
    return all(re.search(word if star else rf"(?<![^\W_]){word}", text) for star, word in words)


def unwrap(command: str) -> str:
    """Return the agent's own command, given one that `rewritten` may have wrapped."""
    if " exec --host " not in command:
        return command
    try:
        words = shlex.split(command.removeprefix("exec "))
    except ValueError:
        return command
    is_ours = _SIGN in " ".join(words[3:7]) and words[1:3] == ["-I", "-S"] and words[-2] == "-c"
    return words[-1] if is_ours else command
