"""Read the reports of test runners, compilers, linters and runtimes, whose forms are known."""

import re

from harnez.failures.errors.classes import class_by_cause

ErrorLine = tuple[str, str | None]
"""The line that names the error, and its class, if that is known."""

# Each form is a substring that must be present, and a pattern for a stripped line.
# fmt: off
_FAILED_TESTS = (
    ("::", r"(?:FAILED|ERROR) \S+?::(?:\w+::)*(\w+)"),                      # pytest
    ("_ ", r"_+ (?:ERROR at \w+ of )?(?:\w+\.)?([^\W_]\w*)(?:\[.*\])? _+$"),
    (" (", r"(?:FAIL|ERROR): (\w+) \((?!unittest\.loader)[\w.]+\)"),        # unittest
    ("--- FAIL", r"--- FAIL: (\w+)"),                                       # go
    ("FAILED", r"test (\S+) \.\.\. FAILED$"),                               # cargo
    (" stdout -", r"---- (\S+) stdout ----$"),
    ("● ", r"● (?!Test suite failed|Console|Validation)(.+)"),              # jest
    ("FAIL ", r"FAIL +\S+ > (.+)"),                                         # vitest
    ("not ok ", r"not ok \d+ (?:- )?(.+)"),                                 # TAP
    ("✖ ", r"✖ (.+) \([\d.]+ms\)$"),                                        # node --test
    (" failing", r"\d+ failing\n1\) ((?:.+\n){0,3}?.+):$"),                 # mocha
    ("rspec ", r"rspec \S+ # (.+)"),
    ("panicked", r"thread '(\S*tests?::\S+)' .*panicked at "),
    (" FAILED", r"(\S+ > .+) FAILED$"),                                     # gradle
)
_DIAGNOSTICS = (
    ("error TS", r"(?:.*[ :])?(error TS\d+: .+)", "compile_error"),
    ("error[", r"(error\[E\d+\]: .+)", "compile_error"),
    ("\n--> ", r"(error: .+)\n--> \S+\.rs", "compile_error"),
    ("error", r".+?\.\w+(?::\d+){1,2}: (?:fatal )?(error: .+)", "compile_error"),
    ("error ", r".+?(?:\(\d+,\d+\)| ): (error (?:\w+ ?)?: .+?)(?: \[\S+proj\S*\])?$",
     "compile_error"),
    (".go:", r"(?:vet: )?\S+\.go:\d+:\d+: (.+)", "compile_error"),
    ("undefined ref", r".*(undefined reference to .+)", "compile_error"),
    ("\n--> ", r"(error: .+)\n--> \S+\.toml", "syntax_error"),
    ("CMake Error", r'CMake Error at .+:\nBy (not providing "Find.+?")', "missing_module"),
    ("CMake Error", r"CMake Error at .+:\n(.+)", "compile_error"),
    ("\n--> ", r"([A-Z]{1,4}\d{3,4} .+)\n--> ", "lint"),                    # ruff
    (".py:", r"\S+\.py:\d+:\d+: ([A-Z]{1,4}\d{3,4}:? .+)", "lint"),         # flake8, pylint
    (" error ", r"\S+\.\w+:\d+(?::\d+)? error (.+)", "lint"),
    (" error ", r"\d+:\d+ +error +(.+)", "lint"),                           # eslint
    ("ould reformat", r"([Ww]ould reformat)", "lint"),
    ("ould be reformat", r".*(would be reformatted)", "lint"),
    ("Code style issues", r".*(Code style issues found)", "lint"),
    ("Diff in ", r"(Diff in \S+)", "lint"),
)
_DEATHS = (
    ("panicked", r"thread .* panicked at .*:\n(.+)"),                       # rust
    ("panic: ", r"(panic: .+)"),                                            # go
    (" line ", r"(.+) at \S+\.p[lm] line \d+\.$"),                          # perl
    (".rb:", r"\S+\.rb:\d+:in \S+ (.+ \([A-Z][\w:]+\))$"),                  # ruby
)
# These, of less common tools, are tried after the tables above.
_OTHER_FAILED_TESTS = (
    ("(fail) ", r"\(fail\) (.+?)(?: \[[\d.]+m?s\])?$"),                          # bun
    ("s]", r"✗ (.+) \[[\d.]+m?s\]$"),
    (" \u203a ", r"(?:\d+\) )?(?:\[.+?\] \u203a )?\S+:\d+:\d+ \u203a (.+?)[ ─]*$"),  # playwright
    ("<<< ", r"\[ERROR\] (?:\w+\.)*(\w+)\S* +(?:-- )?Time elapsed.*<<< "),       # surefire
    ("[ERROR] ", r"\[ERROR\] (?:Failures|Errors):\n\[ERROR\] +\w+\.(\w+)"),
    ("[  FAILED  ]", r"\[  FAILED  \] (\w+\.\w+)"),                              # googletest
    ("FAIL [", r"FAIL \[.+?\] (?:\(.+?\) )?\S+ (\S+)$"),                         # nextest
    ("s]", r"(?:Failed|Fehler) (?:\w+\.)+(\w+).* \[.+s\]$"),                     # dotnet
    (" [FAIL]", r"(?:\[.+?\] +)?(?:\w+\.)+(\w+).* \[FAIL\]$"),                   # xUnit
    ("Test Case ", r"Test Case '(.+)' failed"),                                  # XCTest
    ("1) ", r"1\) (?:(?:Failure|Error):\n\S+#|[\w\\]+::)(\w+)"),                 # minitest, phpunit
    ("1) test ", r"1\) test (.+) \([\w.]+\)$"),                                  # ExUnit
    ("Failed test ", r"# +Failed test '(.+)'"),                                  # prove
    ("Failed example:", r'File ".+, in (\S+)\nFailed example:'),                 # doctest
)
# What is left of a report that `head`, `tail` or `grep` has cut.
_LEFTOVERS = (
    ("Test:", r"Test:\s+(Test\w+)"),
    ("::", r"\S+?::(?:\w+::)*(\w+)\S* (?:FAILED|ERROR)\b"),
    ("failures:", r"failures:\n(?:\S+ - )?([\w:]+)(?: \(line \d+\))?$"),
    ("ms", r"[✕\u00d7] (.+?) \(?\d+ ?ms\)?$"),
    (" ... FAILED", r"(.+) \.\.\. FAILED"),
    ("tests FAILED", r"\d+ - (\S+) \(\w+\)$"),                                   # ctest
)
_OTHER_DIAGNOSTICS = (
    (" ━", r"(?:.* lint/\w+/(\w+))?.* ━+\n\u00d7 (?!Some )(.+)", "lint"),        # biome
    (" lint/", r"\S+:\d+ lint/\w+/(\w+) ", "lint"),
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
    r"(?!\w*sh:)[\w/-]+:\d+: (\w+ \w.+)",
    r"\d+:\d+ +warning +(.+)",
    r"[\u00d7!] (?!Some )(.+)",
)
# fmt: on
_COMPILERS_WORDS = r"^error(?: TS\d|\[E\d)|^error: .+ \[[a-z-]+\]$|\(typecheck\)$"
_ABOUT_THE_BUILD = r"error (?:TS[56]|MSB|NU|NETSDK)"
_LINTERS_SIGNS = r"(?m)^\d+ issues?:$|\.go:\d+:\d+: .* \([a-z0-9]+\)$|clippy|-D warnings"
_FRAME = r"\S+:\d+: in |\?\?\?|[\^~]+$|Traceback|Hint: |ImportError while"
_EXCEPTION = (
    r"(?m)^(?:E +|# |Uncaught |Unhandled exception\. |Caused by: |Exception in thread \".*?\" )?"
    r"((?:[a-z_][\w.]*\.[A-Z]\w+|(?:[A-Z][\w.]*)?(?:Error|Exception|Interrupt))"
    r"(?: \[\w+\])?(?:: .*)?)$"
)
# These stop every test alike, so they say more than the name of the first test that they stop.
_SURROUNDINGS = ("missing_module", "missing_program", "network", "environment")


