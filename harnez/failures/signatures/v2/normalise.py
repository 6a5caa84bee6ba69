"""Version 1's steps, but for the one that took the `s` off any word after a number."""

import re
from functools import lru_cache

from harnez.failures.signatures.v1.normalise import (
    NUMBERS,
    PATHS,
    RELATIVE_PATHS,
    WORDING,
    printable,
)

_NO_PLURALS = (
    r"[a-z]*(?:is|us)|[hw]?as|does|its|always|exists|exceeds|expires|contains|requires|needs"
    r"|differs|depends|belongs|appears|seems|uses|expects|fails"
)
_SINGULAR = ("<n>", rf"(<n> (?!(?:{_NO_PLURALS})\b)[a-z]+?)(?:(?<=ch)es|(?<!s)s)\b", r"\1")
_NUMBERS = [_SINGULAR if step[2] == r"\1" else step for step in NUMBERS]
# Claude Code's zsh calls itself `(eval)`.
_EVAL = ("(eval)", r"^\(eval\):(?=\S*\d+: )", "zsh:")
_BUILTIN = ("zsh:", r"^zsh:([a-z]+):\d+: ", r"\1: ")
_CHOICES = (". Available ", r"\. Available \w+: .*", "")
# The branches and marks with which some programs draw a report.
_DRAWING = ("", r"^(?:(?:[`|]->|[╰├]─▶|[x\u00d7](?= [A-Z])|= note:) )+", "")
_GOAL = (
    "Failed to execute goal ",
    r"^.*?Failed to execute goal .*?on project \S+: (?:Execution \S+ of goal \S+ failed: )?",
    "",
)
_WORDING = (_DRAWING, _GOAL, _EVAL, _BUILTIN, _CHOICES, *WORDING)


@lru_cache(maxsize=512)
def normalise(line: str, keep_names: bool) -> str:
    """With `keep_names`, `@scope/pkg` and `zlib.h` are the names of what is missing, not paths."""
    line = printable(line)
    steps = (*_WORDING, *PATHS, *(() if keep_names else RELATIVE_PATHS), *_NUMBERS)
    for needed, pattern, replacement in steps:
        if needed in line:
            line = re.sub(pattern, replacement, line)
    return line.strip(" .:,=")
