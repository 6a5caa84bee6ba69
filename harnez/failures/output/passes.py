"""Find the line that shows that every masked step passed."""

from __future__ import annotations

from harnez.failures.output import forms
from harnez.failures.output.view import View

SILENCE = "no output"
ONLY_WARNINGS = "only warnings"
OWN_STATUS = "the check exited 0"
_MIN_TAIL = 3


def pass_evidence(view: View) -> str | None:
    """To call a failure a pass is the worst mistake, so any doubt gives None."""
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
    if all(map(forms.BANNER.match, view.lines)):
        return SILENCE
    only_warns = ": warning: " in view.text and not view.matching(forms.FINDING)
    is_clean = only_warns and "lint" not in view.checks and not _has_trouble(view, after=-1)
    return ONLY_WARNINGS if is_clean else None


def _other_work_passed(view: View) -> str | None:
    found = view.test_passes or view.code_passes or view.overall_passes
    if found and not view.shows and not _has_trouble(view, after=found[-1]):
        return view.lines[found[-1]]
    if view.filtered or _has_trouble(view, after=-1):
        return None
    if view.checked:
        return OWN_STATUS
    done = view.matching(forms.WORK_DONE) if view.does_work else []
    return view.lines[done[-1]] if done else None


def _has_doubt(view: View) -> bool:
    """A failure may be expected, or only quoted, and still be no pass."""
    if any(summary.has_failed for _, summary in view.summaries):
        return True
    signs = (forms.FAILED_TEST, forms.DIAGNOSTIC, forms.VERDICT, forms.SHELL_ERROR)
    return any(view.matching(form) for form in signs)


def _has_trouble(view: View, after: int) -> bool:
    summaries = {at for at, _ in view.summaries}
    rest = (line for at, line in enumerate(view.lines) if at > after and at not in summaries)
    return any(forms.TROUBLE.search(line) and not forms.BANNER.match(line) for line in rest)
