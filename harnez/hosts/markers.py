"""Take markers out of a command, so that it matches the same permission rules as without them."""

import re
from collections.abc import Callable, Iterable, Iterator

from harnez.shell.markers import KEYWORDS, NAMES, TICKET, may_hold_markers
from harnez.shell.parse import Assignment, Command, parse, to_bytes
from harnez.shell.words import name_of, peel, shell_text

Removed = list[tuple[int, str]]
"""Each marker's byte offset in the whole command, and its text."""

_MAX_VALUE_CHARS = 200


def markers_to_remove(command: str, rules: Callable[[], Iterable[str]]) -> tuple[str, Removed]:
    """Take the markers out of a command, unless a rule about markers matches it.

    `rules` gives the host's deny and ask rules as regular expressions. One that only names a
    marker is no reason to leave it, since the command would then get past all the others.
    """
    shorter, removed = split_markers(command)
    named = [rule for rule in rules() if "HTO" in rule or "HARNEZ_" in rule] if removed else []
    texts = [command, *(simple.text for simple in parse(command).commands)] if named else []
    is_wanted = any(_matches(rule, text) for rule in named for text in texts)
    return (command, []) if is_wanted else (shorter, removed)


def wildcard_rule(pattern: str) -> str:
    """Return the regular expression for a rule such as `git push *`."""
    stem = pattern.removesuffix(" *").removesuffix(":*")
    return re.escape(stem).replace(r"\*", ".*") + ("$" if stem == pattern else r"(\s|$)")


def _matches(rule: str, text: str) -> bool:
    import regex

    try:
        return bool(regex.match(rule, text, regex.DOTALL, timeout=0.1))
    except (regex.error, TimeoutError):
        return False


def split_markers(command: str) -> tuple[str, Removed]:
    """Take out each literal marker, unless the rest would then be another command."""
    if not may_hold_markers(command):
        return command, []
    opening = _opening(command)
    source, start = to_bytes(command), len(opening)
    spans = sorted(_prefixes(command[start:], start))
    is_sound = parse(command[start:]).is_sound
    if not is_sound:
        spans = [span for span in spans if _starts_a_command(source[start : span[0]])]
    rest = source
    for begin, end in reversed(spans):
        rest = rest[:begin] + rest[end:]
    shorter = rest[start:].decode(errors="surrogatepass")
    if spans and is_sound and _shape(shorter) != _shape(command[start:]):
        shorter, spans = command[start:], []
    removed = [(begin, source[begin:end].decode()) for begin, end in spans]
    return shorter, [(0, opening), *removed] if opening else removed


def with_markers(shorter: str, removed: Removed) -> str:
    """Return the command as the agent wrote it."""
    source = to_bytes(shorter)
    for offset, text in removed:
        source = source[:offset] + text.encode() + source[offset:]
    return source.decode(errors="replace")


def _opening(command: str) -> str:
    """Return the markers that a command starts with, which can go even if it does not parse."""
    names = "|".join(NAMES)
    marker = rf"(?:{names})=[a-zA-Z0-9_./-]{{1,{_MAX_VALUE_CHARS}}}"
    found = re.match(rf"(?:(?:export )?{marker} *(?:;|&&|\n)\s*)*", command)
    opening = found[0] if found else ""
    rest = command[len(opening) :]
    if not rest or re.search(rf"harnez|\$\{{?(?:{names})", rest):  # Something may read them.
        opening, rest = "", command
    prefix = re.match(rf"((?:{marker} +)+)([\w./-]+)\s", rest)
    is_program = prefix and prefix[2] not in KEYWORDS and "harnez" not in prefix[2]
    return opening + prefix[1] if prefix and is_program else opening


def _prefixes(text: str, offset: int) -> Iterator[tuple[int, int]]:
    """Yield the byte range of each marker in front of a program, also in a `bash -c` script."""
    source = to_bytes(text)
    for simple in parse(text).commands:
        for assignment in simple.assignments:
            gap = re.compile(rb"[ \t](?:[ \t]|\\\n)*").match(source, assignment.end)
            if gap and _can_remove(assignment, simple):
                yield offset + assignment.start, offset + gap.end()
        script = _script_of(simple)
        if not (script and may_hold_markers(script)):
            continue
        # Where the script has escapes, only its part before them is written as it is.
        written = to_bytes(script if script in text else re.split(r"""["'$`\\]""", script)[0])
        if source.count(written) == 1:
            at = offset + source.index(written)
            yield from (span for span in _prefixes(script, at) if span[1] <= at + len(written))


def _starts_a_command(before: bytes) -> bool:
    """Tell whether a command can start after `before`, whatever syntax comes later."""
    script = parse(f"{before.decode(errors='surrogatepass')}program")
    return script.is_sound and [c.words for c in script.commands[-1:]] == [["program"]]


def _can_remove(assignment: Assignment, command: Command) -> bool:
    name, value, words = assignment.name, assignment.value, command.words
    if name not in NAMES or value is None or not words or words[0] in KEYWORDS:
        return False
    # These read the variable from their environment.
    is_read = name_of(words) == "harnez" and (name == TICKET or words[1:2] == ["exec"])
    return not is_read and len(value) < _MAX_VALUE_CHARS and value.isprintable()


def _script_of(command: Command) -> str | None:
    return shell_text(*peel(command.words)[-1])


def _shape(text: str) -> object:
    """Return what `text` runs, without its assignments. An unsound text is only like itself."""
    script = parse(text)
    shapes = []
    for simple in script.commands:
        inner = _script_of(simple)
        words = [_shape(inner) if inner and word == inner else word for word in simple.words]
        shapes.append((words, simple.then, simple.inside))
    return shapes if script.is_sound else text
