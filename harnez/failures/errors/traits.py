"""Describe a line of output by what it has in common with the errors of any program."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from harnez.failures.errors.classes import GOES_ON_WITHOUT
from harnez.failures.errors.counts import read_summary

Role = Literal["message", "warning", "verdict", "aside"]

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
# A wrapper's verdict may name the command that it ran, in any words.
_WRAPPERS_VERDICT = (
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


class Traits(NamedTuple):
    role: Role
    """A verdict says that something failed, or how many things did, and not why."""
    is_marked: bool = False
    """It is labelled as an error."""
    is_troubled: bool = False
    """It has a word such as `cannot` or `invalid`."""
    has_place: bool = False


@lru_cache(maxsize=4096)
def traits_of(line: str) -> Traits:
    """`line` is stripped."""
    if re.match(_ASIDE, line):
        return Traits("aside")
    if summary := read_summary(line):
        return Traits("verdict" if summary.has_failed else "aside")
    if re.match(_WRAPPERS_VERDICT, line) or _says_only_that_it_failed(line):
        return Traits("verdict")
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
