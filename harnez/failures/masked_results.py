"""Keep with an event whether a step failed behind its exit status, since output is not stored."""

from collections.abc import Sequence

from harnez.calls.context import ProjectContext
from harnez.calls.event import Event
from harnez.shell.watch import Watch

_MAX_TAIL_CHARS = 3_000


def may_drop_status(command: str) -> bool:
    """A test that needs no parser."""
    return any(sign in command for sign in ("|", ";", "\n", "& "))


def judge_output(
    event: Event, watch: Watch, output: str, context: ProjectContext, values: Sequence[str]
) -> None:
    """`values` are the fingerprints of the secrets in the call's command."""
    from harnez.failures.output import read_output

    if not (verdict := read_output(watch, output)):
        return
    event["output_result"] = verdict.result
    if verdict.result == "failed":
        # The excerpt is cut, and a cut could leave part of a secret that is no longer recognised.
        masked = context.redact(output, len(output) + 100, values)
        if masked != output:
            again = read_output(watch, masked)
            verdict = again if again and again.result == "failed" else None
        excerpt = verdict.excerpt if verdict else masked[-_MAX_TAIL_CHARS:]
        event["suspect"] = verdict and context.redact_error(verdict.evidence, values)
        event["error"] = context.redact_error(excerpt or "", values)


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

    if not (verdict := judge_statuses(command, statuses, output)):
        return
    event["status_result"] = verdict.result
    if verdict.result == "failed" and event.get("output_result") != "failed":
        step = (
            verdict.program if (verdict.program or "\0") in (event.get("command") or "") else None
        )
        event["suspect"] = context.redact_error(f"{step or 'a step'} exited {verdict.status}")
        event["error"] = context.redact_error(output or "", values)
