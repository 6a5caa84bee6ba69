"""Choose the one line of an error that tells what went wrong."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from harnez.failures.errors.classes import class_by_cause, class_by_hint
from harnez.failures.errors.reports import ErrorLine, report
from harnez.failures.errors.traits import COLUMN, PLACE, Traits, failed_in_summaries, traits_of

_TESTS_FAILED = r"(?m)^\W*(?:Tests:? +)?[1-9]\d* fail(?:ed|ing)?\b|^FAIL\t\S+\t\d"
# How any runner lists a test, once its summary has told that some have failed.
_FAILED_ITEM = (
    r"(?m)^(?:\d+\) |[✗✘✕] (?:\[\w+\]:? )?)(?!\d)(.+?)(?: [(\[][\d.]+ ?m?s[)\]])?$"
    r"|^(?:\d+/\d+ +)?([A-Za-z][^\n:]*?)[ .]+\[?FAIL(?:ED)?\b"
    r"|^(?:Failing|Failed) [a-z]+:\n(?:\S+:\d+ +)?(.+)"
)
_STOPS_EVERY_TEST = ("missing_module", "missing_program")
_OF_ANY_TEST = (None, "runtime_error", "usage", "not_found", "conflict")
_BAD_INPUT = r'(?s)(InputValidationError)(?:.*?"message": "(.+?)"|[^\n]*:\n([^\n]+))'
_MISSING = "{}: command not found"
# These outrank the lines around them, such as the body of an answer. Each is a substring that must
# be present, a pattern, and how to word what it captures.
_LEADING = (
    ("not found", r"(?m)^\S*sh: (?:line )?\d+: (\S+): (?:command )?not found$", _MISSING),
    ("not recognized", r"'([\w.-]+)' is not recognized as ", _MISSING),
    ("No such", r"(?m)^(?:\S*/)?(?:env|xargs|timeout|nohup): (?:failed to run command )?"
                r"\W?([\w.-]+)\W?: No such file", _MISSING),
    ("subprocess", r"running subprocess .*No such file or directory: '([\w.-]+)'", _MISSING),
    ("Error 127", r"make(?:\[\d+\])?: (\S+): No such file or directory\n.*Error 127", _MISSING),
    ("(HTTP ", r"(?m)^(?:.*\})?(?!\{)(\w+: .+ \(HTTP \d{3}\))$", "{}"),
    ("CONFLICT (", r"(?m)^(CONFLICT \(.+)", "{}"),
    (" deselected", r"(?m)^=* ?(\d+ deselected)(?:, \d+ warnings?)? in ", "{}"),
    # pip goes on to say that the package does not exist.
    ("Retrying (", r"Retrying \(Retry\(total=0.* (connection broken by '\w+)", "{}"),
)  # fmt: skip
_CRASH = r"(?:line )?\d+:? +\d* *(Segmentation fault|Aborted|Killed|Bus error)"
_MAX_COMPLAINT_LINES = 5
_SEARCH_HIT = r"(?m)^(?:[^\s:]*[./][^\s:]*[:-])?\d+[:-].*\n?"

_OF_THE_SETUP = ("environment", "missing_module", "missing_program")
_NO_SERVICE = r"(?i)refused|connect|resolve|enotfound|unreachable|in use"
# What a test was stopped with: an exception, a panic, or a message from a line of the test.
_STOPPED_WITH = (
    r"(?m)^(?:E +|# |Caused by: |.*panicked at .*\n|--- FAIL.*\n\S+\.go:\d+: "
    r"|.*(?:Error|Message):\n)(.+)|^\S+\.go:\d+: (.+)\n--- FAIL"
    r"|^((?:[\w.:]*(?:Error|Exception)(?: \[\w+\])? ?|error|panic): .+)"
    r"|^(?:FAILED|ERROR) \S+ - (.+)"
    rf"|^(?!\S+\.go:){PLACE} (.+)"
)
# A failure before the first test is of the set-up, whatever its words.
_BEFORE_THE_TESTS = r"(?i)initializationError|before[ _]?all\b|setUp(?:Class|Module)\b"
_ASSERTION = (
    r"(?im)^(?:E +)?(?:assert|expected\b)|assertion(?:error| ?failed| `)|^error: expect\(|\bwant\b"
)

# The scores of a plain message, by the best reason to take it for the error.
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


class Speakers(NamedTuple):
    """What the command says of the programs that wrote an error."""

    names: tuple[str, ...] = ()
    has_linter: bool = False
    only_read: bool = False
    """They print other people's text, and start each complaint with their own name."""


