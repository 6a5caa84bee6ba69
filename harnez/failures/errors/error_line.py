"""Choose the one line of an error that tells what went wrong."""

import re
from functools import lru_cache
from typing import NamedTuple

from harnez.failures.errors.classes import class_by_cause, class_by_hint
from harnez.failures.errors.counts import failed_in_summaries, read_summary
from harnez.failures.errors.messages import message_line
from harnez.failures.errors.reports import ErrorLine, report
from harnez.failures.errors.setup import setup_fault

# Lines that say only that something failed, or how many things did, and a host's own notes.
_VERDICT = (
    r"(?i)\W*(?:error:? +)?(?:task|run|build|command|tests?|lint|evaluation) +fail(?:ed|ure)\W*$"
    r"|(?:\W*error\b|command |process |task: |exited |\W*elifecycle).{0,200}"
    r"(?:exit(?:ed with)?|with(?: exit)?) (?:code|status)"
    r"|g?make(?:\[\d+\])?: \*\*\* \[.+\] error (?!127)|\w+ aborted!$|tasks: top|\w+_recursive_run"
    r"|session \S+ failed|\W*error (?:while|during) [\w ]+\.$|.{0,40}compiled with \d+ error"
    r"|\W*exit(?: code| status)?\W+\d+\W*$|fail(?:ed)?(?:\t.*)?$|failed \(\w+="
    r"|\W*(?:finished|done) in \d|\d+ deselected, "
    r"|\W*(?:(?:test suites|test files|tests?|found|lint|test(?: result:)? failed)\W+)?\d+ "
    r"(?:(?:test|check|file|task)s? )?"
    r"(?:fail|pass|error|issue|problem)(?:[a-z]*\W*$|[a-z]*\W+(?:in )?\d|[a-z]* in )"
    r"|\W*some (?:errors|warnings) were emitted"
    r"|error: (?:could not compile|\w*test failed, to rerun)"
    r"|evaluation failed :|\S+: (?:fail code|exit) \d+ \("
    r"|\* \w+: \d+$|.{0,20}run with --verbose|shell cwd was reset|\[…\]|\[error\]$|\^c$"
    r"|\d+ expect\(\)|(?:checked|ran) \d+ |husky - |\[full output: "
)
# What to try next, and where the program was, under whatever level it logs them.
_ADVICE = (
    r"(?:\[\w+\] ?)?(?:$|\W*(?:re-?run|to see|see full|for more|help \d|run with|no fixes)\b)"
    r"|node\.js v"
    r"|at .*:\d+\)?(?: \{)?$|from \S+:\d|#\d+ |stack trace:|thrown in "
)
# Quoted source code, and the names of tests that passed, are full of the word "error".
_QUOTED = (
    r"(?:> )?\d+(?: +\d+)? *[│|]|\(pass\) |[✓✔] |\d+\t|--- (?:pass|skip)|=== (?:run|pause|cont) "
    r"|.*\.{5}(?:\(.*\))?(?:passed|skipped)$"
)
_TESTS_FAILED = r"(?m)^\W*(?:Tests:? +)?[1-9]\d* fail(?:ed|ing)?\b|^FAIL\t\S+\t\d"
_STOPS_EVERY_TEST = ("missing_module", "missing_program")
_BAD_INPUT = r'(?s)(InputValidationError)(?:.*?"message": "(.+?)"|[^\n]*:\n([^\n]+))'
_MISSING_PROGRAM = (
    ("not found", r"(?m)^\S*sh: (?:line )?\d+: (\S+): (?:command )?not found$"),
    ("not recognized", r"'([\w.-]+)' is not recognized as "),
    ("No such", r"(?m)^(?:\S*/)?(?:env|xargs|timeout|nohup): (?:failed to run command )?"
                r"\W?([\w.-]+)\W?: No such file"),
    ("subprocess", r"running subprocess .*No such file or directory: '([\w.-]+)'"),
)  # fmt: skip
# These outrank the lines around them, such as the body of an answer.
_LEADING = (
    ("(HTTP ", r"(?m)^(?:.*\})?(?!\{)(\w+: .+ \(HTTP \d{3}\))$"),
    ("CONFLICT (", r"(?m)^(CONFLICT \(.+)"),
    (" deselected", r"(?m)^=* ?(\d+ deselected)(?:, \d+ warnings?)? in "),
)
_OWN_COMPLAINT = r"(?m)^[\w.-]+: .*No such file or directory.*"
_SOUNDS_WRONG = (
    r"(?i)err|fail|fatal|\bno\b|not\b|n't|unable|missing|refus|expect|already|[❌✗✘]|\bmust\b"
    r"|\b(?:broken|bad|wrong|too|needs?|requires?|exceeds?|excludes?)\b|^\S+: (?:line )?\d+: "
)
_SENTENCE = r"(?:[❌✗✘] |[\w.-]+: )?[A-Za-z]+ [A-Za-z]"
_MAX_VERDICT_LINES = 6
_MAX_COMPLAINT_LINES = 5
_NO_CAUSE = r"(?i)[$>+] |(?:npm|warn(?:ing)?|hint|note|help)\b"
_SEARCH_HIT = r"(?m)^(?:[^\s:]*[./][^\s:]*[:-])?\d+[:-].*\n?"
_MAKE_TARGET = r"\*\*\* \[(?:.*: )?(.+)\] Error"


