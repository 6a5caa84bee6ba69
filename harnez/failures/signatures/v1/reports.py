"""Read the reports of test runners, compilers, linters and runtimes, whose forms are known."""

from __future__ import annotations

import re

from harnez.failures.signatures.v1.classes import classify

ErrorLine = tuple[str, str | None]
"""The line that names the error, and its class, if that is known."""

# Each form is a substring that must be present, and a pattern for a stripped line.
# fmt: off
_FAILED_TESTS = (
    ("::", r"(?:FAILED|ERROR) \S+?::(?:\w+::)*(\w+)"),                      # pytest
    ("___", r"_{3,} (?:ERROR at \w+ of )?(?:\w+\.)?(\w+)(?:\[.*\])? _{3,}$"),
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
    (" FAILED", r"(\S+ > .+) FAILED$"),                                     # gradle
)
_DIAGNOSTICS = (
    ("error TS", r"(?:.*[ :])?(error TS\d+: .+)", "compile_error"),
    ("error[", r"(error\[E\d+\]: .+)", "compile_error"),
    ("\n--> ", r"(error: .+)\n--> \S+\.rs", "compile_error"),
    ("error", r".+?\.\w+(?::\d+){1,2}: (?:fatal )?(error: .+)", "compile_error"),
    ("error ", r".+?\(\d+,\d+\): (error \w+: .+)", "compile_error"),
    (".go:", r"(?:vet: )?\S+\.go:\d+:\d+: (.+)", "compile_error"),
    ("undefined ref", r".*(undefined reference to .+)", "compile_error"),
    ("\n--> ", r"(error: .+)\n--> \S+\.toml", "syntax_error"),
    ("CMake Error", r'CMake Error at .+:\nBy (not providing "Find.+?")', "missing_module"),
    ("CMake Error", r"CMake Error at .+:\n(.+)", "compile_error"),
    ("\n--> ", r"([A-Z]{1,4}\d{3,4} .+)\n--> ", "lint"),                    # ruff
    (".py:", r"\S+\.py:\d+:\d+: ([A-Z]{1,4}\d{3,4}:? .+)", "lint"),         # flake8, pylint
    (" error ", r"\d+:\d+ +error +(.+)", "lint"),                           # eslint
    ("ould reformat", r"([Ww]ould reformat)", "lint"),
    ("ould be reformat", r".*(would be reformatted)", "lint"),
    ("Code style issues", r".*(Code style issues found)", "lint"),
    ("Diff in ", r"(Diff in) /", "lint"),
)
_DEATHS = (
    ("panicked", r"thread .* panicked at .*:\n(.+)"),                       # rust
    ("panic: ", r"(panic: .+)"),                                            # go
    (" line ", r"(.+) at \S+\.p[lm] line \d+\.$"),                          # perl
    (".rb:", r"\S+\.rb:\d+:in \S+ (.+ \([A-Z][\w:]+\))$"),                  # ruby
)
# fmt: on
_EXCEPTION = (
    r"(?m)^(?:E +|Uncaught |Caused by: |Exception in thread \".*?\" )?"
    r"((?:[a-z_][\w.]*\.[A-Z]\w+|(?:[A-Z]\w*)?(?:Error|Exception|Interrupt))"
    r"(?: \[\w+\])?(?:: .*)?)$"
)
# These stop every test alike, so they say more than the name of the first test that they stop.
_SURROUNDINGS = ("missing_module", "missing_program", "network")


def read_report(text: str) -> ErrorLine | None:
    """`text` is made of stripped lines, none of them blank."""
    return _failed_test(text) or _diagnostic(text) or _exception(text) or _death(text)


def _first(text: str, needed: str, pattern: str) -> re.Match[str] | None:
    return re.search(f"(?m)^{pattern}", text) if needed in text else None


def _failed_test(text: str) -> ErrorLine | None:
    for needed, pattern in _FAILED_TESTS:
        if found := _first(text, needed, pattern):
            cause = _exception(text)
            if cause and cause[1] in _SURROUNDINGS:
                return cause
            return f"FAILED {found[1]}", "test_failure"
    return None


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
    cause = classify(line)
    is_code = not line.startswith(("error TS5", "error TS6"))  # These are about tsc's arguments.
    return line, cause if cause == "missing_module" or (cause and not is_code) else kind


def _exception(text: str) -> ErrorLine | None:
    if "Error" not in text and "Exception" not in text and "Traceback" not in text:
        return None
    lines = re.findall(_EXCEPTION, text)
    is_python = 'File "' in text or "\nE " in text
    if not is_python and "\nat " not in text:  # Without a stack, "Error: …" is only a message.
        lines = [line for line in lines if not line.startswith("Error")]
    if not lines:
        return None
    # Python and Java print the exception that matters last; JavaScript prints it first.
    line = lines[-1] if is_python or "Caused by: " in text else lines[0]
    if line.startswith("AssertionError"):
        return line, "test_failure"
    if "Cannot find module '/" in line and ("requireStack: []" in text):
        return line, "missing_file"  # node was given a script that is not there.
    kind = "missing_module" if line.startswith("ImportError") else classify(line)
    return line, kind if kind and kind != "usage" else "runtime_error"


def _death(text: str) -> ErrorLine | None:
    for needed, pattern in _DEATHS:
        if found := _first(text, needed, pattern):
            return found[1], classify(found[1]) or "runtime_error"
    return None
