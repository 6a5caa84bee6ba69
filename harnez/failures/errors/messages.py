"""Choose the line that names an error among a program's plain messages, by scoring each."""

import re
from collections.abc import Iterator

from harnez.failures.errors.classes import class_by_cause, class_by_hint
from harnez.failures.errors.reports import ErrorLine
from harnez.failures.errors.traits import COLUMN, PLACE, Traits, traits_of

_CAUSE, _MARK, _TROUBLE, _POINTED_AT, _WARNING = 12, 10, 4, 3, 1
_LAST_LINES = 10
_MAX_PLAIN_LINES = 3
_HEADING = r"[:\[{]$|\b\d+ validation errors? for \w+$"
_ANNOUNCES = r"(?i)(?:error|fail).*:$"
_SPEAKER = r"[\w.-]+: "
_OPENING = rf"(?:{_SPEAKER})?[A-Za-z']+ [A-Za-z]"
_JSON_MESSAGE = r'"(?:message|error|detail)": ?"((?:[^"\\]|\\.)+)"'
# Neither progress (`Packing the files`) nor a command that a build tool echoes.
_SENTENCE = r"(?!\w+(?:ing|ed) |.* -)(?:[A-Za-z][\w']*[,:]? ){4}"
_MAKE_TARGET = r"\*\*\* \[(?:.*: )?(.+)\] Error"


def message_line(text: str) -> ErrorLine:
    """Return the line, which is empty if none tells anything, and its class if that is known."""
    if text[:1] in "{[" and (message := re.search(_JSON_MESSAGE, text)):
        return message[1], class_by_cause(message[1]) or class_by_hint(message[1])
    rows = [(line, traits_of(line)) for line in text.split("\n")]
    rows = [row for row in rows if row[1].role != "aside"]
    lines = [line for line, traits in rows if traits.role == "message"]
    usage = "usage" if "usage:" in text.lower() or " --help'" in text else None
    score, _, line = max(_scores(rows), default=(0, 0, ""))
    # A warning is the cause only where warnings are fatal, or nothing else is said.
    is_strict = any(traits.role == "verdict" and "warning" in each for each, traits in rows)
    is_brief = text.count("\n") < _MAX_PLAIN_LINES and not (lines or usage)
    if score > _WARNING or (score and (is_strict or is_brief)):
        line = line if score == _WARNING else with_detail(line, lines)
        kind = class_by_cause(line) or usage or class_by_hint(line)
        kind = kind or ("compile_error" if re.match(COLUMN, line) else None)
        return re.sub(rf"^(?:{PLACE} ?|\d+: )(?=.)", "", line), kind
    if usage:
        return "usage", usage
    if all(traits.role != "verdict" for _, traits in rows):
        # The end of a long output with no sign of trouble is data, and differs every time.
        line = lines[-1] if 0 < len(lines) <= _MAX_PLAIN_LINES else ""
        return line, class_by_hint(line)
    if len(rows) > 1 and rows[-2][1].role == "message" and re.match(_SENTENCE, rows[-2][0]):
        return rows[-2][0], None
    target = re.search(_MAKE_TARGET, text)
    return f"target {target[1]} failed" if target else "", None


def _scores(rows: list[tuple[str, Traits]]) -> Iterator[tuple[int, int, str]]:
    """Yield each possible line's score, what decides between equals, and the line."""
    before, above = "", Traits("aside")
    for at, (line, traits) in enumerate(rows):
        is_announced = above.role != "message" and re.search(_ANNOUNCES, before)
        follows_a_verdict = above.role == "verdict"
        before, above = line, traits
        if traits.role == "warning" and traits.is_troubled:
            yield _WARNING, -at, line
        if traits.role != "message":
            continue
        # Output comes before the error that ends it, and may well quote an error itself.
        is_at_the_end = at >= len(rows) - _LAST_LINES
        is_marked = traits.is_marked or bool(is_announced)
        # The first error causes the others, while of plain remarks the last is the conclusion.
        if (is_marked or is_at_the_end) and class_by_cause(line):
            yield _CAUSE + is_marked, -at, line
        elif is_marked:
            yield _MARK, -at, line
        elif traits.has_place or (follows_a_verdict and traits.is_troubled):
            yield _POINTED_AT + _TROUBLE * traits.is_troubled, -at, line
        elif traits.is_troubled and re.match(_SPEAKER, line) and class_by_cause(line):
            yield _POINTED_AT + _TROUBLE, -at, line
        elif traits.is_troubled and is_at_the_end:
            yield _TROUBLE + bool(class_by_hint(line)) + bool(re.match(_SPEAKER, line)), at, line
        # A program that turns a request down says why first, and then lists what it would take.
        elif at == 0 and re.match(_OPENING, line) and class_by_hint(line):
            yield _TROUBLE + traits.is_troubled, at, line


def with_detail(line: str, lines: list[str]) -> str:
    """Follow a heading to what it announces, and an error to the cause that it gives."""
    following = lines[lines.index(line) + 1 :] if line in lines else []
    if line.endswith(("[", "{")) and (message := re.search(_JSON_MESSAGE, "".join(following))):
        return f"{line[:-1]}{message[1]}"
    if re.search(_HEADING, line) and not (line.endswith(":") and class_by_cause(line)):
        detail = next((each for each in following[:3] if not each.endswith(":")), "")
        return f"{line} {detail}" if " " in detail or not line.endswith(":") else line
    cause = re.match(r"(?i)(?:caused by:|\[?cause\]?:|╰─▶)\s*(.+)", "\n".join(following[:2]))
    return f"{line}: {cause[1]}" if cause else line
