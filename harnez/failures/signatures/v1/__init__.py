"""Version 1 of the signature rules. It is released, so nothing here may change an id."""

from harnez.core.hashing import short_hash
from harnez.failures.signatures.base import FailedCall, Signature
from harnez.failures.signatures.v1.error_line import error_line
from harnez.failures.signatures.v1.normalise import normalise, printable
from harnez.failures.signatures.v1.program import program_of

MAX_TEXT_CHARS = 200
MAX_PROGRAM_CHARS = 80
NAME_WHAT_IS_MISSING = ("missing_module", "missing_program", "dependency")
BY_EXIT_CODE = {
    124: ("timed out", "timeout"),
    126: ("cannot execute", "permission"),
    127: ("command not found", "missing_program"),
    134: ("aborted", "crash"),
    137: ("killed", "resource"),
    139: ("segmentation fault", "crash"),
}


def sign(call: FailedCall) -> Signature:
    program = (program_of(call.command) if call.command else call.program) or call.tool
    # What a program had printed when it was stopped says nothing about why it was slow.
    line, failure_class = (
        ("timed out", "timeout") if call.timed_out else _describe(call.error, call.exit_code)
    )
    name = printable(program[:MAX_PROGRAM_CHARS])
    if failure_class == "other" and name == "git" and line.startswith(("fatal:", "error:")):
        failure_class = "version_control"
    line = line.removeprefix(f"{name}: ")
    text = (f"{name}: {line}" if name else line)[:MAX_TEXT_CHARS].rstrip()
    return Signature(short_hash(text), text, failure_class)


def _describe(error: str | None, exit_code: int | None) -> tuple[str, str]:
    line, failure_class = error_line(error or "")
    silent = (f"exit {exit_code}" if exit_code else "failed", "other")
    if exit_code is not None and exit_code < 0:  # Killed by a signal, as `subprocess` puts it.
        exit_code = 128 - exit_code
    by_code = BY_EXIT_CODE.get(exit_code or 0, silent)
    line = normalise(line, keep_names=failure_class in NAME_WHAT_IS_MISSING)
    if not line or (not failure_class and by_code != silent):
        return by_code
    return line, failure_class or "other"
