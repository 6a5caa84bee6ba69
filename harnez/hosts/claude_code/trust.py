"""Find what in Claude Code's settings keeps harnez from working, or is left over from it."""

from collections.abc import Iterator

from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted
from harnez.hosts.reading import as_list
from harnez.hosts.settings import read_settings, setting


def problems(settings_files: list[str]) -> Iterator[Instruction]:
    for path in dict.fromkeys(settings_files):
        try:
            settings = read_settings(path)
        except HarnezError as error:
            yield from error.instructions
            continue
        for rule in as_list(setting(settings, "permissions", "allow")):
            if str(rule).startswith("Bash(# harnez"):
                problem = (
                    f"the rule {quoted(rule)} was saved from a comment that an earlier harnez "
                    "added to commands, and you never meant to allow it. Remove it."
                )
                yield Instruction(path, "permissions.allow", problem)
