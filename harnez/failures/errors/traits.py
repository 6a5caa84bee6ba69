"""Describe a line of output by what it shares with the errors and summaries of any program."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from harnez.failures.errors.classes import GOES_ON_WITHOUT

Role = Literal["message", "warning", "conclusion", "aside"]

# A file with a line number, as compilers, linters and interpreters start a message.
PLACE = (
    r"(?:[\w.-]+: )?[^\s:\"'+]*[./][A-Za-z][\w-]*(?:: ?(?:line )?\d+(?::\d+)?|\(\d+,\d+\)):(?!\d)"
)
COLUMN = r"(?:\S+: )?\S+:\d+:\d+:"
"""Only what parses a file knows a column in it."""
_ASIDE = (
    # Chatter, advice, and the notes of a host.
    r"(?i)(?:npm |\S+: )?\W?(?:hint|note|notice|help|info|debug)\b(?![./-]\w)|(?:error: )?usage:"
    r"|(?:\[\w+\] ?)?\W*(?:$|(?:re-?run|to see|see full|for more|help \d|run with|no fixes)\b)"
    r"|(?:try|see) ['\"`]|.{0,20}run with --verbose|(?:\w+ ){0,3}(?:full|complete) log\b"
    r"|npm (?:error|err!)(?:$| (?:code|errno|404 not|syscall|path|log files)\b)"
    r"|\S+: (?:entering|leaving) dir|node\.js v|shell cwd was reset|\[full output: |\^c$"
    r"|\W*(?:finished|done) in \d|\d+ deselected, |\d+ expect\(\)|(?:checked|ran) \d+ |\* \w+: \d+$"
    # Stack frames.
    r"|at \S+ ?\(|at .*:\d+\)?(?: \{)?$|from \S+:\d|#\d+ |(?:stack ?)?trace(?:back)?:|thrown in "
    r"|file: \S+$|\S+: in (?:function|main|<?\w+>?$)"
    # Commands, quoted source code and tests that passed, which are full of the word "error".
    r"|\"[^\"]*\"$|[>$+] |\d+(?: +\d+)? *[│|]|\d+\t|\(pass\) |[✓✔] "
    r"|ok \d|--- (?:pass|skip)|(?:success|pass(?:ed)?): "
    r"|=== (?:run|pause|cont) |.*\.{3} ?(?:\(.*\))?(?:passed|skipped|ok)\b(?: \(\S+\))?$"
)
_WARNING = r"(?i)(?:\S+ +){0,2}?\W?(?:\w*warn(?:ing)?|deprecat\w+)\b(?![./-]\w)"
# A wrapper's conclusion may name the command that it ran, in any words.
_WRAPPERS_CONCLUSION = (
    r"(?i)(?:\W*error\b|command |process |task: |exited ).{0,200}"
    r"(?:exit(?:ed with)?|with(?: exit)?) (?:code|status)|.*\belifecycle\b|\w+_recursive_run"
    r"|\S+: \*\*\* \[|\w+ aborted!$|tasks: top|session \S+ failed|.{0,40}compiled with \d+ error"
    r"|fail(?:ed)?\t|error \S+\.py\b|husky - |\S+: (?:fail code|exit) \d+ \("
    r"|error: (?:could not compile|\w*test failed, to rerun|command failed|failed to push)"
    r"|\W*error (?:while|during) [\w ]+\.$|tar: (?:error is not|child returned)"
)
_FAILURE_WORDS = {
    *("error", "errors", "fail", "fails", "failed", "failing", "failure", "failures", "fatal"),
    *("abort", "aborted", "aborting", "halted", "stopped", "terminated", "exiting", "unsuccessful"),
}
# A line that has only these beside a word of failure does not say what failed, or why.
_EMPTY_WORDS = {
    *("a", "an", "the", "there", "was", "were", "is", "has", "have", "had", "with", "in", "to"),
    *("of", "due", "and", "or", "at", "on", "for", "while", "some", "one", "more", "other"),
    *("previous", "above", "following", "running", "applying", "fixes", "waiting", "finish"),
    *("task", "tasks", "run", "build", "command", "subcommand", "subprocess", "process", "job"),
    *("test", "tests", "suite", "suites", "check", "checks", "lint", "file", "files", "result"),
    *("evaluation", "execution", "operation", "compilation", "validate", "configuration", "mode"),
    *("exit", "exited", "code", "status", "found", "occurred", "emitted", "encountered", "strict"),
    *("warning", "warnings", "passed", "skipped", "total", "finished", "completed", "expected"),
    *("jobs", "seconds"),
}
_WORD = r"(?<![\w./-])[^\W\d]{2,}+(?![/\d]|\.\w)"
# What a log puts before a message: a time, a level, a name and a colon.
_HEADER = r"(?:(?=\S*?[\d:\]|])[^\s\"']++ ++){0,3}?"
_SEVERE = r"(?i:error|exception|fatal|fail(?:ed|ure)|panic|critical)"
_CODE = r"(?: ?[\[(]?[\w-]*[\dA-Z_][\])]?| \[\w+\])?"
_MARK = (
    # `error: `, `a.c:3: syntax error: `, `app: KeyError [E1]: `
    rf"{_HEADER}(?:(?:[^\s\"']++ ){{0,3}}?[\[(*]*|(?:Uncaught |\S+ exception\. )?[\w.]+)"
    rf"{_SEVERE}{_CODE}[\])]?(?: \w+ line \d+)? ?:(?!:)"
    r"|[a-z_][\w.]*\.(?:errors?|exc|exceptions?)\.[A-Z]\w+: "
    # `ERROR `, `12:00:01 [FATAL] `
    rf"|(?:[\w-]+ +(?:#\d+ )?|{_HEADER})[\[(]?"
    r"(?:ERROR|FATAL|CRITICAL|FAIL(?:ED|URE)?|ERR!)(?![\w=./-])"
    r"|(?:\S+:? )?(?:\[error\]|(?:Un|un)(?:known|recogni[sz]ed) \w)|E: |[❌✗✘✖\u00d7] "
    r"|(?:\S+: |npm )?(?:[Ee]rror(?: [A-Za-z]| ?\()|\*\*\*? [A-Z(])"
    r"|An? (?:\w+ )?error (?:has |was )?(?:occurred|encountered)"
)
_TROUBLE = (
    r"(?i)(?<![\w/.-])(?<!\b0 )(?<!no )(?:errors?|fail(?:ed|ures?|s)?|fatal|cannot|\w+n't"
    r"|not|no|expecting|unable|invalid|illegal|unknown|missing|denied|refus\w+|already|must"
    r"|un(?:defined|declared|expected|recogni[sz]ed|supported|resolved|terminated|matched)"
    r"|abort\w*|expected|broken|bad|wrong|too|needs?|requires?|exceeds?|excludes?|mismatch)"
    r"(?![\w/-]|\.\w)"
)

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
# A number, but no quotation marks, no sign of a diff, no line number of a search.
_SHAPE = re.compile(
    r"(?=\D*\d)(?!\d+[:-]\S|[-*/] ?\w)[\w\s,.:;|()\[\]=%!#*/\u2013\u2139✖\u00d7✗❌-]+"
)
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
    """Read a line that counts results, such as `1 failed, 3 passed in 0.1s` or `Failures: 0`.

    Every runner words its summary differently, but all from a few dozen words. A line made of those
    and of numbers is a summary, whoever printed it; a sentence about failures holds other words.
    """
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


class Traits(NamedTuple):
    role: Role
    """A conclusion says that something failed, or how many things did, and not why."""
    is_marked: bool = False
    """It is labelled as an error."""
    is_troubled: bool = False
    """It has a word such as `cannot` or `invalid`."""
    has_place: bool = False


@lru_cache(maxsize=4096)
def traits_of(line: str) -> Traits:
    """Return the role and the signs of trouble of a stripped line."""
    if re.match(_ASIDE, line):
        return Traits("aside")
    if summary := read_summary(line):
        return Traits("conclusion" if summary.has_failed else "aside")
    if re.match(_WRAPPERS_CONCLUSION, line) or _says_only_that_it_failed(line):
        return Traits("conclusion")
    mark, warning = re.match(_MARK, line), re.match(_WARNING, line)
    # Of two labels the first counts, as in `error: deprecated option`.
    is_marked = bool(mark and not (warning and warning.end() < mark.end()))
    is_warning = not is_marked and (warning or re.search(GOES_ON_WITHOUT, line))
    return Traits(
        "warning" if is_warning else "message",
        is_marked,
        bool(re.search(_TROUBLE, line)),
        bool(re.match(PLACE, line)),
    )


def _says_only_that_it_failed(line: str) -> bool:
    message = re.sub(r"^[a-z][\w-]*: (?=.* )", "", line)
    words = set(re.findall(_WORD, message.lower())) - _EMPTY_WORDS
    if not words:
        return bool(re.match(r"(?i)\W*(?:error: )?exit(?: code| status)?\W+[1-9]\d*\W*$", line))
    return words <= _FAILURE_WORDS
