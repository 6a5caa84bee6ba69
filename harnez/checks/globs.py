"""Match paths against globs. `*` stays in a folder, `**` spans any number, `{a,b}` is a choice."""

import os
import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache

import bracex
from wcmatch import glob as wcglob

from harnez.core.errors import HarnezError, Instruction

MAX_ALTERNATIVES = 256

_FLAGS = wcglob.GLOBSTAR | wcglob.DOTGLOB | wcglob.CASE
# A shell would keep the space in `{md, mdx}`.
_SPACE_BESIDE_OPTION = re.compile(r"(?:(?<=[{,]) +| +(?=[,}]))(?=[^{]*\})")


def matches(path: str, globs: Iterable[str]) -> bool:
    return any(_compiled(glob).match(path) for glob in globs)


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
def _compiled(glob: str) -> wcglob.WcMatcher[str]:
    try:
        choices = bracex.expand(_SPACE_BESIDE_OPTION.sub("", glob), limit=MAX_ALTERNATIVES)
    except bracex.ExpansionLimitException:
        problem = f"its braces make over {MAX_ALTERNATIVES} patterns. Use * for some of them."
        raise HarnezError(Instruction(glob, "glob", problem)) from None
    # A name may really hold braces and a comma.
    return wcglob.compile([glob, *choices], flags=_FLAGS)
