"""Take out of an output what is no part of its messages."""

import re

from harnez.core.text import without_escapes
from harnez.shell.start_up import without_start_up_lines

MAX_ERROR_CHARS = 8_000
MAX_LINE_LENGTH = 400

_TASK = (
    r"(?:test|build|lint|type-?check|check|compile|format|e2e|dev|generate)(?:[:-][\w:-]{1,30})?"
)
# What task runners put before each line of a task's output.
_PREFIXES = (
    # mise and concurrently. A level of logging is no task.
    r"\[(?!(?i:error|fatal|warn|warning|notice|info|debug)\]|[A-Z_]+\])[\w@:./-]{1,60}\]",
    # turbo, `pnpm -r` and `bun --filter`. `Unknown format: ` starts a sentence.
    rf"(?!(?i:error|fail)|[A-Z][a-z]+ )@?[\w./-]{{1,60}}+[: ]{_TASK}:",
    r"[\w.-]{1,60}-\d{1,2} {1,40}\|",  # docker compose
    r"#\d{1,3} \d+\.\d+",  # docker build
    r"nox >",
    r"[│┃]",  # The side of a box around a message
)
_PREFIX = rf"(?m)^(?:{'|'.join(_PREFIXES)})(?: |$)"


def plain_text(output: str) -> str:
    """Return `output` without colours, carriage returns and the prefixes of its lines."""
    text = without_escapes(output).replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(_PREFIX, "", text)


def text_of(error: str, command: str = "") -> str:
    """Return the stripped lines of a command's error, none of them blank."""
    error = without_start_up_lines(error, command)
    if len(error) > MAX_ERROR_CHARS:
        error = f"{error[: MAX_ERROR_CHARS // 2]}\n{error[-MAX_ERROR_CHARS // 2 :]}"
    lines = map(str.strip, plain_text(error).splitlines())
    return "\n".join(line[:MAX_LINE_LENGTH] for line in lines if line)
