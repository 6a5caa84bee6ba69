"""Hold the lines of an output, with what its command says of the parts that may be missing."""

import re
from functools import cached_property

from harnez.failures.errors.text import plain_text
from harnez.failures.errors.traits import Summary, Traits, read_summary, traits_of
from harnez.failures.output import forms
from harnez.shell.masked_steps import MaskedSteps
from harnez.shell.start_up import without_start_up_lines

MAX_HEAD_CHARS, MAX_TAIL_CHARS = 16_000, 16_000
MAX_LINE_CHARS = 400
_CHECKS = ("test", "build", "lint")
_HOST_NOTES = ("Shell cwd was reset to ", "(Bash completed with no output)")
_CLOSED_PIPE = ("broken pipe", "brokenpipe", "epipe", "sigpipe", "error 141\n")
_CUT_BY_HOST = "<persisted-output>"
_MAY_COUNT = re.compile(
    r"ail|AIL|ass|ASS|rror|RROR|ssue|roblem|ffense|iolation|ucceeded|ehler|rreur|rro|alha|chec:"
)
# Some runners report failures on the line above the one that counts passes.
_BELOW_THE_FAILURES = re.compile(r"\s*(?:Tests:? .*\n\s*(?:Snapshots|Start at)|\d+ passed \()")


class View:
    def __init__(self, steps: MaskedSteps, output: str) -> None:
        self.masked = steps.get("masked", [])
        self.handled = steps.get("handled", [])
        self.programs = steps.get("programs", [])
        self.shows = steps.get("shows", False)
        self.filtered = steps.get("filtered", False)
        self.searched = steps.get("searched", False)
        self.looks = steps.get("looks", False)
        self.checked = steps.get("checked", False)
        self.speaks_on_failure = steps.get("speaks_on_failure", False)
        self.checks = [kind for kind in (*self.masked, *self.handled) if kind in _CHECKS]
        self.runs_code_check = "build" in self.masked or "lint" in self.masked
        self.may_report = any(kind in (*_CHECKS, "run") for kind in self.masked)
        self.does_work = self.may_report or "script" in self.masked
        self.handles_tests = "test" in self.handled
        self.handles_code_check = "build" in self.handled or "lint" in self.handled
        self.handles_work = any(kind not in ("read", "query") for kind in self.handled)
        self.text = _without_host_notes(without_start_up_lines(_bounded(output))).strip("\n")
        count = self.text.count("\n") + bool(self.text)
        self.lacks_end = _reaches(count, steps.get("head")) or output.startswith(_CUT_BY_HOST)
        self.tail = steps.get("tail")
        self.lacks_start = _reaches(count, self.tail)
        self.is_test_log = "test" in self.checks and (self.lacks_end or self.searched)
        """The log of a test run that was cut off or searched is full of provoked errors."""
        self._matches: dict[str, list[int]] = {}

    @cached_property
    def lines(self) -> list[str]:
        # Only the output of work has a task runner's prefixes, and most masked calls are displays.
        lines = (plain_text(self.text) if self.does_work or self.checks else self.text).split("\n")
        return [line.rstrip() if len(line) <= MAX_LINE_CHARS else _cut(line) for line in lines]

    def matching(self, form: str) -> list[int]:
        """Return the numbers of the lines that have a form."""
        if form not in self._matches:
            match = re.compile(form).match
            self._matches[form] = [at for at, line in enumerate(self.lines) if match(line)]
        return self._matches[form]

    def traits(self, at: int) -> Traits:
        return traits_of(self.lines[at].strip())

    @cached_property
    def summaries(self) -> list[tuple[int, Summary]]:
        lines = ((at, line) for at, line in enumerate(self.lines) if _MAY_COUNT.search(line))
        return [(at, summary) for at, line in lines if (summary := read_summary(line))]

    @cached_property
    def lost_its_pipe(self) -> bool:
        return tells_of_closed_pipe(self.text)

    @cached_property
    def test_passes(self) -> list[int]:
        if self.lacks_start and _BELOW_THE_FAILURES.match("\n".join(self.lines[:2])):
            return []
        return self._passes(True, forms.TESTS_PASSED, forms.SOME_TESTS_PASSED)

    @cached_property
    def code_passes(self) -> list[int]:
        return self._passes(False, forms.CODE_PASSED, forms.SOME_CODE_PASSED)

    @cached_property
    def overall_passes(self) -> list[int]:
        is_whole = self.checks and not (self.filtered or self.searched or self.shows)
        ended_well = is_whole and re.match(forms.ENDED_WELL, self.lines[-1])
        return [*self.matching(forms.ALL_PASSED), *([len(self.lines) - 1] if ended_well else [])]

    def _passes(self, of_tests: bool, whole: str, part: str) -> list[int]:
        is_partial = self.filtered or (self.searched and not of_tests)
        counted = [
            at
            for at, summary in self.summaries
            if (summary.has_failed, summary.is_of_tests) == (False, of_tests)
            and (summary.is_complete or not is_partial)
        ]
        parts = [] if self.filtered else self.matching(part)
        # A file or an `echo` may well say "All tests passed".
        phrases = [] if self.shows else self.matching(whole)
        return sorted({*counted, *phrases, *parts})

    @cached_property
    def last_complete_pass(self) -> int:
        """The last line that speaks for a whole run of tests that passed, or -1."""
        passes = (at for at, s in self.summaries if s.is_of_tests and not s.has_failed)
        return max((*passes, *self.matching(forms.TESTS_PASSED)), default=-1)

    @cached_property
    def last_pass(self) -> int:
        """The last line that shows a pass, or -1.

        What went wrong before this line did not stop the step. With several it may have.
        """
        if not self.does_work or len(self.masked) > 1:
            return -1
        done = self.matching(forms.WORK_DONE) if not self.checks else []
        code = self.code_passes if "test" not in self.checks else []
        return max((*self.test_passes, *code, *self.overall_passes, *done), default=-1)


def tells_of_closed_pipe(text: str) -> bool:
    lower = f"{text.lower()}\n"
    return any(sign in lower for sign in _CLOSED_PIPE)


def _reaches(count: int, limit: int | None) -> bool:
    """Tell whether `head` or `tail` may have cut the output.

    Hosts strip the blank lines at either end, which `head` and `tail` have counted.
    """
    return limit is not None and count >= limit - min(2, limit // 4)


def _bounded(output: str) -> str:
    if len(output) <= MAX_HEAD_CHARS + MAX_TAIL_CHARS:
        return output
    # Whole lines only: "10 failed" cut short, or a quotation without its start, would mislead.
    head, tail = output[:MAX_HEAD_CHARS], output[-MAX_TAIL_CHARS:]
    return head.rpartition("\n")[0] + "\n[…]\n" + tail.partition("\n")[2]


def _without_host_notes(text: str) -> str:
    if not any(note in text for note in _HOST_NOTES):
        return text
    return "\n".join(line for line in text.split("\n") if not line.startswith(_HOST_NOTES))


def _cut(line: str) -> str:
    """Cut between words, since redaction would not know half of a secret."""
    return line[:MAX_LINE_CHARS].rpartition(" ")[0] + " …"
