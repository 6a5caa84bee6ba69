"""Tell the agent what fixed a failure before, as the whole command to run."""

from harnez.advice import recall_file
from harnez.agent.tips.failure import Failure
from harnez.agent.tips.whole_command import whole_command
from harnez.core.text import printable
from harnez.failures.fix_wording import fix_sentence, is_allowed_for, short_form, with_fix
from harnez.failures.invocations import invocation_of_task
from harnez.runner.limits import TIMEOUT_SIGN
from harnez.shell.safe_fixes import Fix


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
    if fixed and (command := whole_command(failure, run, fixed)):
        return f"this failure was fixed before. Run this instead: {command}"
    return printable(f"this failure was fixed before. {fix_sentence(short_form(run, fix), fix)[0]}")
