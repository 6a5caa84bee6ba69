"""Take off a program's output what task runners and terminals add to it."""

import re

from harnez.core.text import without_escapes

_TASK = (
    r"(?:test|build|lint|type-?check|check|compile|format|e2e|dev|generate)(?:[:-][\w:-]{1,30})?"
)
_PREFIXES = (
    # mise and concurrently. A level of logging is no task.
    r"\[(?!(?i:error|fatal|warn|warning|notice|info|debug)\]|[A-Z_]+\])[\w@:./-]{1,60}\]",
    # turbo, `pnpm -r` and `bun --filter`. `Unknown format: ` starts a sentence.
    rf"(?!(?i:error|fail)|[A-Z][a-z]+ )@?[\w./-]{{1,60}}+[: ]{_TASK}:",
    r"[\w.-]{1,60}-\d{1,2} {1,40}\|",  # docker compose
    r"#\d{1,3} \d+\.\d+",  # docker build
    r"nox >",
)
_PREFIX = rf"(?m)^(?:{'|'.join(_PREFIXES)})(?: |$)"


def plain_text(output: str) -> str:
    """Return `output` without colours, carriage returns and the prefixes of its lines."""
    text = without_escapes(output).replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(_PREFIX, "", text)
