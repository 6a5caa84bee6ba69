"""Tell what a tool other than the shell does, by its host's word or else by its name."""

from __future__ import annotations

from harnez.hosts import HOSTS, adapter

_BOOKKEEPING = r"todo|plan|harnez|question|skill|output|^task."
_EDITING = (
    r"^(multi|notebook|str_?replace_?)?(edit|write|create|delete)(_?file|or)?$"
    r"|^(apply_?)?patch$|^(str_?)?replace$|(edit|write)_file$"
)
_READING = r"read|grep|glob|search|fetch|list|view|^ls$"
_WAITING = (
    r"(^|[_.])(a?wait|sleep|poll)(_|$)|wakeup$|^monitor$|^read_(bash|powershell|background_output)$"
)


def is_waiting_tool(tool: str) -> bool:
    import re

    return bool(re.search(_WAITING, tool.lower()))


def is_rating_tool(tool: str) -> bool:
    """Each host has its own prefix for MCP tools."""
    return tool.endswith("harnez_rate")


def tool_effect(agent: str | None, tool: str) -> str | None:
    """Return `EDIT`, `OTHER`, or None for a tool that leaves things as they were."""
    import re

    from harnez.shell.effects import EDIT, OTHER

    if agent in HOSTS and tool in adapter(agent).edit_tools:
        return EDIT
    name = tool.lower()
    if re.search(_BOOKKEEPING, name):
        return None
    if re.search(_EDITING, name):
        return EDIT
    return None if re.search(_READING, name) else OTHER
