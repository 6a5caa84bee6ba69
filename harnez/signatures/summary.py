"""Notice a failure in the output of a call that exited 0, as `pytest | tail` does."""

from __future__ import annotations

from harnez.core.text import without_escapes

HEAD, TAIL = 2_000, 4_000
MAX_SUMMARY_CHARS = 200

_SOME = r"[1-9]\d*"
# Substrings of which one must be present, and the whole line. A runner's verdict comes before a
# single diagnostic. Lines are matched from their start, so quoted or grepped ones do not count.
# fmt: off
_FORMS = (
    (" failed| error",                                                               # pytest
     rf"(?:=+ )?(?:\d+ \w+, )*{_SOME} (?:failed|errors?)(?:, \d+ \w+)*"
     r" in [\d.]+s(?: \(.+\))?(?: =+)?"),
    ("FAILED (", r"FAILED \((?:failures|errors)=\d+[\w=, ]*\)"),                     # unittest
    ("result: FAILED", r"test result: FAILED\. \d+ passed; .+"),                     # cargo
    (" failed", r"error: test failed, to rerun pass .+"),
    ("could not compile", r"error: could not compile `.+"),
    (" failed", rf" *Tests:? +{_SOME} failed\b.*(?:total|\(\d+\))"),                 # jest, vitest
    (" failed", rf" *Test (?:Suites:|Files) +{_SOME} failed\b.*(?:total|\(\d+\))"),
    (" failing", rf"  {_SOME} failing"),                                             # mocha
    (" fail ", rf"[#\u2139] fail {_SOME}"),                                          # node --test
    ("FAIL\t", r"FAIL\t\S+(?:\t[\d.]+s| \[\w+ failed\])"),                           # go
    (" failure", rf"\d+ (?:examples?|tests?|runs, \d+ assertions), {_SOME} failures?(?:, .+)?"),
    ("BUILD FAIL", r"\[INFO\] BUILD FAILURE|BUILD FAILED in \d.*"),                  # maven, gradle
    ("tests failed", rf"\d+% tests passed, {_SOME} tests failed out of \d+"),        # ctest
    ("Failed!", rf"Failed! +- Failed: +{_SOME}, .+"),                                # dotnet
    ("Found ", rf"Found {_SOME} errors?(?:\.| in .+)"),                              # tsc, mypy
    ("✖ ", rf"✖ \d+ problems? \({_SOME} errors?, .+"),                               # eslint
    (" generated.", rf"(?:\d+ warnings? and )?{_SOME} errors? generated\."),         # clang
    ("error TS", r"[^\s:]+(?:\(\d+,\d+\):|:\d+:\d+ -) error TS\d+: .+"),
    ("error: ", r"[^\s:]+\.(?:c|cc|cpp|h|hpp|java|swift)(?::\d+){1,2}: (?:fatal )?error: .+"),
    ("error: ld", r"collect2: error: ld returned \d+ exit status"),
    ("error[E", r"error\[E\d{4}\]: .+"),
    (".go:", r"# \S+.*\n(?P<line>[^\s:]+\.go:\d+:\d+: .+)"),
    (": *** ", r"g?make(?:\[\d+\])?: \*\*\* \[.+\] Error \d+"),
)
# fmt: on
_BY_SUBSTRING = [(needed, form) for substrings, form in _FORMS for needed in substrings.split("|")]
_ANY_FORM = ("rror", "ail", "FAIL", ".go:")


def failure_summary(output: str) -> str | None:
    """Return the line in which a test runner or compiler reports failure, if there is one."""
    if len(output) > HEAD + TAIL:
        # Whole lines only: "10 failed" cut short, or a quotation without its start, would mislead.
        output = output[:HEAD].rpartition("\n")[0] + "\n" + output[-TAIL:].partition("\n")[2]
    if not any(map(output.__contains__, _ANY_FORM)):
        return None
    text = "\n".join(
        line
        for line in without_escapes(output).split("\n")
        if "rror" in line or "ail" in line or "FAIL" in line or ".go:" in line or line[:2] == "# "
    )
    for needed, form in _BY_SUBSTRING:
        if needed in text:
            import re

            if found := re.search(rf"(?m)^(?:{form})\r?$", text):
                from harnez.signatures.v1.normalise import printable

                return printable(found[found.lastindex or 0].strip("= \r")[:MAX_SUMMARY_CHARS])
    return None
