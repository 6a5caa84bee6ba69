"""One line of `harnez doctor`."""

from dataclasses import dataclass
from typing import Literal

from harnez.core.errors import Instruction
from harnez.core.text import printable


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "warning", "problem"]
    """A problem is wrong now and has a fix. A warning is about the past, or is in doubt."""
    message: str


def ok(text: str) -> Finding:
    return Finding("ok", printable(text))


def warning(where: str, field: str, text: str) -> Finding:
    return Finding("warning", str(Instruction(where, field, text)))


def problem(where: str, field: str, text: str) -> Finding:
    return problem_from(Instruction(where, field, text))


def problem_from(instruction: Instruction) -> Finding:
    return Finding("problem", str(instruction))
