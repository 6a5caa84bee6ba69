"""Tell which files of a project's source a call edited."""

import os

from harnez.hosts.base import Host, Json
from harnez.hosts.tools import tool_effect
from harnez.shell.effects import EDIT

_PROSE = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc", ".log")
_PROSE_NAMES = ("readme", "license", "licence", "changelog", "notice", "authors")
_SETTINGS_AS_TEXT = ("requirements", "constraints", "cmakelists")


def is_edit(host: Host, call: Json) -> bool:
    """A command that edits and then fails has edited all the same."""
    if command := call.get("command"):
        from harnez.shell.classify import classify

        return (
            call.get("status") not in ("denied", "cancelled") and classify(command).effect == EDIT
        )
    return call.get("status") == "ok" and tool_effect(host.id, call.get("tool", "")) == EDIT


def edited_source(host: Host, call: Json, root: str) -> list[str]:
    """Return paths from `root`. What a command does not name is not known."""
    if not is_edit(host, call):
        return []
    named = _named_in(call["command"]) if call.get("command") else [call.get("file")]
    top = os.path.realpath(root)
    paths = (os.path.realpath(os.path.join(call.get("cwd") or root, n)) for n in named if n)
    inside = (os.path.relpath(path, top) for path in paths if path.startswith(f"{top}/"))
    return [path for path in inside if not _is_prose(path)]


def _named_in(command: str) -> list[str]:
    from harnez.shell.steps import Steps
    from harnez.shell.tasks import operands

    names = []
    for step in Steps(command).flattened():
        if step.effect == EDIT and not step.check and step.name not in ("git", "patch"):
            is_redirected = step.output_file and step.program.prints
            names += [step.output_file or ""] if is_redirected else operands(step.arguments)[-1:]
    return [name for name in names if os.path.splitext(name)[1][1:].isalnum() and "\0" not in name]


def _is_prose(path: str) -> bool:
    name = os.path.basename(path).lower()
    if name.startswith(_SETTINGS_AS_TEXT):
        return False
    return name.endswith(_PROSE) or name in _PROSE_NAMES or path.startswith(("docs/", "doc/"))
