"""Name a failure, so that the same fault groups across sessions and different ones stay apart."""

from __future__ import annotations

from harnez.capture.signatures.summary import failure_summary
from harnez.hashing import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple

    class Signature(NamedTuple):
        id: str
        text: str
        failure_class: str
else:
    from collections import namedtuple  # The same type, without the cost of importing `typing`.

    Signature = namedtuple("Signature", "id text failure_class")

__all__ = ["Signature", "failure_summary", "sign"]

LONGEST_TEXT = 200
_LONGEST_PROGRAM = 80
_NAME_WHAT_IS_MISSING = ("missing_module", "missing_program", "dependency")
_BY_EXIT_CODE = {
    124: ("timed out", "timeout"),
    126: ("cannot execute", "permission"),
    127: ("command not found", "missing_program"),
    134: ("aborted", "crash"),
    137: ("killed", "resource"),
    139: ("segmentation fault", "crash"),
}


def sign(
    program: str | None, error: str | None, exit_code: int | None, timed_out: bool
) -> Signature:
    """Return the signature of one failed call; it depends on the arguments alone."""
    from harnez.capture.signatures.normalise import printable

    # What a program had printed when it was stopped says nothing about why it was slow.
    line, failure_class = ("timed out", "timeout") if timed_out else _describe(error, exit_code)
    name = printable((program or "")[:_LONGEST_PROGRAM])
    if failure_class == "other" and name == "git" and line.startswith(("fatal:", "error:")):
        failure_class = "version_control"
    line = line.removeprefix(f"{name}: ")
    text = (f"{name}: {line}" if name else line)[:LONGEST_TEXT].rstrip()
    return Signature(short_hash(text), text, failure_class)


def _describe(error: str | None, exit_code: int | None) -> tuple[str, str]:
    from harnez.capture.signatures.normalise import normalise
    from harnez.capture.signatures.telling import telling_line

    line, failure_class = telling_line(error or "")
    silent = (f"exit {exit_code}" if exit_code else "failed", "other")
    if exit_code is not None and exit_code < 0:  # Killed by a signal, as `subprocess` puts it.
        exit_code = 128 - exit_code
    by_code = _BY_EXIT_CODE.get(exit_code or 0, silent)
    line = normalise(line, keep_names=failure_class in _NAME_WHAT_IS_MISSING)
    if not line or (not failure_class and by_code != silent):
        return by_code
    return line, failure_class or "other"
