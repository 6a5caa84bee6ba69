"""Find out what is wrong with an installation, and say how to fix it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from harnez.core.errors import Instruction, as_harnez_error
from harnez.core.text import printable


@dataclass(frozen=True)
class Finding:
    """One line of `harnez doctor`."""

    status: Literal["ok", "warning", "problem"]
    """A problem is wrong now and has a fix. A warning is about the past, or is in doubt."""
    message: str


def ok(text: str) -> Finding:
    return Finding("ok", printable(text))


def warning(where: str, field: str, text: str) -> Finding:
    return warning_from(Instruction(where, field, text))


def warning_from(instruction: Instruction) -> Finding:
    return Finding("warning", str(instruction))


def problem(where: str, field: str, text: str) -> Finding:
    return problem_from(Instruction(where, field, text))


def problem_from(instruction: Instruction) -> Finding:
    return Finding("problem", str(instruction))


def guarded(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Yield a check's findings, and any error of its own as a problem, so that the others run."""
    try:
        yield from findings
    except Exception as error:
        yield from map(problem_from, as_harnez_error(error).instructions)
