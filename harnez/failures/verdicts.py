"""Decide what a session's checks say of its work. Hooks and ingestion both go by these rules.

A check that failed stays failed until its job passes. With no such check, the last test or build
decides, unless source was edited after it.
"""

import posixpath
import re
from collections.abc import Collection

from harnez.calls.call import NEVER_RAN, Call
from harnez.calls.long_texts import whole
from harnez.failures.jobs import (
    Place,
    Run,
    is_covered,
    jobs_of,
    jobs_passed_by,
    may_run_nothing,
    place_of,
    runs_of,
)
from harnez.shell.effects import EDIT, LINT
from harnez.shell.steps import Step
from harnez.shell.words import operands

STALE = "stale"
FAILED = ("failed", "suspected")
UNNAMED_FILE = ""
"""Stands for the files of an edit that does not name them, such as `git apply`."""

# Such a check never reached the code, and the command that works may look quite different.
_NOT_STARTED = (
    *("usage", "missing_program", "missing_file", "not_found", "network", "permission"),
    *("environment", "refused"),
)
_IN_PLACE = ("sed", "gsed", "perl", "yq")
_PROSE = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc", ".log")
_PROSE_NAMES = ("readme", "license", "licence", "changelog", "notice", "authors")
_SETTINGS_AS_TEXT = ("requirements", "constraints", "cmakelists")
_GITS_OWN = re.compile(r"(^|/)[.]git(?!modules)[a-z-]*$|^[.]git/")
# These change the source, but are not the session's own edits, which origins and fixes go by.
_BRINGS_COMMITS = ("merge", "pull", "rebase", "cherry-pick", "revert", "am")
_MAY_BRING_COMMITS = re.compile(rf"\s({'|'.join(_BRINGS_COMMITS)})\b")


def bears_on_verdict(call: Call) -> bool:
    """Tell whether a call is a check or an edit, or may have brought in commits."""
    if call.is_edit or call.check_result:
        return True
    if not call.effect or call.outcome in NEVER_RAN:
        return False
    return bool(_MAY_BRING_COMMITS.search(whole(call.command) or ""))


def add_verdicts(calls: list[Call], roots: Collection[str]) -> None:
    """Give each check and each edit of source its `verdict`, and each check its jobs.

    `calls` are those of one session in order of time, with their failures signed, and `roots` are
    the tops of their checkouts. A failure keeps the `failing_jobs` that no later call has passed.
    """
    failing: list[Call] = []
    failed_jobs: set[str] = set()
    last_verdict = None
    for call in calls:
        if not bears_on_verdict(call):
            continue
        place = place_of(call.cwd, frozenset(roots))
        if call.command and call.facts_version is None:
            unproven = _judge_command(call, runs_of(whole(call.command) or "", place), failed_jobs)
        else:
            unproven = _judge_without_command(call, place)
        if call.verdict in ("masked", "unfinished") and not call.is_edit:
            if call.edited_source:  # The commits that it brought in are as untested as without it.
                call.verdict = STALE
            elif last_verdict == "passed":  # It takes nothing from a pass of the same code.
                call.verdict = None
        last_verdict = call.verdict or last_verdict
        if call.passed_jobs or unproven:
            for failure in failing:
                if failure.project_id == call.project_id:
                    _update(failure, tuple(call.passed_jobs or ()), tuple(unproven))
            failing = [failure for failure in failing if failure.failing_jobs]
        if call.failing_jobs:
            failing.append(call)
            failed_jobs.update(call.failing_jobs)


def deciding_call(calls: list[Call]) -> Call | None:
    """Return the call whose `verdict` is that of them all, or None if no check has one.

    The views select the same row by `internal.verdict_rank`.
    """
    judged = [call for call in calls if call.verdict]
    if all(call.verdict == STALE for call in judged):
        return None
    still_open = [call for call in judged if call.failing_jobs]
    return ([call for call in still_open if call.verdict in FAILED] or still_open or judged)[-1]


def _update(failure: Call, passed: tuple[str, ...], unproven: tuple[str, ...]) -> None:
    """Take the jobs that passed from a failure. If the rest ran with no known result, say so."""
    left = [job for job in failure.failing_jobs or () if not is_covered(job, passed)]
    failure.failing_jobs = left or None
    if not left:
        failure.verdict = failure.verdict_once_cleared
    elif all(is_covered(job, unproven) for job in left):
        failure.verdict = "masked"


def _judge_command(call: Call, runs: list[Run], failed_jobs: set[str]) -> list[str]:
    """Fill in a shell call's verdict and jobs. Return the jobs that ran with no known result."""
    edited_at = _note_edits(call, runs)
    checks = [run for run in runs if run.step.check] if call.check_result else []
    passed, failed = _passed_and_failed(call, runs, checks)
    # With the work stashed, it is other code that is checked.
    if not any(run.step.task.startswith("git stash") for run in runs):
        # `cargo fmt` mends what `cargo fmt --check` found.
        mending = [run for run in runs if call.is_pass and _only_formats(run.step)]
        call.passed_jobs = [job for run in passed + mending for job in jobs_passed_by(*run)] or None
        # An edit after the failure may put back what was broken on purpose.
        lasting = [run for run in failed if runs.index(run) >= edited_at and _lasts(call, run)]
        call.failing_jobs = [job for run in lasting for job in jobs_of(*run)] or None
    known = [*passed, *failed] if call.check_result in FAILED else checks
    tests = [run for run in (passed if call.failing_jobs else known) if run.step.check != LINT]
    if tests := [run for run in tests if runs.index(run) >= edited_at]:
        call.verdict = "passed" if tests[-1] in passed else call.check_result
        if call.verdict == "passed" and not any(_has_run(call, run, failed_jobs) for run in tests):
            call.verdict = "masked"
    elif call.edited_source:
        call.verdict = STALE
    if call.failing_jobs:
        call.verdict, call.verdict_once_cleared = call.check_result, call.verdict
    is_unproven = call.check_result == "masked"
    return [job for run in checks for job in jobs_passed_by(*run)] if is_unproven else []


