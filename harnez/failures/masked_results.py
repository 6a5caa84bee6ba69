"""Note in an event whether a masked step failed, since the output that shows it is not stored."""

from collections.abc import Sequence

from harnez.calls.context import ProjectContext
from harnez.calls.event import Event
from harnez.shell.masked_steps import MaskedSteps

_MAX_TAIL_CHARS = 3_000


def may_drop_status(command: str) -> bool:
    """Rule out most commands by substrings, which spares them the parser."""
    return any(sign in command for sign in ("|", ";", "\n", "& "))


def judge_output(
    event: Event, masked: MaskedSteps, output: str, context: ProjectContext, values: Sequence[str]
) -> None:
    """Add what the output shows. `values` are the fingerprints of the command's secrets."""
    from harnez.failures.output import read_output

    if not (found := read_output(masked, output)):
        return
    event.output_result = found.result
    if found.result == "failed":
        # The excerpt is cut, and a cut could leave part of a secret that is no longer recognised.
        redacted = context.redact(output, len(output) + 100, values)
        if redacted != output:
            again = read_output(masked, redacted)
            found = again if again and again.result == "failed" else None
        excerpt = found.excerpt if found else redacted[-_MAX_TAIL_CHARS:]
        event.suspect = found and context.redact_error(found.evidence, values)
        event.error = context.redact_error(excerpt or "", values)


def judge_steps(
    event: Event,
    command: str,
    statuses: list[int],
    output: str | None,
    context: ProjectContext,
    values: Sequence[str],
) -> None:
    """Add what the shell reported of its last pipeline. Call this after `judge_output`."""
    from harnez.shell.statuses import judge_statuses

    if not (found := judge_statuses(command, statuses, output)):
        return
    event.status_result = found.result
    if found.result == "failed" and event.output_result != "failed":
        # A name that was redacted in the command must not be stored here.
        is_stored = found.program and found.program in (event.command or "")
        step = found.program if is_stored else "a step"
        event.suspect = context.redact_error(f"{step} exited {found.status}")
        event.error = context.redact_error(output or "", values)