def report(text: str, is_lint: bool) -> ErrorLine | None:
    """Return the error that a known form of report names.

    `text` is made of stripped lines, none of them blank. `is_lint` says that a linter ran.
    """
    known = _failed_test_or_cause(text) or _diagnostic(text) or _exception(text) or _death(text)
    stops_all = known and known[1] in _SURROUNDINGS
    if not stops_all and not (known and known[0].startswith("FAILED ")):
        known = _failed_test(text, _OTHER_FAILED_TESTS) or known
    if known and known[1] == "compile_error" and _is_finding(known[0], text, is_lint):
        return known[0], "lint"
    return (
        known
        or _collection_error(text)
        or _other_diagnostic(text)
        or _failed_test(text, _LEFTOVERS)
        or (_finding(text) if is_lint or " issues:\n" in text else None)
    )


def _first(text: str, needed: str, pattern: str) -> re.Match[str] | None:
    return re.search(f"(?m)^{pattern}", text) if needed in text else None


def _failed_test(text: str, forms: tuple[tuple[str, str], ...]) -> ErrorLine | None:
    for needed, pattern in forms:
        if found := _first(text, needed, pattern):
            return f"FAILED {found[1]}", "test_failure"
    return None


def _failed_test_or_cause(text: str) -> ErrorLine | None:
    failed = _failed_test(text, _FAILED_TESTS)
    cause = failed and _exception(text)
    return cause if cause and cause[1] in _SURROUNDINGS else failed


