"""Tell the person when a turn ends on a failed check, or with edits that no check has seen."""

import re
from collections.abc import Iterator

from harnez.agent.edits import edited_source
from harnez.agent.tips.state import SessionState
from harnez.calls.context import MAX_NAME_CHARS, ProjectContext
from harnez.calls.observation import call_id
from harnez.calls.sessions import Session
from harnez.core.text import counted, printable
from harnez.hosts.base import Host, Json
from harnez.hosts.hooks import HookEvent
from harnez.hosts.transcript_calls import latest_calls, with_subagents
from harnez.shell.classify import CommandFacts, classify, is_answer
from harnez.shell.masking import mark_statuses
from harnez.shell.steps import Steps

_MAX_LINES = 1_000
_TAIL_CHARS = 2_000
_FAILED = r"\b[1-9]\d{0,5} (?:failed|failing|failures?|fail)\b"
_FINDINGS = r"\b[1-9]\d{0,5} (?:errors?|issues?|problems?)\b"


def verdict(
    host: Host, hook: HookEvent, context: ProjectContext, state: SessionState
) -> str | None:
    """The same is never said twice."""
    host.hooks.wait_for_turn(hook)
    transcripts = with_subagents(host, hook.transcript) if hook.transcript else []
    calls = [
        call
        for path in transcripts
        for call in latest_calls(host, path, _MAX_LINES, hook.session_id)
    ]
    calls.sort(key=lambda call: call.get("started_at", 0))
    checks = list(_last_checks(host, calls))
    for at, facts in checks:
        call = calls[at]
        ref = call_id(Session(host.id, hook.session_id), str(call.get("host_call_id")))
        if how := _how_it_failed(host, call, facts, state.step_results.get(ref)):
            which = "check" if at == checks[0][0] else "test or build"
            line = f"the last {which} {how}: {_what_ran(call, facts)}"
            return _once(f"failed {ref}", line, context, state)
    if not checks:
        return None
    at, facts = checks[-1]
    root = context.project.root
    files = list({f: 0 for call in calls[at + 1 :] for f in edited_source(host, call, root)})
    if not files:
        return None
    what = f"{files[0]} was" if len(files) == 1 else f"{counted(len(files), 'file')} were"
    which = "check" if len(checks) == 1 else "test or build"
    line = f"{what} edited after the last {which}: {facts.task}"
    return _once(f"stale {calls[at].get('host_call_id')}", line, context, state)


def _once(key: str, line: str, context: ProjectContext, state: SessionState) -> str | None:
    if state.last_verdict == key:
        return None
    state.last_verdict = key
    return f"harnez: {printable(context.redact(line, MAX_NAME_CHARS))}"


def _last_checks(host: Host, calls: list[Json]) -> Iterator[tuple[int, CommandFacts]]:
    """Yield the last check and, if that is only a lint, the last test or build before it."""
    has_any = False
    for at in reversed(range(len(calls))):
        call = calls[at]
        if call.get("command") and call.get("status") in ("ok", "failed", "timeout"):
            facts = classify(call["command"], errexit_works=host.errexit_works)
            if facts.is_check or (facts.check_kind and not has_any):
                has_any = True
                yield at, facts
            if facts.is_check:
                return


def _how_it_failed(host: Host, call: Json, facts: CommandFacts, steps: str | None) -> str | None:
    """`steps` is what the shell reported, which wins over the output."""
    from harnez.failures.output import read_output

    if facts.expected:
        return None
    if call["status"] == "timeout":
        return "ran out of time"
    if call["status"] == "failed" and not is_answer(
        facts, call.get("exit_code"), call.get("error")
    ):
        return "failed" if _is_the_checks_failure(call) else None
    shown = read_output(facts.watch, call.get("output") or call.get("error") or "")
    if facts.exit_masked and (steps or (shown and shown.result)) == "failed":
        return f'failed behind "{_mask(host, call["command"])}"'
    return None


def _mask(host: Host, command: str) -> str:
    """Return what drops the status of the command's check."""
    script = Steps(command)
    mark_statuses(script, host.errexit_works)
    dropped = [step for step in script.flattened() if step.is_dropped]
    step = next((step for step in reversed(dropped) if step.check), None)
    if step and step.pipeline[-1] is not step:
        return f"| {step.pipeline[-1].name}"
    return "||" if step and step.command.then == "||" else ";"


def _is_the_checks_failure(call: Json) -> bool:
    """In `pytest && git push`, it is the check's only if its report of a failure is there."""
    from harnez.failures.output import failures
    from harnez.failures.output.view import View

    working = [step for step in Steps(call["command"]).flattened() if step.check or step.effect]
    if not working or working[-1].check:
        return True
    view = View({"masked": [step.check for step in working if step.check]}, call.get("error", ""))
    at = failures.reported_failure(view)
    return at is not None and not (view.test_passes or view.code_passes)


def _what_ran(call: Json, facts: CommandFacts) -> str:
    """Name each check, since any of them may be the one, and the count that the output gives."""
    tasks = dict.fromkeys(step.task for step in Steps(call["command"]).flattened() if step.check)
    text = (call.get("error") or call.get("output") or "")[-_TAIL_CHARS:]
    counts = re.findall(_FAILED, text) or re.findall(_FINDINGS, text)
    return ", ".join([" or ".join(tasks) or facts.task or "", *counts[-1:]])
