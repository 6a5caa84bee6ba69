"""The one format of every error, warning and failed check."""

from __future__ import annotations

import os

from harnez.core.text import printable, shell_quote


class Instruction:
    """`<where>:<field> — <what is wrong, the fix, and why> [<where the rule is set>]`."""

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


class HarnezError(Exception):
    """Ends a command with instructions. Exit code 2 is for a mistake in the arguments."""

    def __init__(self, *instructions: Instruction, exit_code: int = 1) -> None:
        super().__init__("\n".join(map(str, instructions)))
        self.instructions = instructions
        self.exit_code = exit_code


def as_harnez_error(error: Exception) -> HarnezError:
    if isinstance(error, HarnezError):
        return error
    if isinstance(error, OSError) and error.strerror:
        problem = f"{error.strerror}. Check the path, its permissions and the free space."
        if isinstance(error, PermissionError) and isinstance(error.filename, str):
            problem = owner_problem(error.filename) or problem
        return HarnezError(Instruction(str(error.filename or "harnez"), "file", problem))
    problem = (
        f"{type(error).__name__}: {error}. This is a bug in harnez. Run the command again as "
        "`harnez --debug …` and report what it prints."
    )
    return HarnezError(Instruction("harnez", "internal", problem))


def warn(message: Instruction | HarnezError | str) -> None:
    """Write to stderr, which may be closed, full, or set to an encoding without a dash."""
    try:
        os.write(2, f"{message}\n".encode(errors="replace"))
    except OSError:
        pass


def owner_problem(path: str, top: str | None = None) -> str | None:
    """Give the cause and the fix if `path`, or the folder that hides it, is another user's.

    That happens when root and a user share one home. `top` is a folder around `path` that
    should be this user's throughout.
    """
    path = os.path.abspath(path)
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    owner, user = os.lstat(path).st_uid, os.geteuid()
    is_in_top = top is not None and f"{path}/".startswith(f"{top}/")
    if owner == user or not (is_in_top or path.startswith(os.path.expanduser("~/"))):
        return None
    return (
        f"{path} belongs to {_name(owner)}, who has used this home too, perhaps through sudo. Run "
        f"`sudo chown -R {_name(user)} {shell_quote(top if top and is_in_top else path)}`, and "
        "give each user a HOME or HARNEZ_HOME of their own."
    )


def _name(uid: int) -> str:
    import pwd

    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)
