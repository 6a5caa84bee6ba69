"""Tell the person when a turn ends on a failed check, or with edits that no check has seen."""

import os
import re

from harnez.agent.seen_calls import call_in_transcript
from harnez.agent.state import SessionState
from harnez.calls.call import Call
from harnez.calls.context import MAX_NAME_CHARS, ProjectContext
from harnez.calls.observation import call_id
from harnez.calls.sessions import Session
from harnez.core.text import counted, printable
from harnez.failures.signatures import sign_failure
from harnez.failures.verdicts import FAILED, STALE, add_verdicts, bears_on_verdict, deciding_call
from harnez.hosts.base import Host, Json
from harnez.hosts.hooks import HookEvent
from harnez.shell.masking import masking_in
from harnez.shell.steps import steps_of

_MAX_LINES = 1_000
_TAIL_CHARS = 2_000
_FAILED = r"\b[1-9]\d{0,5} (?:failed|failing|failures?|fail)\b"
_FINDINGS = r"\b[1-9]\d{0,5} (?:errors?|issues?|problems?)\b"


def verdict(
    host: Host, hook: HookEvent, context: ProjectContext, state: SessionState
) -> str | None:
    """Return the line for the person at a turn's end, unless it was the last one too."""
    if not host.hooks.has_caught_up(hook):
        return None  # The check that passed may be in the part that is missing.
    calls, transcript = _recent_calls(host, hook, state)
    add_verdicts(calls, [os.path.realpath(context.project.root)])
    deciding = deciding_call(calls)
    if deciding and deciding.verdict in FAILED and deciding.has_failed:
        line = _failure_line(host, deciding, transcript[deciding.id], calls)
        key = f"failed {deciding.id}"
    elif deciding and deciding.verdict == STALE:
        at = max(at for at, call in enumerate(calls) if call.verdict not in (None, STALE))
        line, key = _stale_line(*calls[at:]), f"stale {calls[at].id}"
    else:
        return None
    if state.last_verdict == key:
        return None
    state.last_verdict = key
    return f"harnez: {printable(context.redact(line, MAX_NAME_CHARS))}"


def _recent_calls(
    host: Host, hook: HookEvent, state: SessionState
) -> tuple[list[Call], dict[str, Json]]:
    """Return the checks and edits of the transcript's tail, and what it has of each, by id."""
    transcripts = host.history.with_subagents(hook.transcript) if hook.transcript else []
    latest = [
        s for t in transcripts for s in host.history.latest_calls(t, _MAX_LINES, hook.session_id)
    ]
    session = Session(host.id, hook.session_id)
    calls, by_id = [], {}
    for seen in sorted(latest, key=lambda seen: seen.get("started_at", 0)):
        name = call_id(session, str(seen.get("host_call_id")))
        call = call_in_transcript(host, seen, state.step_results.get(name))
        if not call or not bears_on_verdict(call):
            continue
        # A transcript may name the project by a link, and need not name a folder at all.
        folder = os.path.realpath(call.cwd or hook.cwd or os.curdir)
        call.id, call.cwd = name, folder
        if call.target and "\0" not in call.target:
            call.target = os.path.realpath(os.path.join(folder, call.target))
        if call.check_result and call.has_failed:
            call.error = call.error or seen.get("output")
            sign_failure(call)
        calls.append(call)
        by_id[name] = seen
    return calls, by_id


def _failure_line(host: Host, check: Call, seen: Json, calls: list[Call]) -> str:
    """Say how a check failed, with the count that its output gives."""
    how = "ran out of time" if check.outcome == "timeout" else "failed"
    if check.verdict == "suspected":
        mask = _masking_operator(host, seen["command"])
        how = f'failed behind "{mask}"' if mask else "failed, by its output"
    text = (seen.get("error") or seen.get("output") or "")[-_TAIL_CHARS:]
    counts = re.findall(_FAILED, text) or re.findall(_FINDINGS, text)
    what = ", ".join([check.failed_task or check.task or "", *counts[-1:]])
    if check is [call for call in calls if call.check_result][-1]:
        return f"the last check {how}: {what}"
    return f"a check {how} and has not passed since: {what}"


def _stale_line(check: Call, *later: Call) -> str:
    files = list({file for call in later for file in call.edited_source or ()})
    what = (
        f"{files[0] or 'source'} was" if len(files) == 1 else f"{counted(len(files), 'file')} were"
    )
    which = "test or build" if any(call.check_result for call in later) else "check"
    return f"{what} edited after the last {which}: {check.task}"


def _masking_operator(host: Host, command: str) -> str | None:
    """Return what drops the status of the command's check, or None if a host's script did."""
    script = steps_of(command)
    masking = masking_in(script, host.errexit_works)
    dropped = [step for step in script.all if step in masking.dropped]
    if not dropped:
        return None
    step = next((step for step in reversed(dropped) if step.check), None)
    if step and step.pipeline[-1] is not step:
        return f"| {step.pipeline[-1].name}"
    return "||" if step and step.command.then == "||" else ";"
