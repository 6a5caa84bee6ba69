"""Read the reports of the test runners, compilers and linters that version 1 does not know."""

from __future__ import annotations

import re

from harnez.failures.signatures.v1.classes import classify
from harnez.failures.signatures.v1.reports import ErrorLine, read_report

# Each form is a substring that must be present, and a pattern for a stripped line.
# fmt: off
_FAILED_TESTS = (
    ("(fail) ", r"\(fail\) (.+?)(?: \[[\d.]+m?s\])?$"),                          # bun
    ("s]", r"✗ (.+) \[[\d.]+m?s\]$"),
    (" \u203a ", r"(?:\d+\) )?(?:\[.+?\] \u203a )?\S+:\d+:\d+ \u203a (.+?)[ ─]*$"),  # playwright
    ("<<< ", r"\[ERROR\] (?:\w+\.)*(\w+)\S* +(?:-- )?Time elapsed.*<<< "),       # surefire
    ("[ERROR] ", r"\[ERROR\] (?:Failures|Errors):\n\[ERROR\] +\w+\.(\w+)"),
    ("[  FAILED  ]", r"\[  FAILED  \] (\w+\.\w+)"),                              # googletest
    ("FAIL [", r"FAIL \[.+?\] (?:\(.+?\) )?\S+ (\S+)$"),                         # nextest
    ("Failed ", r"Failed (?:\w+\.)+(\w+).* \[.+s\]$"),                           # dotnet
    ("Test Case ", r"Test Case '(.+)' failed"),                                  # XCTest
    ("1) ", r"1\) (?:(?:Failure|Error):\n\S+#|[\w\\]+::)(\w+)"),                 # minitest, phpunit
    ("1) test ", r"1\) test (.+) \([\w.]+\)$"),                                  # ExUnit
    ("Failed test ", r"# +Failed test '(.+)'"),                                  # prove
    ("Failed example:", r'File ".+, in (\S+)\nFailed example:'),                 # doctest
)
# What is left of a report that `head`, `tail` or `grep` has cut.
_LEFTOVERS = (
    ("::", r"\S+?::(?:\w+::)*(\w+)\S* (?:FAILED|ERROR)\b"),
    ("failures:", r"failures:\n(?:\S+ - )?([\w:]+)(?: \(line \d+\))?$"),
    ("ms", r"[✕\u00d7] (.+?) \(?\d+ ?ms\)?$"),
    (" ... FAILED", r"(.+) \.\.\. FAILED"),
    ("tests FAILED", r"\d+ - (\S+) \(\w+\)$"),                                   # ctest
)
_DIAGNOSTICS = (
    (" ━", r"(?:.* lint/\w+/(\w+))?.* ━+\n\u00d7 (?!Some )(.+)", "lint"),        # biome
    ("): ", r"[x\u00d7] (\w[\w-]*\([\w-]+\): .+)", "lint"),                      # oxlint
    (" SC", r"\^-*\^? (SC\d{4}) \(\w+\):( .+)", "lint"),                         # shellcheck
    (" ✖ ", r"\d+:\d+ +✖ +(.+)", "lint"),                                        # stylelint
    (".rb:", r"\S+\.rb:\d+:\d+: [CWEF]: (?:\[Correctable\] )?(.+)", "lint"),     # rubocop
    (".java:[", r"\[ERROR\] \S+\.java:\[\d+,\d+\] (.+)(?:\n(?:\S+ +)?symbol:( .+))?",
     "compile_error"),
    (".kt", r"e: \S+\.kts?:\S* (.+)", "compile_error"),
    (" - error: ", r"\S+:\d+:\d+ - (error: .+)", "compile_error"),               # pyright
    ("# Unhandled", r"# Unhandled error .*\n(?:.*\n){0,9}?(error: .+)", "runtime_error"),  # bun
    ("[ERROR] ", r"✘ \[ERROR\] (.+)", "compile_error"),                          # esbuild
    ("ERROR", r"ERROR(?:\[\w+\])? in \S+(?: [\d:-]+)?\n(.+)", "compile_error"),  # webpack
    ("Sanitizer: ", r"(?:=+\d+=+ERROR|SUMMARY): (\w+Sanitizer: (?:detected .+|[\w-]+))", "crash"),
    ("/wiki/SC", r"\S+/wiki/(SC\d{4}) --( .+)", "lint"),
)
_FINDINGS = (
    r"\S+\.\w+:\d+(?::\d+)?:? (?!in |note: )(\S.+)",
    r"\d+:\d+ +warning +(.+)",
    r"[\u00d7!] (?!Some )(.+)",
    r"- hook id: (.+)\n(?:- (?:exit code|duration): .*\n)*(?:- )?(?!.*\.{5})(.+)",  # pre-commit
    r"(.+?)\.{5,}Failed$",
)
# fmt: on
_COMPILERS_WORDS = r"^error(?: TS\d|\[E\d)|^error: .+ \[[a-z-]+\]$|\(typecheck\)$"
_LINTERS_SIGNS = r"(?m)^\d+ issues?:$|\.go:\d+:\d+: .* \([a-z0-9]+\)$|clippy|-D warnings"
_FRAME = r"\S+:\d+: in |\?\?\?|[\^~]+$|Traceback|Hint: |ImportError while"


