"""The one shape of every refusal, warning and failed check."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class Instruction:
    """`<where>:<field> — <what is wrong, the fix, and why> [<where the rule is set>]`."""

    __slots__ = ("field", "source", "text", "where")

    def __init__(self, where: str, field: str, text: str, source: str = "harnez") -> None:
        self.where = where
        self.field = field
        self.text = text
        self.source = source

    def __str__(self) -> str:
        return printable(f"{self.where}:{self.field} — {self.text} [{self.source}]")

    def __repr__(self) -> str:
        return f"Instruction({str(self)!r})"

    def as_dict(self) -> dict[str, str]:
        return {
            "path": self.where,
            "field": self.field,
            "instruction": self.text,
            "source": self.source,
        }


class Refusal(Exception):
    """Ends a command with instructions. Exit code 2 is for a mistake in the arguments."""

    def __init__(self, *instructions: Instruction, exit_code: int = 1) -> None:
        super().__init__("\n".join(map(str, instructions)))
        self.instructions = instructions
        self.exit_code = exit_code


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, OSError) and error.strerror:
        problem = f"{error.strerror}. Check the path, its permissions and the free space."
        return Refusal(Instruction(str(error.filename or "harnez"), "file", problem))
    problem = (
        f"{type(error).__name__}: {error}. This is a bug in harnez. Run the command again as "
        "`harnez --debug …` and report what it prints."
    )
    return Refusal(Instruction("harnez", "internal", problem))


def printable(text: str) -> str:
    """Return `text` as one line that cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(value: object, limit: int = 80) -> str:
    """Quote someone's value for a message, cut to a readable length."""
    text = str(value)
    return f'"{text}"' if len(text) <= limit else f'"{text[: limit - 1]}…"'


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def closest(word: str, options: Iterable[str]) -> list[str]:
    """Return all of `options`, the most like `word` first."""
    from difflib import SequenceMatcher

    return sorted(options, key=lambda o: -SequenceMatcher(None, word.lower(), o.lower()).ratio())


def warn(message: Instruction | Refusal | str) -> None:
    """Write to stderr, which may be closed, full, or set to an encoding without a dash."""
    try:
        os.write(2, f"{message}\n".encode(errors="replace"))
    except OSError:
        pass
