"""Match paths against globs. `*` stays in a folder, `**` spans any number, `{a,b}` is a choice."""

import os
import re
from collections.abc import Iterable
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cache

from harnez.core.errors import HarnezError, Instruction

MAX_ALTERNATIVES = 256

# Braces without a comma are part of a name, as in a template's `{{project}}/`.
_INNERMOST_CHOICE = re.compile(r"\{([^{},]*,[^{}]*)\}")


def matches(path: str, globs: Iterable[str]) -> bool:
    names = path.split("/")
    return any(_matches(names, plain) for glob in globs for plain in _expand_braces(glob))


def closest_glob(glob: str, paths: Iterable[str]) -> str | None:
    """Return a glob that is like `glob` and matches some of `paths`."""
    wildcard = "**/*" if "**" in glob else "*"
    candidates = {
        os.path.join(os.path.dirname(path), wildcard + extension)
        for path in paths
        if (extension := os.path.splitext(path)[1])
    }
    return next(iter(get_close_matches(glob, sorted(candidates), 1, cutoff=0.75)), None)


@cache
def _expand_braces(glob: str) -> frozenset[str]:
    plain: set[str] = set()
    pending = {glob}
    while pending:
        expanded: set[str] = set()
        for text in pending:
            if choice := _INNERMOST_CHOICE.search(text):
                before, after = text[: choice.start()], text[choice.end() :]
                expanded.update(before + option.strip() + after for option in choice[1].split(","))
            else:
                plain.add(text)
        pending = expanded
        if len(plain) + len(pending) > MAX_ALTERNATIVES:
            problem = f"its braces make over {MAX_ALTERNATIVES} patterns. Use * for some of them."
            raise HarnezError(Instruction(glob, "glob", problem))
    # A name may really hold braces and a comma.
    return frozenset({glob, *plain})


def _matches(names: list[str], glob: str) -> bool:
    # Following every reachable position at once leaves nothing to backtrack over.
    reached = {0}
    for part in glob.split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {i + 1 for i in reached if i < len(names) and fnmatchcase(names[i], part)}
        if not reached:
            return False
    return len(names) in reached
