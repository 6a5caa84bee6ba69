"""Read the output of a call whose exit status hides a step's, as `pytest | tail` does."""

import re
from typing import Literal, NamedTuple

from harnez.failures.errors.text import one_line
from harnez.failures.output import failures, forms
from harnez.failures.output.view import View
from harnez.shell.masked_steps import MaskedSteps

MAX_EXCERPT_CHARS = 3_000
_LINES_BEFORE = 12

SILENCE = "no output"
ONLY_WARNINGS = "only warnings"
OWN_STATUS = "the check exited 0"
_MIN_TAIL = 3


class OutputResult(NamedTuple):
    """What an output shows. Its text is not redacted."""

    result: Literal["failed", "passed"]
    evidence: str
    """One line, of about 400 characters at most."""
    excerpt: str | None = None
    """Of a failure: the part of the output to make its signature of."""


def read_output(masked_steps: MaskedSteps | None, output: str) -> OutputResult | None:
    """Return whether the output shows a failure or a pass, or None if it shows neither.

    `masked_steps` is that of the command's facts, and `output` is stdout with stderr.
    """
    if not masked_steps:
        return None
    found = _result_in(output, masked_steps)
    if found and found.result == "failed" and masked_steps.get("exits_openly"):
        return None
    return found


def _result_in(output: str, masked_steps: MaskedSteps) -> OutputResult | None:
    view = View(masked_steps, output)
    statuses = _echoed_statuses(view) if masked_steps.get("echoes_status") else {}
    has_failed_openly = any(statuses.values())
    if statuses and not has_failed_openly and len(statuses) >= len(view.masked + view.handled):
        return OutputResult("passed", _evidence(view.lines[max(statuses)]))
    at = failures.reported_failure(view) if view.may_report else None
    if at is None and view.does_work:
        at = failures.plain_error(view)
    if at is not None:
        return _failed(view, at, _excerpt(view, at))
    for find in (failures.own_complaint, failures.refusal, failures.bad_end):
        if (at := find(view)) is not None:
            # The rest of a display is the content of someone's files.
            is_display = view.shows or not view.does_work
            return _failed(view, at, view.lines[at] if is_display else _excerpt(view, at))
    may_pass = (view.does_work or view.checks or view.checked) and not has_failed_openly
    if may_pass and (evidence := _pass_evidence(view)):
        return OutputResult("passed", _evidence(evidence))
    return None


def _echoed_statuses(view: View) -> dict[int, int]:
    """Return what `make; echo "exit: $?"` has printed, by line."""
    found = ((at, re.fullmatch(forms.ECHOED_STATUS, line)) for at, line in enumerate(view.lines))
    statuses = {at: int(match[1]) for at, match in found if match}
    last_word = view.lines[-1].replace("=", " ").rpartition(" ")[2]
    if not statuses and last_word.isdecimal() and len(view.lines[-1]) < 20:
        return {len(view.lines) - 1: int(last_word)}
    return statuses


def _failed(view: View, at: int, text: str) -> OutputResult:
    return OutputResult("failed", _evidence(view.lines[at]), text)


def _evidence(line: str) -> str:
    return one_line(line).strip("= ")


def _excerpt(view: View, evidence_at: int) -> str:
    """Return whole lines: from a little before the first error, and the last ones."""
    text = "\n".join(view.lines).strip()
    if len(text) <= MAX_EXCERPT_CHARS:
        return text
    signs = (forms.FAILED_TEST, forms.DIAGNOSTIC, forms.CRASH)
    first = min([evidence_at, *(at for form in signs for at in view.matching(form)[:1])])
    before = _last_lines("\n".join(view.lines[max(0, first - _LINES_BEFORE) : first]), 500)
    rest = "\n".join(view.lines[first:])
    if len(rest) > MAX_EXCERPT_CHARS - 501:
        rest = rest[:1_400].rpartition("\n")[0] + "\n[…]\n" + _last_lines(rest, 1_000)
    return f"{before}\n{rest}".strip()


def _last_lines(text: str, max_chars: int) -> str:
    return text if len(text) <= max_chars else text[-max_chars:].partition("\n")[2]


def _pass_evidence(view: View) -> str | None:
    """Return the line or the reason that shows a pass.

    To call a failure a pass is the worst mistake, so any doubt gives None.
    """
    if view.lacks_end or _has_doubt(view):
        return None
    if not view.checks:
        return _other_work_passed(view)
    tests, code, overall = view.test_passes, view.code_passes, view.overall_passes
    test_count = view.checks.count("test")
    code_count = len(view.checks) - test_count
    if len(tests) + len(overall) < test_count:
        return None
    # A build or linter that has nothing to say is silent.
    may_be_silent = view.speaks_on_failure and not view.filtered and not view.searched
    found = sorted({*tests, *code, *overall})
    if not found:
        return _silence(view) if may_be_silent else None
    is_enough = len(found) >= test_count + code_count
    if not is_enough and not (may_be_silent and not _has_trouble(view, after=-1)):
        return None
    return None if _has_trouble(view, after=found[-1]) else view.lines[found[-1]]


def _silence(view: View) -> str | None:
    # A report may end in blank lines, and those are all that `tail -1` shows of it.
    if view.lacks_start or (view.tail or _MIN_TAIL) < _MIN_TAIL:
        return None
    if len(view.matching(forms.BANNER)) == len(view.lines):
        return SILENCE
    only_warns = ": warning: " in view.text and not view.matching(forms.FINDING)
    is_clean = only_warns and "lint" not in view.checks and not _has_trouble(view, after=-1)
    return ONLY_WARNINGS if is_clean else None


def _other_work_passed(view: View) -> str | None:
    found = view.test_passes or view.code_passes or view.overall_passes
    if found and not view.shows and not _has_trouble(view, after=found[-1]):
        return view.lines[found[-1]]
    if view.filtered or _has_trouble(view, after=-1) or view.matching(forms.NEGATION):
        return None
    if view.checked:
        return OWN_STATUS
    done = view.matching(forms.WORK_DONE) if view.does_work else []
    return view.lines[done[-1]] if done else None


def _has_doubt(view: View) -> bool:
    """Tell whether any line speaks of a failure.

    A failure may be expected, or only quoted, and still be no pass.
    """
    if any(summary.has_failed for _, summary in view.summaries):
        return True
    signs = (forms.FAILED_TEST, forms.DIAGNOSTIC, forms.TASK_FAILED, forms.SHELL_ERROR)
    return any(view.matching(form) for form in signs)


def _has_trouble(view: View, after: int) -> bool:
    harmless = {at for at, _ in view.summaries}.union(view.matching(forms.BANNER))
    rest = (line for at, line in enumerate(view.lines) if at > after and at not in harmless)
    return bool(re.search(forms.TROUBLE, "\n".join(rest)))
