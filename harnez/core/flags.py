"""Read the flags of the hot path's commands, which cannot afford to import click."""

from __future__ import annotations

from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import closest


class HelpWanted(Exception):
    """Raised for `--help`, which the full command line then prints."""


def read_flags(
    command: str,
    arguments: list[str],
    flags: dict[str, bool],
    *,
    exit_code: int,
    mixed: bool = False,
) -> tuple[dict[str, str], list[str]]:
    """Split arguments into flags and words. `flags` tells for each whether it takes a value.

    The first word ends the flags, unless they may be `mixed`; `--` always does.
    """

    def refuse(flag: str, problem: str) -> HarnezError:
        return HarnezError(Instruction(f"harnez {command}", flag, problem), exit_code=exit_code)

    found: dict[str, str] = {}
    words: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        flag, equals, value = argument.partition("=")
        if argument == "--":
            break
        if argument in ("-h", "--help"):
            raise HelpWanted
        if flag in flags:
            if flags[flag] and not equals:
                value = next(rest, "")
            if flags[flag] and value.strip() in ("", "--"):
                raise refuse(flag, f"it needs a value. Write {flag} VALUE.")
            if equals and not flags[flag]:
                raise refuse(flag, f"it takes no value. Write {flag} alone.")
            found[flag] = value
        elif argument.startswith("--" if mixed else "-") and not (mixed and " " in argument):
            known = ", ".join(closest(flag, flags)[:3])
            raise refuse(flag, f"there is no such flag. Use one of {known}, or put it after --.")
        else:
            words.append(argument)
            if not mixed:
                break
    return found, [*words, *rest]
