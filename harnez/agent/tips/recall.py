"""Tell the agent what fixed a failure before, as the whole command to run."""

from harnez.advice import recall_file
from harnez.agent.tips.failure import Failure
from harnez.core.text import printable
from harnez.failures.fix_wording import fix_sentence, is_allowed_for, short_form, with_fix
from harnez.failures.invocations import Invocation, invocation_of_task, invocations_in
from harnez.runner.limits import TIMEOUT_SIGN
from harnez.shell.safe_fixes import Fix

_MAX_COMMAND_CHARS = 400
_ONLY_PREPARE = ("cd", "export", "source", ".")


def recall_tip(failure: Failure, signature: str) -> str | None:
    """Return the fix that the project or the machine knows, or else their line of advice."""
    files = [recall_file.read(key) for key in (failure.context.project_key, recall_file.MACHINE)]
    keys = (recall_file.key(signature, failure.call.command), signature)
    try:
        for fixes in (known.get("fixes", {}) for known in files):
            for fix in (Fix(*fixes[key]) for key in keys if key in fixes):
                if tip := _fix_tip(failure, fix):
                    return tip
        lines = (line for known in files for line in known.get("advice", ()) if line["is_tip"])
        return next(
            (printable(it["advice"]) for it in lines if signature in it["signatures"]), None
        )
    except recall_file.SHAPE_ERRORS:
        return None


def _fix_tip(failure: Failure, fix: Fix) -> str | None:
    call = failure.call
    run = invocation_of_task(call.command or "", call.failed_task or "", call.cwd)
    # The message of a limit has just said how to get more time.
    if not run or (fix.value.startswith("HTO=") and TIMEOUT_SIGN in (call.error or "")):
        return None
    fixed = with_fix(run.step.command.text, fix)
    # The fix was allowed for the command that it was learned from, and this is another.
    if not is_allowed_for(run.step.command.text, fix):
        return None
    if fixed and (command := _whole_command(failure, run, fixed)):
        return f"this failure was fixed before. Run this instead: {command}"
    return printable(f"this failure was fixed before. {fix_sentence(short_form(run, fix), fix)[0]}")


def _whole_command(failure: Failure, run: Invocation, fixed: str) -> str | None:
    """Return the agent's command with `fixed` in place of its step, where that is safe to run."""
    command, step = failure.call.command or "", run.step
    is_as_typed = command in (failure.seen.get("command") or "")
    is_simple = command.count(step.command.text) == 1 and step.pipeline[0] is step
    if not (is_as_typed and is_simple and command.isprintable()):
        return None
    if step.command.clause or step.command.inside or step.command.negated or "||" in command:
        return None
    others = [each.step for each in invocations_in(command, failure.call.cwd) if each is not run]
    # Another step that changes something may have run already.
    if any(other.effect and other.name not in _ONLY_PREPARE for other in others):
        return None
    whole = command.replace(step.command.text, fixed)
    return whole if len(whole) <= _MAX_COMMAND_CHARS else None
