"""Read a line that counts results, such as `1 failed, 3 passed in 0.1s` or `Failures: 0`.

Every runner words its summary differently, but all from a few dozen words. A line made of those
and of numbers is a summary, whoever printed it; a sentence about failures holds other words.
"""

import re
from typing import NamedTuple

MAX_SUMMARY_CHARS = 200

# Some runners and compilers count in the user's language.
_FAILED = {
    *("fail", "fails", "failed", "failing", "failure", "failures", "falha", "échec", "fallidas"),
}
_PASSED = {
    *("pass", "passes", "passed", "passing", "succeeded"),
    *("erfolgreich", "aprovado", "superado", "réussite"),
}
_ERRORS = {
    *("error", "errors", "errored", "fehler", "erreur", "erreurs", "errores", "errore", "errori"),
    *("erro", "erros"),
}
_FINDINGS = {
    *("issue", "issues", "problem", "problems", "offense", "offenses", "violation", "violations"),
}
_UNITS = {
    *("test", "tests", "suite", "suites", "spec", "specs", "example", "examples", "case", "cases"),
    *("file", "files", "check", "checks", "assertion", "assertions", "doctest", "doctests"),
}
_OTHER_WORDS = {
    *("total", "skipped", "skips", "skip", "pending", "todo", "ignored", "deselected", "xfailed"),
    *("xpassed", "flaky", "rerun", "expected", "unexpected", "measured", "filtered", "excluded"),
    *("warning", "warnings", "information", "informations", "info", "infos", "hints", "notes"),
    *("found", "ran", "run", "runs", "executed", "completed", "checked", "inspected", "detected"),
    *("generated", "fixed", "remaining", "finished", "result", "results", "summary", "source"),
    *("in", "of", "out", "with", "and", "ok", "no", "all", "duration", "time", "elapsed"),
    *("s", "ms", "m", "sec", "seconds", "subtests", "steps"),
}
_COUNTED = _FAILED | _PASSED | _ERRORS | _FINDINGS
_VOCABULARY = _COUNTED | _UNITS | _OTHER_WORDS
# No quotation marks, no sign of a diff, no line number of a search.
_SHAPE = re.compile(r"(?!\d+[:-]\S|[-*/] ?\w)[\w\s,.:;|()\[\]=%!#*/\u2013\u2139✖\u00d7✗❌-]+")
_REMARK = re.compile(r"(?<=\w) \([a-z ]+\)$")
_LABELLED_COUNT = re.compile(r"[^\W\d]: +\d+,")
_MIN_LABELLED_COUNTS = 3
_TOKEN = re.compile(r"\d[\d.]*%?|[^\W\d]+|[:=,;|()]")


class Summary(NamedTuple):
    has_failed: bool
    is_of_tests: bool
    is_complete: bool
    """Had something failed, this very line would say so."""


def read_summary(line: str) -> Summary | None:
    if len(line) > MAX_SUMMARY_CHARS or not _SHAPE.fullmatch(line.strip()):
        return None
    tokens = _TOKEN.findall(_REMARK.sub("", line.lower()))
    words = [token for token in tokens if token[0].isalpha() or token[0] == "_"]
    counts = _counts(tokens)
    # One strange word may be the runner's name, but only beside several counts.
    strange = sum(word not in _VOCABULARY for word in words)
    is_labelled = len(_LABELLED_COUNT.findall(line)) >= _MIN_LABELLED_COUNTS
    if (strange > (len(counts) > 1) and not is_labelled) or "snapshots" in words:
        return None
    failed, passed, errors, findings = (
        [count for word, count in counts if word in group]
        for group in (_FAILED, _PASSED, _ERRORS, _FINDINGS)
    )
    # `2 errors (2 fixed, 0 remaining)`, and `2 problems (0 errors, 2 warnings)`.
    faults = [count for word, count in counts if word == "remaining"] or errors or findings
    if any(failed) or any(faults):
        return Summary(True, bool(failed or passed), True)
    if failed or any(passed):
        return Summary(False, True, bool(failed) or "in" in words or "tests" in words)
    # Too many warnings fail a linter too, which then says so on another line.
    has_warnings = any(count for word, count in counts if word.startswith("warning"))
    return Summary(False, False, not has_warnings) if faults else None


def failed_in_summaries(text: str) -> list[bool]:
    """Return whether each summary of a run of tests counts a failure."""
    summaries = filter(None, map(read_summary, text.split("\n")))
    return [summary.has_failed for summary in summaries if summary.is_of_tests]


def _counts(tokens: list[str]) -> list[tuple[str, int]]:
    """Pair each number with its word, which is before it in `Failed: 2` and `# fail 2`."""
    counts = []
    padded = ["", "", *tokens, "", ""]
    for at, token in enumerate(padded):
        if not token.isdecimal():
            continue
        label, before, _, after, next_after = padded[at - 2 : at + 3]
        if after in _UNITS and next_after in _COUNTED:
            after = next_after
        if before in (":", "=") and not after.isalpha():
            is_expected = padded[at - 3] == "expected"
            counts.append(("expected" if is_expected else label, int(token)))
        elif after.isalpha():
            counts.append((after, int(token)))
        elif len(tokens) == 2:
            counts.append((before, int(token)))
    return counts