class Speakers(NamedTuple):
    """What the command tells of those who wrote an error."""

    names: tuple[str, ...] = ()
    has_linter: bool = False
    only_read: bool = False
    """They print other people's text, and start each complaint with their own name."""


@lru_cache(maxsize=512)
def error_line(text: str, speakers: Speakers) -> ErrorLine:
    """Return the line, which is empty if none tells anything, and its class if that is known."""
    if class_by_cause(text.partition("\n")[0]) == "edit_mismatch":
        return message_line(text)
    if bad := re.match(_BAD_INPUT, text) if text.startswith("InputValidationError") else None:
        return f"{bad[1]}: {bad[2] or bad[3]}", "usage"
    own = _own_complaint(text, speakers.names)
    if found := None if own and speakers.only_read else report(text, speakers.has_linter):
        line, kind = found
        if kind == "test_failure":
            return setup_fault(text) or found
        return (_with_detail(line, text), kind) if kind == "runtime_error" else found
    for needed, pattern in _MISSING_PROGRAM:
        if missing := re.search(pattern, text) if needed in text else None:
            return f"{missing[1]}: command not found", "missing_program"
    for needed, pattern in _LEADING:
        if leading := re.search(pattern, text) if needed in text else None:
            return leading[1], class_by_cause(leading[1]) or class_by_hint(leading[1])
    if speakers.only_read:
        text = own or re.sub(_SEARCH_HIT, "", text)
    line, kind = _from_messages(text)
    counts_failed_tests = not kind and any(failed_in_summaries(text))
    return line, "test_failure" if counts_failed_tests and not speakers.only_read else kind


def _own_complaint(text: str, names: tuple[str, ...]) -> str | None:
    """Return the first line that starts with a program's name, and the few that follow it."""
    starts = tuple(f"{name}: " for name in names)
    lines = text.split("\n")
    at = next((at for at, line in enumerate(lines) if line.startswith(starts)), None)
    if at is None:
        return None
    return "\n".join(lines[at : at + (_MAX_COMPLAINT_LINES if lines[at].endswith(":") else 1)])


def _with_detail(line: str, text: str) -> str:
    """Follow an exception that ends in a colon to the first thing that it lists."""
    if not line.endswith(":"):
        return line
    following = text.partition(f"{line}\n")[2].split("\n", 3)[:3]
    return f"{line} {next((each for each in following if not each.endswith(':')), '')}"


def _from_messages(text: str) -> ErrorLine:
    aside = re.compile(f"{_VERDICT}|{_ADVICE}|{_QUOTED}")
    lines = text.split("\n")
    kept = [line for line in lines if not (aside.match(line) or read_summary(line))]
    line, kind = message_line("\n".join(kept))
    # With no name of a test left, an error in the log is as likely that of a test that passed.
    if kind not in _STOPS_EVERY_TEST and _tests_failed(text):
        return setup_fault(text) or ("", "test_failure")
    if kind and line != "usage":
        return line, kind
    if complaint := re.search(_OWN_COMPLAINT, text) if "No such file" in text else None:
        return complaint[0], "missing_file"
    is_trouble = kind is None and re.search(_SOUNDS_WRONG, line)
    # A program that turns a request down says why first, and then lists what it would take.
    for each in () if is_trouble else (*kept[:1], *(() if line else kept[-2:])):
        if re.match(_SENTENCE, each) and (found := class_by_hint(each)):
            return each, kind or found
    if (kind := kind or class_by_hint(line)) or is_trouble or len(kept) == len(lines):
        return line, kind
    # Beside a verdict, a line that was taken for want of any other is only progress.
    last = next((each for each in kept[:-3:-1] if re.search(_SOUNDS_WRONG, each)), "")
    if last and last in lines[-_MAX_VERDICT_LINES:] and not re.match(_NO_CAUSE, last):
        return last, class_by_hint(last)
    target = re.search(_MAKE_TARGET, text) if "*** [" in text else None
    return (f"target {target[1]} failed" if target else ""), None


def _tests_failed(text: str) -> bool:
    return (" fail" in text or "FAIL\t" in text) and bool(re.search(_TESTS_FAILED, text))
