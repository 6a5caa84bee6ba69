"""Choose the one line of an error that tells what went wrong."""

import re
from functools import lru_cache
from typing import NamedTuple

from harnez.failures.errors.classes import class_by_cause, class_by_hint
from harnez.failures.errors.counts import failed_in_summaries
from harnez.failures.errors.messages import message_line, with_detail
from harnez.failures.errors.reports import ErrorLine, report
from harnez.failures.errors.setup import setup_fault
from harnez.failures.errors.traits import traits_of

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


class Speakers(NamedTuple):
    """What the command tells of those who wrote an error."""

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
            return setup_fault(text, line) or found
        return (with_detail(line, text.split("\n")), kind) if kind == "runtime_error" else found
    for needed, pattern, wording in _LEADING:
        if leading := re.search(pattern, text) if needed in text else None:
            line = wording.format(leading[1])
            return line, class_by_cause(line) or class_by_hint(line)
    if crash := re.search(_CRASH, text) if "sh: " in text else None:
        return crash[1].lower(), "resource" if crash[1] == "Killed" else "crash"
    if speakers.only_read:
        return message_line(own or re.sub(_SEARCH_HIT, "", text))
    line, kind = message_line(text)
    counts_failures = bool(re.search(_TESTS_FAILED, text))
    if kind in _STOPS_EVERY_TEST or not (counts_failures or any(failed_in_summaries(text))):
        return line, kind
    name = _failed_item(text)
    # With no name of a test left, an error in the log is as likely that of a test that passed.
    if counts_failures or (name and kind in _OF_ANY_TEST):
        return setup_fault(text, name) or (name, "test_failure")
    return line, kind or "test_failure"


def _failed_item(text: str) -> str:
    for found in re.finditer(_FAILED_ITEM, text):
        name = found[found.lastindex or 0]
        if traits_of(f"{name} failed").role != "verdict":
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
