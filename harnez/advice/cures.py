"""Find the cure of a fault: what fixed it in a session, or the form of its task that passes."""

import os
import re
from collections import Counter
from difflib import get_close_matches

from harnez.advice.faults import MAX_PARSED, Failure, Fault, commonest
from harnez.advice.passes import History, programs_pattern
from harnez.failures.causes import ERROR, PROGRAM
from harnez.failures.differences import REFUSES_A_WORD, change_in_front
from harnez.failures.fix_wording import has_fix, is_allowed_for, short_form
from harnez.failures.invocations import Invocation, invocations_in
from harnez.failures.signatures import is_generic
from harnez.shell.effects import EDIT
from harnez.shell.safe_fixes import INSIDE, INSTEAD, Fix, is_misspelling, is_set_up

_MIN_PASSES = 2
_MIN_NAME_LIKENESS = 0.9
_MAX_FORMATTER_CHARS = 60
_STARTS = ("variable", "add_wrapper", "drop_wrapper", "program", "setup")
# A cure must explain the error: these are the changes that can, for each class of failure.
_CURES_OF_CLASS = {
    "missing_program": _STARTS,
    "missing_module": (*_STARTS, "folder"),
    "environment": (*_STARTS, "folder"),
    "dependency": (*_STARTS, "folder"),
    "missing_file": ("setup", "folder"),
    "permission": ("variable",),
    "usage": ("add_wrapper", "drop_wrapper", "program", "folder"),
}
# The same error may have another cause next time, so a fix for it must have worked twice.
_OF_THE_CODE = ("test_failure", "compile_error", "lint", "version_control")


def own_cure(fault: Fault) -> Fix | None:
    """Return the fix that most often ended the fault within a session.

    The allow-list is asked again, since a line speaks of the whole task, and since the fix may
    come from another release's export.
    """
    fixed = [each for each in fault.failures if each.own_fix][-MAX_PARSED:]
    allowed = [each for each in fixed if each.own_fix and _is_allowed(each.own_fix, each)]
    if not allowed or not (fix := commonest(each.own_fix for each in reversed(allowed))):
        return None
    sessions = {each.session_id for each in allowed if each.own_fix == fix}
    kind = fault.typical.failure_class
    is_unsure = kind in _OF_THE_CODE or is_generic(fault.typical.text or "", kind)
    return fix if (len(sessions) > 1 or not is_unsure) and _agrees(fix, fault) else None


def project_cure(fault: Fault, history: History) -> Fix | None:
    """Return the change by which the project's passes of a task differ from its failures."""
    failed = fault.typical.run
    kind = fault.typical.failure_class
    has_a_cure = kind in _CURES_OF_CLASS or (kind in REFUSES_A_WORD and fault.culprit)
    if not (failed and has_a_cure) or fault.cause not in (ERROR, PROGRAM):
        return None
    changes: Counter[Fix] = Counter()
    pattern = programs_pattern(fault)
    passes = history.passes(fault, pattern)
    is_a_module = kind == "missing_module"
    # A form that passes with other scripts is cured only by one that has found this very module.
    if is_a_module and any(
        run.form == failed.form for it in passes for run in it.runs(failed.program)
    ):
        passes = history.passes(fault, pattern, fault.culprit or "")
    for each in passes:
        found = {_change(fault, failed, run) for run in each.runs(failed.program)}
        changes.update(filter(None, found))
    for fix, times in sorted(changes.items(), key=lambda item: (-item[1], item[0])):
        if times >= _MIN_PASSES and _is_allowed(fix, fault.typical) and _agrees(fix, fault):
            return fix
    return None


def _change(fault: Fault, failed: Invocation, passed: Invocation) -> Fix | None:
    """Return how a pass differs from the failure, if that can explain the error."""
    kind, culprit = fault.typical.failure_class, fault.culprit or ""
    words = [word.partition("=")[0] for word in (*sorted(passed.options), *passed.operands)]
    is_same_task = passed.step.verbs == failed.step.verbs
    if kind in REFUSES_A_WORD and culprit and culprit not in words:
        if passed.form[:-1] != failed.form[:-1]:
            return None
        if right := next((word for word in words if is_misspelling(culprit, word)), None):
            return Fix(f"{right}{INSTEAD}{culprit}", "argument", right)
        if culprit in failed.step.verbs and failed.step.check == passed.step.check:
            wrong, right = (" ".join(run.step.verbs) for run in (failed, passed))
            return Fix(f"{right}{INSTEAD}{wrong}", "argument", right)
        is_a_switch = culprit.startswith("-") and culprit not in passed.step.program.options
        return (
            Fix(f"dropping {culprit}", "drop_option", culprit)
            if is_a_switch and is_same_task
            else None
        )
    # An interpreter that was chosen on purpose lacks a module for some other reason.
    is_another = (failed.wrapper, failed.launcher) != (passed.wrapper, passed.launcher)
    if kind == "missing_module" and is_another and _is_located(failed):
        return None
    change = change_in_front(failed, passed, kind) if is_same_task else None
    return change if change and change.kind in _CURES_OF_CLASS.get(kind, ()) else None


def _is_located(run: Invocation) -> bool:
    """Tell whether a launcher or a path chooses the program, rather than the PATH."""
    return bool({*run.step.wrappers} - {"python -m"}) or "/" in f"{run.wrapper} {run.launcher}"


def _is_allowed(fix: Fix, failure: Failure) -> bool:
    failing = short_form(failure.run, fix) if failure.run else failure.task or ""
    return is_allowed_for(failing, fix)


def cured_form(fault: Fault, fix: Fix) -> str | None:
    """Return the commonest short form of the failed commands to which a fix applies."""
    forms = (short_form(run, fix) for run in fault.runs)
    fitting = [form for form in forms if is_allowed_for(form, fix)]
    return commonest(fitting) if fitting else None


def _agrees(fix: Fix, fault: Fault) -> bool:
    """Tell whether few of the fault's own failures had the fix already."""
    return 3 * sum(has_fix(run, fix) for run in fault.runs) <= len(fault.runs)


def formatter(fault: Fault, history: History) -> str | None:
    """Return the allow-listed command that the project's sessions most often format with."""
    found = Counter(
        run.step.command.text
        for each in history.passes(fault, "format|fmt|lint.fix|black|isort|prettier")
        for run in invocations_in(each.command or "", each.cwd)
        if run.step.effect == EDIT and is_set_up(run.step) and _is_for_any_edit(run, each.cwd)
    )
    return next((text for text, times in found.most_common(1) if times >= _MIN_PASSES), None)


def _is_for_any_edit(run: Invocation, cwd: str | None) -> bool:
    names_a_file = any(re.search(r"\w\.\w+$", operand) for operand in run.operands)
    is_plain = not run.variables and len(run.step.command.text) <= _MAX_FORMATTER_CHARS
    return is_plain and not names_a_file and run.folder == os.path.normpath(cwd or "/")


def file_meant(missing: str, fault: Fault, history: History) -> str | None:
    """Return the file beside a missing one that has nearly its name, and that sessions do find."""
    folder, slash, name = missing.rpartition("/")
    beside = history.passes(fault, f"^{re.escape(folder + slash)}[^/]+$")
    names = {(each.target or "").rpartition("/")[2] for each in beside} - {name}
    close = (
        folder + slash + each for each in get_close_matches(name, names, 1, _MIN_NAME_LIKENESS)
    )
    return next((path for path in close if re.fullmatch(INSIDE, path)), None)
