"""Find a call's shell by the script that Gemini gives it. The person's `!` gets another script."""

from __future__ import annotations

import os

from harnez.core import platform
from harnez.core.platform import Process
from harnez.hosts.markers import split_markers
from harnez.hosts.shells import inside_sandbox
from harnez.shell.programs import program_named

_OPENING = """(\n  trap 'jobs -p > "$_bgpids_file"' EXIT\n"""
_CLOSING = "\n)\n__code=$?\nexit $__code"
_WITHOUT_QUOTES = str.maketrans("", "", "'\"\\")


def script_for(command: str) -> str:
    return f"_bgpids_file=/dev/null\n{_OPENING}{command}{_CLOSING}"


def find_shell(command: str, children: list[Process]) -> Process | None:
    forms = {command.strip(), split_markers(command)[0].strip()}
    for child in children:
        shell = inside_sandbox(child, ("bwrap",))
        script = (platform.command_line(shell.id) or [""])[-1] if shell else ""
        inner = script.partition(_OPENING)[2].removesuffix(_CLOSING).strip()
        if inner and any(inner == form or _is_unwrapped(inner, form) for form in forms):
            return shell
    return None


def _is_unwrapped(inner: str, command: str) -> bool:
    """Of `bash -c '…'`, Gemini runs only what is in the quotes."""
    wrapper, _, quoted = command.partition(" -c ")
    is_shell = program_named(os.path.basename(wrapper.partition(" ")[0])).kind == "shell"
    return is_shell and (
        quoted.translate(_WITHOUT_QUOTES).strip() == inner.translate(_WITHOUT_QUOTES).strip()
    )
