"""Judge the size of a regular expression that a config gives."""

import re

MAX_PATTERN_CHARS = 100_000
"""Characters, with each counted repeat written out, which is how `regex` compiles it."""

_PART = r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{\s*(\d[\d\s]{0,20})[\d\s,]*\}|."


def is_too_large(pattern: str) -> bool:
    """Say whether compiling `pattern`, which no timeout covers, would take too long."""
    if len(pattern) > MAX_PATTERN_CHARS:
        return True
    if "{" not in pattern:
        return False
    groups, last = [0], 0  # The size of each open group, and of what a repeat would apply to.
    for part in re.finditer(_PART, pattern):
        if part[0] == "(":
            groups.append(0)
            continue
        if count := part[1]:
            last *= max(int("".join(count.split())) - 1, 0)
        else:
            last = groups.pop() if part[0] == ")" and len(groups) > 1 else 1
        groups[-1] += last
        if groups[-1] > MAX_PATTERN_CHARS:
            return True
    return False
