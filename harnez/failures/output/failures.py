"""Find the line that shows that a masked step failed."""

import re

from harnez.failures.errors.classes import class_by_cause
from harnez.failures.errors.traits import COLUMN
from harnez.failures.output import forms
from harnez.failures.output.view import View, tells_of_closed_pipe

_EDGE_LINES = 3
_WIDE_EDGE_LINES = 8
_MAX_USAGE_LINES = 12


def reported_failure(view: View) -> int | None:
    """Return the line in which a runner, compiler, linter or wrapper reports failure."""
    summaries = [(at, s.is_of_tests) for at, s in view.summaries if s.has_failed]
    found = summaries[::-1]
    if not _has_passed_beside_a_display(view):
        found += [(at, True) for at in view.matching(forms.FAILED_TEST)]
        found += [(at, False) for at in view.matching(forms.DIAGNOSTIC)]
    if view.runs_code_check:
        found += [(at, False) for at in view.matching(forms.FINDING)]
    for at, is_of_tests in found:
        may_be_expected = view.handles_tests if is_of_tests else view.handles_code_check
        if not may_be_expected and not _is_overruled(view, at, is_of_tests):
            return at
    if view.handles_work or view.lost_its_pipe:
        return None
    failed_tasks = view.matching(forms.TASK_FAILED)
    return next((at for at in failed_tasks if not _is_overruled(view, at, False)), None)


def _has_passed_beside_a_display(view: View) -> bool:
    """Tell whether tests passed in a command that also displays something.

    The only work was one run of tests, so an error after its summary is the display's.
    """
    work = [kind for kind in view.masked if kind not in ("read", "query")]
    return view.shows and work == ["test"] and view.last_complete_pass >= 0


def _is_overruled(view: View, at: int, is_of_tests: bool) -> bool:
    """Tell whether a pass outweighs the failure on a line.

    Tests that go on to pass may print errors of any kind, and a display may quote a failure.
    """
    if view.shows:
        if is_of_tests and view.checks and not {"test", "run"}.intersection(view.masked):
            return True
        return view.last_complete_pass > at or (not view.checks and not _is_at_an_edge(view, at))
    return not is_of_tests and view.checks == ["test"] and view.last_complete_pass > at


def plain_error(view: View) -> int | None:
    """Return a line in which a program that does work says that it could not."""
    if view.lost_its_pipe or view.handles_work or _has_passed_beside_a_display(view):
        return None
    found = [] if view.is_test_log else [*view.matching(forms.CRASH)]
    if view.shows:
        if not view.searched:
            found += [at for at in view.matching(forms.REFUSAL) if _refuses(view, at)]
        found = [at for at in found if _is_at_an_edge(view, at)]
    elif not view.is_test_log:
        anywhere = view.runs_code_check and "test" not in view.checks
        places = range(len(view.lines))
        edges = {*places[:_WIDE_EDGE_LINES], *places[-_WIDE_EDGE_LINES:]}
        for at in places if anywhere else sorted(at for at in edges if _is_at_an_edge(view, at)):
            if re.match(forms.REFUSAL, view.lines[at]) or _is_an_error(view, at):
                found.append(at)
        if not (view.lacks_end or view.searched) and re.match(forms.FRAME, view.lines[-1]):
            found.append(len(view.lines) - 1)
    if ("run" in view.masked and "git" in view.programs) or not (view.shows or view.is_test_log):
        found += view.matching(forms.CONFLICT)
    summaries = {at for at, _ in view.summaries}
    return next((at for at in found if at > view.last_pass and at not in summaries), None)


def _is_an_error(view: View, at: int) -> bool:
    """Tell whether a line is marked as an error. One that is indented is part of something else."""
    line = view.lines[at]
    is_from_a_log = view.searched and line.lstrip("[")[:2].isdecimal()
    if is_from_a_log or line.startswith(("   ", "\t")):
        return False
    return view.traits(at).is_marked or bool(re.match(forms.COULD_NOT, line))