def _diagnostic(text: str) -> ErrorLine | None:
    matches = [
        (m, kind) for needed, form, kind in _DIAGNOSTICS if (m := _first(text, needed, form))
    ]
    if not matches:
        return None
    found, kind = min(matches, key=lambda match: match[0].start())
    line = found[1].replace("[*] ", "")
    # javac names the symbol two lines on.
    if symbol := re.compile(r"\n.*\n\^\nsymbol: +(.+)").match(text, found.end()):
        line = f"{line}: {symbol[1]}"
    if re.fullmatch(r"error: package \S+ does not exist", line):
        return line, "missing_module"
    cause = class_by_cause(line)
    is_code = not re.match(_ABOUT_THE_BUILD, line)
    return line, cause if cause == "missing_module" or (cause and not is_code) else kind


def _exception(text: str) -> ErrorLine | None:
    if "Error" not in text and "Exception" not in text and "Traceback" not in text:
        return None
    lines = re.findall(_EXCEPTION, text)
    is_python = 'File "' in text or "\nE " in text
    # Without a stack, "Error: …" is only a message.
    if not is_python and not re.search(r"\n(?:# +)?at ", text):
        lines = [line for line in lines if not line.startswith("Error")]
    if not lines:
        return None
    # Python and Java print the exception that matters last; JavaScript prints it first.
    line = lines[-1] if is_python or "Caused by: " in text else lines[0]
    if line.startswith("AssertionError"):
        return line, "test_failure"
    if "Cannot find module '/" in line and ("requireStack: []" in text):
        return line, "missing_file"  # node was given a script that is not there.
    kind = "missing_module" if line.startswith("ImportError") else class_by_cause(line)
    return line, kind if kind and kind != "usage" else "runtime_error"


def _death(text: str) -> ErrorLine | None:
    for needed, pattern in _DEATHS:
        if found := _first(text, needed, pattern):
            return found[1], class_by_cause(found[1]) or "runtime_error"
    return None


def _is_finding(line: str, text: str, is_lint: bool) -> bool:
    """Tell a linter's finding from a compiler's error, whose form of line it borrows."""
    if "* typecheck: " in text or "[build failed]" in text or re.search(_COMPILERS_WORDS, line):
        return False
    return is_lint or bool(re.search(_LINTERS_SIGNS, text))


def _collection_error(text: str) -> ErrorLine | None:
    """Return why pytest could not load a test file, where that is not an ordinary exception."""
    if "ERROR " not in text and "during collection" not in text:
        return None
    found = (
        _first(text, "collecting", rf"_+ ERROR collecting .*\n(?!{_FRAME})(.+)")
        or _first(text, "collect", r"E +(.+)")
        or _first(text, " - ", r"ERROR \S+\.py - (.+)")
    )
    if found:
        return found[1], class_by_cause(found[1]) or "test_failure"
    return ("error during collection", "test_failure") if "during collection" in text else None


def _other_diagnostic(text: str) -> ErrorLine | None:
    for needed, pattern, kind in _OTHER_DIAGNOSTICS:
        if found := _first(text, needed, pattern):
            line = ": ".join(part.strip() for part in found.groups() if part)
            return line, "missing_module" if class_by_cause(line) == "missing_module" else kind
    return None


def _finding(text: str) -> ErrorLine | None:
    matches = (re.search(f"(?m)^{pattern}", text) for pattern in _FINDINGS)
    if found := next(filter(None, matches), None):
        return found[1], "lint"
    # All that `tail` leaves may be the tally of the rules that were broken.
    tally = _first(text, "* ", r"\* (\w+): \d+$")
    return (f"findings of {tally[1]}", "lint") if tally else None