def _has_run(call: Call, check: Run, failed_jobs: set[str]) -> bool:
    """Tell whether a check looked at the code: by its words, its output, or an earlier failure."""
    # Where only another step is masked, the output was read for that one.
    was_read = not call.exit_masked or check.step.command.then == "|"
    if not may_run_nothing(check.step) or (was_read and call.shows_pass):
        return True
    passed = jobs_passed_by(*check)
    return any(is_covered(job, passed) for job in failed_jobs)


def _judge_without_command(call: Call, place: Place) -> list[str]:
    """Do as `_judge_command` does, for an edit tool or a command that was not stored whole."""
    if call.is_edit:
        # Ingestion has made the path of a project's file relative to its top.
        path = Place(place.roots[0], place.roots).at(call.target or ".").from_top()
        call.is_edit = path is not None
        call.edited_source = [path] if path is not None and _is_source(path) else None
    elif (call.task or "").removeprefix("git ") in _BRINGS_COMMITS:
        call.edited_source = [UNNAMED_FILE]
    jobs = [f"{call.check_kind} tool {call.task}/"]
    if call.check_result == "passed":
        call.passed_jobs = jobs
    elif call.check_result and call.has_failed and call.failure_class not in _NOT_STARTED:
        call.failing_jobs = jobs
    if call.is_check or call.failing_jobs:
        call.verdict = call.check_result
    elif call.edited_source:
        call.verdict = STALE
    return jobs if call.check_result == "masked" else []


def _passed_and_failed(
    call: Call, runs: list[Run], checks: list[Run]
) -> tuple[list[Run], list[Run]]:
    """Return the checks that passed and those that failed: none if `pytest && git push` did."""
    if call.check_result not in FAILED:
        return checks if call.check_result == "passed" else [], []
    blamed = [run for run in runs if run.step.task == call.failed_task] or checks
    before = [run for run in checks if runs.index(run) < runs.index(blamed[0])]
    passed = [run for run in before if run.step.command.then == "&&"]
    return passed, [run for run in blamed if run in checks]


def _lasts(failure: Call, check: Run) -> bool:
    """Tell whether a failure is the check's own, and neither expected nor one to start it."""
    if failure.failure_class == "missing_module":
        return not (failure.signature_text or "").endswith(f" {check.step.name}")
    return failure.has_failed and failure.failure_class not in _NOT_STARTED


def _note_edits(call: Call, runs: list[Run]) -> int:
    """Note what a command edits. Return the position of its last edit of source, or -1."""
    edits = {at: _files_edited(run) for at, run in enumerate(runs) if run.step.effect == EDIT}
    call.is_edit = any(edits.values())
    edits |= {at: [UNNAMED_FILE] for at, run in enumerate(runs) if _brings_commits(run)}
    last = -1
    for at, files in sorted(edits.items()):
        if not _only_formats(runs[at].step) and (source := list(filter(_is_source, files))):
            call.edited_source, last = [*(call.edited_source or ()), *source], at
    return last


def _brings_commits(run: Run) -> bool:
    step, place = run
    if step.name != "git" or not step.effect or "".join(step.verbs) not in _BRINGS_COMMITS:
        return False
    if step.arguments[0] == "-C":
        place = place.at(step.arguments[1] or ".")
    return place.from_top() is not None


def _only_formats(step: Step) -> bool:
    """Tell whether an edit is a formatter's or a linter's, which keeps what the code does."""
    is_tool = step.program.kind in (LINT, "formatter", "task runner") and step.name != "patch"
    return is_tool and step.effect == EDIT


def _files_edited(run: Run) -> list[str]:
    """Return the project's files that a step edits."""
    step = run.step
    if step.output_file and step.program.prints:
        named = [step.output_file]
    elif step.name in (*_IN_PLACE, "cp"):
        named = operands(step.arguments)[-1:]
    elif step.name in ("rm", "mv", "tee"):
        named = operands(step.arguments)
    else:
        return [] if run.place.from_top() is None else [UNNAMED_FILE]
    paths = (run.place.at(name).from_top() for name in named)
    found = [path for path in paths if path is not None]
    # What a variable names is mostly a scratch file, unless it is edited in place.
    unnamed = [UNNAMED_FILE] if "$" in found and step.name in _IN_PLACE else []
    return [path for path in found if "$" not in path] + unnamed


def _is_source(path: str) -> bool:
    name = posixpath.basename(path).lower()
    if name.startswith(_SETTINGS_AS_TEXT):
        return True
    if _GITS_OWN.search(path):
        return False
    return not (name.endswith(_PROSE) or name in _PROSE_NAMES or path.startswith(("docs/", "doc/")))