@lru_cache(maxsize=512)
def error_line(text: str, speakers: Speakers) -> ErrorLine:
    """Return the line, which is empty if none tells anything, and its class if that is known."""
    text = text.replace("<tool_use_error>", "").replace("</tool_use_error>", "").strip()
    # What follows a missed edit quotes the user's file.
    if class_by_cause(first := text.partition("\n")[0]) == "edit_mismatch":
        return first, "edit_mismatch"
    if bad := re.match(_BAD_INPUT, text) if text.startswith("InputValidationError") else None:
        return f"{bad[1]}: {bad[2] or bad[3]}", "usage"
    own = _own_complaint(text, speakers.names)
    if found := None if own and speakers.only_read else report(text, speakers.has_linter):
        line, kind = found
        if kind == "test_failure":
            return _setup_fault(text, line) or found
        return (_with_detail(line, text.split("\n")), kind) if kind == "runtime_error" else found
    for needed, pattern, wording in _LEADING:
        if leading := re.search(pattern, text) if needed in text else None:
            line = wording.format(leading[1])
            return line, class_by_cause(line) or class_by_hint(line)
    if crash := re.search(_CRASH, text) if "sh: " in text else None:
        return crash[1].lower(), "resource" if crash[1] == "Killed" else "crash"
    if speakers.only_read:
        return _message_line(own or re.sub(_SEARCH_HIT, "", text))
    line, kind = _message_line(text)
    counts_failures = bool(re.search(_TESTS_FAILED, text))
    if kind in _STOPS_EVERY_TEST or not (counts_failures or any(failed_in_summaries(text))):
        return line, kind
    name = _failed_item(text)
    # With no name of a test left, an error in the log is as likely that of a test that passed.
    if counts_failures or (name and kind in _OF_ANY_TEST):
        return _setup_fault(text, name) or (name, "test_failure")
    return line, kind or "test_failure"


def _failed_item(text: str) -> str:
    for found in re.finditer(_FAILED_ITEM, text):
        name = found[found.lastindex or 0]
        if traits_of(f"{name} failed").role != "conclusion":
            return f"FAILED {name}"
    return ""


def _own_complaint(text: str, names: tuple[str, ...]) -> str | None:
    """Return the first line that starts with a program's name, and the few that follow it."""
    starts = tuple(f"{name}: " for name in names)
    lines = text.split("\n")
    at = next((at for at, line in enumerate(lines) if line.startswith(starts)), None)
    if at is None:
        return None
    return "\n".join(lines[at : at + (_MAX_COMPLAINT_LINES if lines[at].endswith(":") else 1)])


def _setup_fault(text: str, failed_test: str = "") -> ErrorLine | None:
    """Return the error that kept the tests from running, or None if they ran and found a fault."""
    # Tests that get as far as an assertion provoke errors of every kind, and log them.
    if re.search(_ASSERTION, text):
        return None
    before_the_tests = re.search(_BEFORE_THE_TESTS, failed_test)
    for found in re.finditer(_STOPPED_WITH, text):
        line = found[found.lastindex or 0]
        kind = class_by_cause(line)
        if kind in _OF_THE_SETUP or (kind == "network" and re.search(_NO_SERVICE, line)):
            return line, kind
        if before_the_tests and found[3]:
            return line, kind or "runtime_error"
    return None


def _message_line(text: str) -> ErrorLine:
    """Do as `error_line` does for a text that is not a known report, by scoring its messages."""
    if text[:1] in "{[" and (message := re.search(_JSON_MESSAGE, text)):
        return message[1], class_by_cause(message[1]) or class_by_hint(message[1])
    rows = [(line, traits_of(line)) for line in text.split("\n")]
    rows = [row for row in rows if row[1].role != "aside"]
    lines = [line for line, traits in rows if traits.role == "message"]
    usage = "usage" if "usage:" in text.lower() or " --help'" in text else None
    score, _, line = max(_scores(rows), default=(0, 0, ""))
    # A warning is the cause only where warnings are fatal, or nothing else is said.
    is_strict = any(traits.role == "conclusion" and "warning" in each for each, traits in rows)
    is_brief = text.count("\n") < _MAX_PLAIN_LINES and not (lines or usage)
    if score > _WARNING or (score and (is_strict or is_brief)):
        line = line if score == _WARNING else _with_detail(line, lines)
        kind = class_by_cause(line) or usage or class_by_hint(line)
        kind = kind or ("compile_error" if re.match(COLUMN, line) else None)
        return re.sub(rf"^(?:{PLACE} ?|\d+: )(?=.)", "", line), kind
    if usage:
        return "usage", usage
    if all(traits.role != "conclusion" for _, traits in rows):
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
        follows_a_conclusion = above.role == "conclusion"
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
        elif traits.has_place or (follows_a_conclusion and traits.is_troubled):
            yield _POINTED_AT + _TROUBLE * traits.is_troubled, -at, line
        elif traits.is_troubled and re.match(_SPEAKER, line) and class_by_cause(line):
            yield _POINTED_AT + _TROUBLE, -at, line
        elif traits.is_troubled and is_at_the_end:
            yield _TROUBLE + bool(class_by_hint(line)) + bool(re.match(_SPEAKER, line)), at, line
        # A program that turns a request down says why first, and then lists what it would take.
        elif at == 0 and re.match(_OPENING, line) and class_by_hint(line):
            yield _TROUBLE + traits.is_troubled, at, line


def _with_detail(line: str, lines: list[str]) -> str:
    """Follow a heading to what it announces, and an error to the cause that it gives."""
    following = lines[lines.index(line) + 1 :] if line in lines else []
    if line.endswith(("[", "{")) and (message := re.search(_JSON_MESSAGE, "".join(following))):
        return f"{line[:-1]}{message[1]}"
    if re.search(_HEADING, line) and not (line.endswith(":") and class_by_cause(line)):
        detail = next((each for each in following[:3] if not each.endswith(":")), "")
        return f"{line} {detail}" if " " in detail or not line.endswith(":") else line
    cause = re.match(r"(?i)(?:caused by:|\[?cause\]?:|╰─▶)\s*(.+)", "\n".join(following[:2]))
    return f"{line}: {cause[1]}" if cause else line
