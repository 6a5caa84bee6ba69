"""See through programs that only start another: `env`, `uv run`, `bash -c`, `harnez exec`."""

from __future__ import annotations

from harnez.shell.parse import is_assignment
from harnez.shell.programs import program_named

Words = list[str | None]


def name_of(words: Words) -> str:
    return (words[0] or "").rpartition("/")[2] if words else ""


def peel(words: Words) -> list[tuple[str, Words]]:
    """Split into wrappers, each with its own arguments, and last the program that they start."""
    layers: list[tuple[str, Words]] = []
    while True:
        name = name_of(words)
        pair = f"{name} {words[1]}" if len(words) > 1 else ""
        if name.startswith(("python", "pypy")) and words[1:2] == ["-m"] and len(words) > 2:
            wrapper, at = "python -m", 2
        elif program_named(pair).wraps is not None:
            wrapper, at = pair, _skip_options(words, 2, pair)
        elif program_named(name).wraps is not None and pair not in ("command -v", "command -V"):
            wrapper, at = name, _skip_options(words, 1, name)
            if name in ("timeout", "gtimeout"):
                at += 1  # Its duration.
        else:
            wrapper, at = name, len(words)
        if at >= len(words):
            return [*layers, (name, words[1:])]
        layers.append((wrapper, words[wrapper.count(" ") + 1 : at]))
        words = words[at:]


def _skip_options(words: Words, at: int, wrapper: str) -> int:
    with_value = (program_named(wrapper).wraps or "").split()
    if with_value == ["--"]:  # Its own operands come first, as in `mise exec node@22 -- npm test`.
        return words.index("--") + 1 if "--" in words else len(words)
    while at < len(words) and ((words[at] or "").startswith("-") or is_assignment(words[at])):
        at += 2 if words[at] in with_value else 1
    return at


def shell_text(name: str, arguments: Words) -> str | None:
    """Return the script of `bash -c SCRIPT`, `zsh -lc SCRIPT` and the like."""
    if program_named(name).kind != "shell":
        return None
    has_c = skip = False
    for word in arguments:
        if skip:
            skip = False
        elif word and word[0] in "-+":
            short = not word.startswith("--")
            has_c = has_c or (short and "c" in word)
            skip = word[-1] in "oO" if short else word in ("--rcfile", "--init-file")
        else:
            return word if has_c else None
    return None
