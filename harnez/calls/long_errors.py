"""Keep the name of a failing test from being cut out of a long error."""

import re

from harnez.calls.context import MAX_ERROR_CHARS

_FAILED_TEST = (
    r"(?m)^[ \t]*(?:--- FAIL: |FAILED \S+::|\(fail\) |not ok \d|✕ |test .* FAILED$).{0,300}$"
)


def with_first_failure(error: str) -> str:
    """Return `error` with its first failing test in front, if only the middle names that."""
    head = MAX_ERROR_CHARS // 3
    found = re.search(_FAILED_TEST, error) if len(error) > MAX_ERROR_CHARS else None
    is_lost = found and head < found.end() and found.start() < len(error) - MAX_ERROR_CHARS + head
    return f"{found[0].strip()}\n{error}" if found and is_lost else error