def bad_end(view: View) -> int | None:
    """Return the line with which a program that shows no sign of success has given up."""
    if not view.may_report or view.handles_work or view.shows or view.lost_its_pipe:
        return None
    has_passed = view.test_passes or view.code_passes or view.overall_passes or view.last_pass >= 0
    if has_passed or view.is_test_log:
        return None
    said = sorted(set(range(len(view.lines))) - set(view.matching(forms.BANNER)))
    last = [] if view.lacks_end else said[-_EDGE_LINES:]
    # A plain sentence counts only among a few, and beside other steps may be an `echo`'s.
    is_brief = len(said) <= _WIDE_EDGE_LINES and not view.searched
    is_alone = view.masked == ["run"] and not view.handled
    for at in sorted({*said[:_WIDE_EDGE_LINES], *said[-_WIDE_EDGE_LINES:]}):
        line, traits = view.lines[at], view.traits(at)
        if traits.role == "conclusion" and at in last and re.match(forms.GAVE_UP, line):
            return at
        if traits.role != "message":
            continue
        if traits.has_place and (traits.is_troubled or re.match(COLUMN, line.strip())):
            return at
        is_at_an_end = (at == said[0] and not view.lacks_start) or at in last[-1:]
        is_negation = is_brief and re.match(forms.NEGATION, line)
        if is_negation and (view.checks or (is_at_an_end and (is_alone or class_by_cause(line)))):
            return at
    return None


def own_complaint(view: View) -> int | None:
    """Return a line from the shell, or one that starts with the name of a masked program."""
    starts = tuple(f"{name}: " for name in view.programs)
    if not any(sign in view.text for sign in (*starts, "sh:", "(eval):")):
        return None
    for at, line in enumerate(view.lines):
        if ": " not in line:
            continue
        # A body without a newline at its end runs into the message.
        line = line.rpartition("}")[2] if line.endswith(")") and "(HTTP " in line else line
        line = line.removeprefix("/usr").removeprefix("/bin/")
        # Claude Code runs ugrep for grep, which only warns of a file that is not there.
        line = line.replace("ugrep: warning: ", "grep: ")
        if line.startswith(starts):
            message = line.partition(": ")[2]
            is_aside = message.lower().startswith(("warn", "[", "write error", "note"))
            is_real = not is_aside and not tells_of_closed_pipe(message)
            if is_real and re.search(forms.COMPLAINT, message) and at > view.last_pass:
                return at
        elif re.match(forms.SHELL_ERROR, line) and _is_about_a_masked_step(view, at):
            return at
    return None


def _is_about_a_masked_step(view: View, at: int) -> bool:
    line = view.lines[at]
    if any(f" {name}:" in line or line.endswith(f": {name}") for name in view.programs):
        return True
    # What a masked step started may be missing too, and so may the files of a glob.
    if view.handled or at < view.last_pass:
        return False
    if "no matches found" in line:
        # With a glob in an option, the shell has kept the search from running.
        return not view.looks or "found: -" in line
    return view.does_work and not view.shows and (not view.lacks_end or at < _WIDE_EDGE_LINES)


def refusal(view: View) -> int | None:
    """Return the line with which a program that displays something turned the request down."""
    if view.masked and not view.handled and "\nusage:" in view.text.lower():
        is_short = len(view.lines) <= _MAX_USAGE_LINES
        if (is_short or not view.shows) and re.match(forms.REFUSAL, view.lines[0]):
            return 0
        if not (view.shows or view.lacks_start) and re.match(forms.NEGATION, view.lines[0]):
            return 0
    if "query" not in view.masked or "query" in view.handled:
        return None
    if view.searched or view.lacks_start:
        return None
    ends = (0,) if view.lacks_end else (0, len(view.lines) - 1)
    if not view.shows and _is_an_error(view, 0):
        return 0
    return next((at for at in ends if _refuses(view, at)), None)


def _refuses(view: View, at: int) -> bool:
    """Tell whether a line is a refusal by a program of the command.

    The log of a container or of a CI job may hold git's and npm's refusals too.
    """
    line = view.lines[at]
    author = "git" if line.startswith("fatal") else "npm" if line.startswith("npm") else None
    return bool(re.match(forms.REFUSAL, line)) and author in (None, *view.programs)


def _is_at_an_edge(view: View, at: int) -> bool:
    edge = _EDGE_LINES if view.shows else _WIDE_EDGE_LINES
    is_at_the_end = at >= len(view.lines) - edge
    return (at < edge and not view.lacks_start) or (is_at_the_end and not view.lacks_end)
