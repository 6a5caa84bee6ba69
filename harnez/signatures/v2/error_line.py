"""Choose the one line of an error that tells what went wrong, mostly by version 1's rules."""

from __future__ import annotations

import re

from harnez.signatures.v1 import classes as v1_classes
from harnez.signatures.v1.error_line import MAX_ERROR_CHARS, MAX_LINE_LENGTH
from harnez.signatures.v1.error_line import error_line as v1_error_line
from harnez.signatures.v1.reports import ErrorLine
from harnez.signatures.v2.classes import classify
from harnez.signatures.v2.lines import plain_text
from harnez.signatures.v2.reports import report

# Lines that say only that something failed, or how many things did, and a host's own notes.
_VERDICT = (
    r"(?i)\W*(?:error:? +)?(?:task|run|build|command|tests?|lint|evaluation) +fail(?:ed|ure)\W*$"
    r"|(?:\W*error\b|command |process |task: |exited ).{0,200}"
    r"(?:exit(?:ed with)?|with exit) (?:code|status)"
    r"|\W*exit(?: code| status)?\W+\d+\W*$|fail(?:ed)?(?:\t.*)?$|failed \(\w+="
    r"|\W*(?:finished|done) in \d"
    r"|\W*(?:(?:test suites|test files|tests|found|test result: failed)\W+)?\d+ "
    r"(?:fail|pass|error|issue|problem|expect\(\))(?:[a-z]*\W*$|[a-z]*\W+(?:in )?\d|[a-z]* in )"
    r"|\W*some (?:errors|warnings) were emitted|error: (?:could not compile|test failed, to rerun)"
    r"|\* \w+: \d+$|.{0,20}run with --verbose|shell cwd was reset|\[…\]|\[error\]$|\^c$"
    r"|husky - |\[full output: "
)
# Quoted source code, and the names of tests that passed, are full of the word "error".
_QUOTED = r"(?:> )?\d+(?: +\d+)? *[│|]|\(pass\) |[✓✔] "
_TESTS_FAILED = r"(?m)^\W*(?:Tests:? +)?[1-9]\d* fail(?:ed|ing)?\b"
_STOPS_EVERY_TEST = ("missing_module", "missing_program")
_BAD_INPUT = r'(?s)(InputValidationError)(?:.*?"message": "(.+?)"|[^\n]*:\n([^\n]+))'
_MISSING_PROGRAM = (
    ("not found", r"(?m)^\S*sh: (?:line )?\d+: (\S+): (?:command )?not found$"),
    ("No such", r"(?m)^(?:\S*/)?(?:env|xargs|timeout|nohup): (?:failed to run command )?"
                r"\W?([\w.-]+)\W?: No such file"),
)  # fmt: skip
# These outrank the lines around them, such as the body of an answer.
_LEADING = (
    ("(HTTP ", r"(?m)^(?:.*\})?(?!\{)(\w+: .+ \(HTTP \d{3}\))$"),
    ("CONFLICT (", r"(?m)^(CONFLICT \(.+)"),
    (" deselected", r"(?m)^=* ?(\d+ deselected) in "),
)
_OWN_COMPLAINT = r"(?m)^[\w.-]+: .*No such file or directory.*"
_SOUNDS_WRONG = r"(?i)err|fail|fatal|\bnot?\b|n't|unable|missing|refus|unexpected|already|[❌✗✘]"


def text_of(error: str) -> str:
    """Return stripped lines, none of them blank."""
    if len(error) > MAX_ERROR_CHARS:
        error = f"{error[: MAX_ERROR_CHARS // 2]}\n{error[-MAX_ERROR_CHARS // 2 :]}"
    lines = map(str.strip, plain_text(error).splitlines())
    return "\n".join(line[:MAX_LINE_LENGTH] for line in lines if line)


def error_line(text: str, is_lint: bool) -> ErrorLine:
    """Return the line, which is empty if none tells anything, and its class if that is known."""
    if v1_classes.classify(text.partition("\n")[0]) == "edit_mismatch":
        return v1_error_line(text)
    if bad := re.match(_BAD_INPUT, text) if text.startswith("InputValidationError") else None:
        return f"{bad[1]}: {bad[2] or bad[3]}", "usage"
    if found := report(text, is_lint):
        return found
    for needed, pattern in _MISSING_PROGRAM:
        if missing := re.search(pattern, text) if needed in text else None:
            return f"{missing[1]}: command not found", "missing_program"
    for needed, pattern in _LEADING:
        if leading := re.search(pattern, text) if needed in text else None:
            return leading[1], v1_classes.classify(leading[1]) or classify(leading[1])
    return _from_messages(text)


def _from_messages(text: str) -> ErrorLine:
    aside = re.compile(f"{_VERDICT}|{_QUOTED}")
    lines = text.split("\n")
    kept = [line for line in lines if not aside.match(line)]
    line, kind = v1_error_line("\n".join(kept))
    # With no name of a test left, an error in the log is as likely that of a test that passed.
    if kind not in _STOPS_EVERY_TEST and " fail" in text and re.search(_TESTS_FAILED, text):
        return "", "test_failure"
    if kind:
        return line, kind
    if complaint := re.search(_OWN_COMPLAINT, text) if "No such file" in text else None:
        return complaint[0], "missing_file"
    kind = classify(line)
    # Beside a verdict, a line that version 1 took for want of any other is only progress.
    is_leftover = len(kept) < len(lines) and not kind and not re.search(_SOUNDS_WRONG, line)
    return ("" if is_leftover else line), kind
