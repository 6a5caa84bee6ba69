"""Name a failure, so that the same fault groups across sessions and different ones stay apart."""

from __future__ import annotations

from harnez.hashing import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple

    class Signature(NamedTuple):
        id: str
        text: str
        failure_class: str
else:
    from collections import namedtuple

    Signature = namedtuple("Signature", "id text failure_class")

__all__ = ["Signature", "failure_summary", "sign"]

_CLASSES = {
    "command not found": "missing_program",
    "no module named": "missing_module",
    "permission denied": "permission",
    "string to replace": "edit_mismatch",
    "no such file": "missing_file",
    "does not exist": "missing_file",
    "connection refused": "network",
    "assert": "test_failure",
    "failed in": "test_failure",
}


def sign(
    program: str | None, error: str | None, exit_code: int | None, timed_out: bool
) -> Signature:
    """Return the signature of one failed call; it depends on the arguments alone."""
    import re

    lines = [line.strip() for line in (error or "").splitlines() if line.strip()]
    known = ((n, kind) for n in lines for words, kind in _CLASSES.items() if words in n.lower())
    line, kind = next(known, (lines[-1] if lines else "", "other"))
    line = re.sub(r"\d+", "<n>", re.sub(r"\S*/\S+", "<path>", line[:300]))
    if timed_out:
        line, kind = "timed out", "timeout"
    text = f"{program or 'shell'}: {line or f'exit {exit_code}'}"[:200]
    return Signature(short_hash(text), text, kind)


def failure_summary(output: str) -> str | None:
    """Return the line in which a test runner or compiler reports failure, if there is one."""
    tail = output[-4000:]
    if " failed" not in tail:
        return None
    import re

    found = re.search(r"(?m)^=* ?([1-9]\d* failed\b.* in [\d.]+s)", tail)
    return found[1] if found else None
