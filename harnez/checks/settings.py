"""What a built-in check takes and returns: the `[checks]` settings in force, and its result."""

import os
from typing import NamedTuple

from harnez.config.load import Loaded
from harnez.core.errors import Instruction


class CheckResult(NamedTuple):
    violations: list[Instruction]
    checked: str = ""
    """How much was checked, such as "3 files"."""


class CheckSettings:
    def __init__(self, loaded: Loaded) -> None:
        self.loaded = loaded
        self.checks = loaded.config.checks

    def source(self, key: str) -> str:
        """Name the file and key of a setting such as `commit.types`, for a message's brackets."""
        path = self.loaded.sources.get(f"checks.{key.partition('.')[0]}")
        if not path:
            return "harnez"
        prefix = "tool.harnez." if os.path.basename(path) == "pyproject.toml" else ""
        return f"{path}:{prefix}checks.{key}"

    def problems(self, table: str) -> list[Instruction]:
        """Return the config mistakes that may have made harnez ignore `[checks.<table>]`.

        Without these a typo would turn a check off, and everything would pass.
        """
        others = [name for name in self.checks.__struct_fields__ if name != table]
        return [
            problem
            for problem in self.loaded.problems_of("checks")
            if not any(name in others for name in problem.field.split(".")[1:2])
        ]
