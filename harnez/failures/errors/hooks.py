"""Read the report of a runner of git hooks, which gives each hook a line of dots and a result."""

import re
from typing import NamedTuple

_FAILED = r"(?m)^([^\n.].{0,80}?)\.{3,}+Failed$"
_RESULT = r"(?m)^.{1,80}?\.{3,}+(?:\(.*\))?(?:Passed|Failed|Skipped)$"
_NOTE = r"(?m)^- (hook id|exit code|duration): (.*)\n?"
MODIFIED = "files were modified by this hook"


class FailedHook(NamedTuple):
    id: str
    output: str
    """What the hook printed, or whatever a filter has left after its title."""
    is_whole: bool


def failed_hook(text: str) -> FailedHook | None:
    """Return the first hook that failed. `text` is made of stripped lines."""
    found = re.search(_FAILED, text) if "...Failed" in text else None
    if not found:
        return None
    section = re.split(_RESULT, text[found.end() :], maxsplit=1)[0]
    name = dict(re.findall(_NOTE, section)).get("hook id")
    # A hook's title is nearly always its id with spaces.
    title = found[1].replace(" ", "-")
    return FailedHook(name or title, re.sub(_NOTE, "", section).strip(), is_whole=bool(name))
