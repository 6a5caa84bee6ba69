"""What one of the built-in checks returns."""

from typing import NamedTuple

from harnez.core.errors import Instruction


class CheckResult(NamedTuple):
    violations: list[Instruction]
    checked: str = ""
    """How much was checked, such as "3 files"."""
