"""Find the fault of the set-up behind failing tests: a variable, build, service or runtime."""

import re

from harnez.failures.errors.classes import class_by_cause
from harnez.failures.errors.reports import ErrorLine
from harnez.failures.errors.traits import PLACE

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
# A failure before the first test is no test's own, whatever its words.
_BEFORE_THE_TESTS = r"(?i)initializationError|before[ _]?all\b|setUp(?:Class|Module)\b"
_ASSERTION = (
    r"(?im)^(?:E +)?(?:assert|expected\b)|assertion(?:error| ?failed| `)|^error: expect\(|\bwant\b"
)


def setup_fault(text: str, failed_test: str = "") -> ErrorLine | None:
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
