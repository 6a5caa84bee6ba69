"""Tell a failure of the set-up, which will come back, from one of the day's work.

Whatever is not known to be the work counts as the set-up. Advice then asks for evidence.
"""

import re

from harnez.calls.call import Call
from harnez.calls.long_texts import whole
from harnez.failures.errors.classes import class_by_cause
from harnez.failures.invocations import Invocation, invocation_of_task
from harnez.failures.signatures import is_vague
from harnez.shell.effects import INLINE_OPTIONS
from harnez.shell.safe_fixes import INSIDE

ERROR = "error"
"""Any error of the set-up. The other causes are those for which harnez knows what to say."""
LIMIT, PROGRAM, GLOB, FOLDER, FORMAT = "limit", "program", "glob", "folder", "format"
NO_FILE, LARGE_FILE = "no_file", "large_file"

OF_A_CHECK = ("test_failure", "compile_error")
# With these classes, only the circumstances tell whose fault it was.
_OF_ANY_CODE = (
    "runtime_error",
    "syntax_error",
    "crash",
    "other",
    "not_found",
    "missing_file",
    "usage",
)
_UNFORMATTED = re.compile(
    r"(?i)\b(?:re|un)?format(?:ted|ter|ting)\b|\breformat|(?:\bformat|fmt|fumpt|prettier)(?::|$)"
    r"|code style issues|\bdiff in\b"
)
_REFUSED_BY_ZSH = re.compile(r"^zsh: (?:no matches found|bad pattern|=\S* not found)")
_POSITION_IN_SOURCE = re.compile(r"\w\.[A-Za-z]\w{0,5}(?:[:(]\[?\d|\", line \d)")
_FAILING_TEST = re.compile(r"FAIL|(?i:assert|expect)")
_ABSENT_THING = re.compile(r"<(?:path|n|branch|arg)>")


def add_causes(calls: list[Call]) -> None:
    """Give each failure of the set-up its cause, after its resolution.

    `calls` are those that ran in one session and project, in order of time.
    """
    edited: set[str] = set()
    for call in calls:
        if call.signature:
            call.cause = _cause(call, edited)
        if call.is_edit:
            edited.add((call.project or "").lower())
            edited.update(_names_in_path(call.target or ""))


def is_refused_by_the_shell(signature_text: str) -> bool:
    return bool(_REFUSED_BY_ZSH.match(signature_text))


def _cause(call: Call, edited: set[str]) -> str | None:
    """Return a failure's cause. `edited` has the names in the paths that were edited so far."""
    kind, text = call.failure_class, call.signature_text or ""
    if call.outcome == "timeout":
        return LIMIT if call.task else None
    if not call.task:
        return _cause_in_another_tool(call)
    if is_refused_by_the_shell(text):
        return GLOB
    if kind == "lint" and _UNFORMATTED.search(text):
        return FORMAT
    if _is_of_the_work(call) or is_vague(text):
        return ERROR if call.fix else None
    if kind == "lint":
        return ERROR
    run = invocation_of_task(whole(call.command) or "", call.failed_task or call.task, call.cwd)
    if run and kind == "missing_program" and _is_the_missing_program(run, text):
        return PROGRAM
    if run and kind == "missing_file" and _repeats_the_folder(run, call.cwd or ""):
        return FOLDER
    if call.fix:
        return ERROR
    if kind in (*_OF_ANY_CODE, *OF_A_CHECK, "missing_module") and call.resolution == "edit":
        return None
    if run and kind in _OF_ANY_CODE and _is_a_trial(run, edited):
        return None
    return None if _is_a_wrong_name(call) else ERROR


def _is_of_the_work(call: Call) -> bool:
    """Tell whether an error is about the code, or about the present state of a file or a branch.

    A check can also fail before it gets to any code, and then points at none.
    """
    kind, text = call.failure_class, call.signature_text or ""
    if kind in OF_A_CHECK:
        error = call.error or call.suspect or ""
        return not error or bool(_FAILING_TEST.search(text) or _POSITION_IN_SOURCE.search(error))
    if kind == "version_control":
        return class_by_cause(text) == kind or bool(_ABSENT_THING.search(text))
    return kind == "edit_mismatch"


def _cause_in_another_tool(call: Call) -> str | None:
    kind = call.failure_class
    if call.target and kind == "resource":
        return LARGE_FILE
    if call.target and kind == "missing_file":
        return NO_FILE if re.fullmatch(INSIDE, call.target) else None
    is_a_slip = kind in ("syntax_error", "runtime_error") or (kind == "usage" and call.target)
    if _is_of_the_work(call) or is_a_slip or is_vague(call.signature_text or ""):
        return None
    return None if _is_a_wrong_name(call) else ERROR


def _is_a_wrong_name(call: Call) -> bool:
    """Tell whether what is absent is a path or a number, which is another one each time."""
    is_absent = call.failure_class in ("missing_file", "not_found", "missing_module")
    return is_absent and bool(_ABSENT_THING.search(call.signature_text or ""))


def _is_the_missing_program(run: Invocation, text: str) -> bool:
    return text == f"{run.step.command.words[0]}: command not found"


def _repeats_the_folder(run: Invocation, cwd: str) -> bool:
    """Tell whether a path is given from above the folder that an earlier `cd` left the shell in."""
    folders = re.split(r"[/\\]", cwd)
    tails = tuple("/".join(folders[at:]) + "/" for at in range(1, len(folders)))
    return any(f"{operand}/".startswith(tails) for operand in run.operands)


def _is_a_trial(run: Invocation, edited: set[str]) -> bool:
    """Tell whether a step runs code that the agent has just written, to see what it does."""
    step = run.step
    is_inline = run.script or not INLINE_OPTIONS.isdisjoint(run.options)
    if step.program.kind in ("interpreter", "shell") and is_inline:
        return True
    if step.check or not edited:
        return False
    if step.program.kind == "task runner" and step.task.endswith(" run"):
        return True
    starts_a_script = step.program.kind in ("interpreter", "shell", "task runner")
    started = [run.launcher, *(run.operands[:2] if starts_a_script else ())]
    return any(not edited.isdisjoint(_names_in_path(word)[-1:]) for word in started)


def _names_in_path(path: str) -> list[str]:
    """Return the names of a path's folders and of its file, without their extensions."""
    names = (part.partition(".")[0] for part in path.lower().split("/"))
    return [name for name in names if name]