def report(text: str, is_lint: bool) -> ErrorLine | None:
    """`text` is made of stripped lines, none of them blank. `is_lint` says that a linter ran."""
    known = read_report(text)
    # A missing module or program stops every test alike, so it says more than a test's name.
    stops_all = known and known[1] in ("missing_module", "missing_program", "network")
    if not stops_all and not (known and known[0].startswith("FAILED ")):
        known = _failed_test(text, _FAILED_TESTS) or known
    if known and known[1] == "compile_error" and _is_finding(known[0], text, is_lint):
        return known[0], "lint"
    found = known or _collection_error(text) or _diagnostic(text) or _failed_test(text, _LEFTOVERS)
    is_lint = is_lint or ".....Failed" in text or " issues:\n" in text
    return found or (_finding(text) if is_lint else None)


def _first(text: str, needed: str, pattern: str) -> re.Match[str] | None:
    return re.search(f"(?m)^{pattern}", text) if needed in text else None


def _failed_test(text: str, forms: tuple[tuple[str, str], ...]) -> ErrorLine | None:
    for needed, pattern in forms:
        if found := _first(text, needed, pattern):
            return f"FAILED {found[1]}", "test_failure"
    return None


def _is_finding(line: str, text: str, is_lint: bool) -> bool:
    """Linters borrow the compiler's form of line, and pass its errors on."""
    if "* typecheck: " in text or re.search(_COMPILERS_WORDS, line):
        return False
    return is_lint or bool(re.search(_LINTERS_SIGNS, text))


def _collection_error(text: str) -> ErrorLine | None:
    """pytest could not load a test file, for a reason that is no ordinary exception."""
    if "ERROR " not in text and "during collection" not in text:
        return None
    found = (
        _first(text, "collecting", rf"_+ ERROR collecting .*\n(?!{_FRAME})(.+)")
        or _first(text, "collect", r"E +(.+)")
        or _first(text, " - ", r"ERROR \S+\.py - (.+)")
    )
    if found:
        return found[1], classify(found[1]) or "test_failure"
    return ("error during collection", "test_failure") if "during collection" in text else None


def _diagnostic(text: str) -> ErrorLine | None:
    for needed, pattern, kind in _DIAGNOSTICS:
        if found := _first(text, needed, pattern):
            line = ": ".join(part.strip() for part in found.groups() if part)
            return line, "missing_module" if classify(line) == "missing_module" else kind
    return None


def _finding(text: str) -> ErrorLine | None:
    matches = (re.search(f"(?m)^{pattern}", text) for pattern in _FINDINGS)
    if found := next(filter(None, matches), None):
        return ": ".join(found.groups()), "lint"
    # All that `tail` leaves may be the tally of the rules that were broken.
    tally = _first(text, "* ", r"\* (\w+): \d+$")
    return (f"findings of {tally[1]}", "lint") if tally else None
