"""Tell the person when a turn ends on a failed check, or with edits that no check has seen."""

import os
import re

from harnez.agent.seen_calls import call_in_transcript
from harnez.agent.tips.state import SessionState
from harnez.calls.call import Call
from harnez.calls.context import MAX_NAME_CHARS, ProjectContext
from harnez.calls.observation import call_id
from harnez.calls.sessions import Session
from harnez.core.text import counted, printable
from harnez.failures.output import failures
from harnez.failures.output.view import View
from harnez.hosts.base import Host, Json
from harnez.hosts.hooks import HookEvent
from harnez.hosts.transcript_calls import latest_calls, with_subagents
from harnez.shell.effects import EDIT
from harnez.shell.masking import mark_statuses
from harnez.shell.steps import Steps
from harnez.shell.tasks import operands

_MAX_LINES = 1_000
_TAIL_CHARS = 2_000
_FAILED = r"\b[1-9]\d{0,5} (?:failed|failing|failures?|fail)\b"
_FINDINGS = r"\b[1-9]\d{0,5} (?:errors?|issues?|problems?)\b"
_PROSE = (".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc", ".log")
_PROSE_NAMES = ("readme", "license", "licence", "changelog", "notice", "authors")
_SETTINGS_AS_TEXT = ("requirements", "constraints", "cmakelists")


def verdict(
    host: Host, hook: HookEvent, context: ProjectContext, state: SessionState
) -> str | None:
    """Return the line for the person at a turn's end, unless it was the last one too."""
    host.hooks.wait_for_turn(hook)
    checks, edits = _last_checks_and_edits(host, hook, state)
    for check, seen in checks:
        if how := _how_it_failed(host, check, seen):
            which = "check" if check is checks[0][0] else "test or build"
            line = f"the last {which} {how}: {_what_ran(check, seen)}"
            return _once(f"failed {check.host_call_id}", line, context, state)
    root = context.project.root
    files = list({path: 0 for edit in edits for path in _edited_source(edit, root)})
    if not checks or not files:
        return None
    check = checks[-1][0]
    what = f"{files[0]} was" if len(files) == 1 else f"{counted(len(files), 'file')} were"
    which = "check" if len(checks) == 1 else "test or build"
    line = f"{what} edited after the last {which}: {check.task}"
    return _once(f"stale {check.host_call_id}", line, context, state)


def _once(key: str, line: str, context: ProjectContext, state: SessionState) -> str | None:
    if state.last_verdict == key:
        return None
    state.last_verdict = key
    return f"harnez: {printable(context.redact(line, MAX_NAME_CHARS))}"


def _last_checks_and_edits(
    host: Host, hook: HookEvent, state: SessionState
) -> tuple[list[tuple[Call, Json]], list[Call]]:
    """Return the last check and, if that is only a lint, the last test or build before it.

    Each comes with what the transcript has of it. The edits are those after the earlier one.
    """
    transcripts = with_subagents(host, hook.transcript) if hook.transcript else []
    latest = [s for t in transcripts for s in latest_calls(host, t, _MAX_LINES, hook.session_id)]
    latest.sort(key=lambda seen: seen.get("started_at", 0))
    session = Session(host.id, hook.session_id)
    checks: list[tuple[Call, Json]] = []
    edits: list[Call] = []
    edits_after_check: list[Call] = []
    for seen in reversed(latest):
        steps = state.step_results.get(call_id(session, str(seen.get("host_call_id"))))
        if not (call := call_in_transcript(host, seen, steps)):
            continue
        if call.check_result not in (None, "unfinished") and (call.is_check or not checks):
            checks.append((call, seen))
            edits_after_check = [*edits]
            if call.is_check:
                break
        if call.is_edit:
            edits.append(call)
    return checks, edits_after_check


def _how_it_failed(host: Host, check: Call, seen: Json) -> str | None:
    if check.check_result == "suspected":
        return f'failed behind "{_mask(host, seen["command"])}"'
    if check.outcome == "timeout":
        return "ran out of time"
    return "failed" if check.has_failed and _is_the_checks_failure(seen) else None


def _mask(host: Host, command: str) -> str:
    """Return what drops the status of the command's check."""
    script = Steps(command)
    mark_statuses(script, host.errexit_works)
    dropped = [step for step in script.flattened() if step.is_dropped]
    step = next((step for step in reversed(dropped) if step.check), None)
    if step and step.pipeline[-1] is not step:
        return f"| {step.pipeline[-1].name}"
    return "||" if step and step.command.then == "||" else ";"


def _is_the_checks_failure(seen: Json) -> bool:
    """Tell whether it was the check that failed, and not the push in `pytest && git push`."""
    working = [step for step in Steps(seen["command"]).flattened() if step.check or step.effect]
    if not working or working[-1].check:
        return True
    view = View({"masked": [step.check for step in working if step.check]}, seen.get("error", ""))
    at = failures.reported_failure(view)
    return at is not None and not (view.test_passes or view.code_passes)


def _what_ran(check: Call, seen: Json) -> str:
    """Name each check, since any of them may be the one, and the count that the output gives."""
    tasks = dict.fromkeys(step.task for step in Steps(seen["command"]).flattened() if step.check)
    text = (seen.get("error") or seen.get("output") or "")[-_TAIL_CHARS:]
    counts = re.findall(_FAILED, text) or re.findall(_FINDINGS, text)
    return ", ".join([" or ".join(tasks) or check.task or "", *counts[-1:]])


def _edited_source(edit: Call, root: str) -> list[str]:
    """Return the source files that an edit names, as paths from `root`."""
    named = _named_in(edit.command) if edit.command else [edit.target]
    top = os.path.realpath(root)
    paths = (os.path.realpath(os.path.join(edit.cwd or root, n)) for n in named if n)
    inside = (os.path.relpath(path, top) for path in paths if path.startswith(f"{top}/"))
    return [path for path in inside if not _is_prose(path)]


def _named_in(command: str) -> list[str]:
    names = []
    for step in Steps(command).flattened():
        if step.effect == EDIT and not step.check and step.name not in ("git", "patch"):
            is_redirected = step.output_file and step.program.prints
            names += [step.output_file or ""] if is_redirected else operands(step.arguments)[-1:]
    return [name for name in names if os.path.splitext(name)[1][1:].isalnum() and "\0" not in name]


def _is_prose(path: str) -> bool:
    name = os.path.basename(path).lower()
    if name.startswith(_SETTINGS_AS_TEXT):
        return False
    return name.endswith(_PROSE) or name in _PROSE_NAMES or path.startswith(("docs/", "doc/"))
