"""Decide which tips a hook gives now, and how many calls may then pass without Python.

After a long stretch in which nothing failed, the agent gets a nudge. Until one could be due, calls
pass the gate, hooks/gates/shared.sh. It counts them in the session's `.pass` file, as
`skipped allowed`. It has no clock, so the `.wake` file is dated to the time at which Python wants
to run again.
"""

import os
import time
from contextlib import suppress

from harnez.agent.rate import rate_commands_in
from harnez.agent.state import SessionState, remember
from harnez.calls.context import ProjectContext
from harnez.calls.event import Event
from harnez.calls.observation import SHELL_TOOL
from harnez.core import paths
from harnez.core.files import read_text, remove, write_atomically
from harnez.core.launcher import typed_name
from harnez.hosts.base import Host
from harnez.hosts.hooks import HookEvent

# A longer gap between two calls is a pause, and counts only as this much activity.
_MAX_GAP_SECONDS = 600.0
_MAX_SKIP_SECONDS = 300.0
_MAX_CALLS = 1_000_000


def add_tips(
    host: Host, hook: HookEvent, events: list[Event], context: ProjectContext, state: SessionState
) -> None:
    """Add to `hook.tips` what is due after its calls. `events` are theirs, in the same order."""
    commands = _shell_commands(hook)
    _count_calls(hook, len(commands), state)
    for command in commands:  # From a sandbox, `harnez rate` cannot reach the state itself.
        for rating in rate_commands_in(command):
            state.count_rating()
            if rating and rating.ticket:
                state.ticket = context.ticket(rating.ticket)
    tips, has_failed = [], False
    for seen, event in zip(hook.calls, events, strict=True):
        if result := event.status_result:
            remember(state.step_results, event.ref or "", result)
        if {"failed", "timeout"} & {event.status, result, event.output_result}:
            # Most calls are spared these imports.
            from harnez.agent.tips.failure import as_failure
            from harnez.agent.tips.on_failure import failure_tips

            if failure := as_failure(host, hook, seen, event, context):
                tips += failure_tips(failure, state)
                has_failed = True
    if commands and not has_failed:
        tips += filter(None, [state.waiting_request or _nudge(state, context)])
        state.waiting_request = None
    if not hook.drops_tips:
        hook.tips += state.held_tips + tips
        state.held_tips = []
    elif tips:
        about = "".join(f"(about the earlier {call['tool']}) " for call in hook.calls)
        state.held_tips = [about + tip for tip in tips]
    calls, seconds = _until_nudge(state, context)
    is_waiting = state.held_tips or state.waiting_request
    allow_skipping(hook.session_id, 0 if is_waiting else calls - 1, seconds)


def _shell_commands(hook: HookEvent) -> list[str]:
    if hook.moment == "before":
        return [hook.command or ""]
    # Without a status it only adds to a call that another hook has counted.
    ended = (seen for seen in hook.calls if "status" in seen or "output" not in seen)
    return [seen.get("command") or "" for seen in ended if seen.get("tool") == SHELL_TOOL]


def _count_calls(hook: HookEvent, seen_now: int, state: SessionState) -> None:
    """Count this hook's calls, and those that the gate has skipped since the last."""
    # Where hooks run both before and after a call, only the first counts it.
    state.counts_before |= hook.moment == "before"
    count = seen_now if hook.moment == "before" or not state.counts_before else 0
    path = paths.session_file(hook.session_id, "pass")
    with suppress(OSError, ValueError, IndexError):
        count += int(read_text(path).split()[0])
        remove(path)
    moment = time.time()
    if count and state.last_seen:
        state.quiet_seconds += min(max(moment - state.last_seen, 0), _MAX_GAP_SECONDS)
    state.last_seen = moment
    state.calls += count
    state.quiet_calls += count


def _until_nudge(state: SessionState, context: ProjectContext) -> tuple[int, float]:
    """Return how many more calls, and how many seconds, may pass before a nudge could be due."""
    settings, backoff = context.settings, 2 ** min(state.ignored_nudges, 6)
    if not (context.tracked and settings["tips.enabled"]):
        return _MAX_CALLS, _MAX_SKIP_SECONDS
    calls = settings["tips.quiet_calls"] * backoff or _MAX_CALLS + state.quiet_calls
    seconds = settings["tips.quiet_minutes"] * 60 * backoff or float("inf")
    return calls - state.quiet_calls, min(seconds - state.quiet_seconds, _MAX_SKIP_SECONDS)


def _nudge(state: SessionState, context: ProjectContext) -> str | None:
    if min(_until_nudge(state, context)) > 0:
        return None
    calls = state.quiet_calls
    state.ignored_nudges += 1
    state.end_quiet()
    return (
        f"nothing has failed in {calls} shell calls. If all is well, run: {typed_name()} rate --ok"
    )


def allow_skipping(
    session_id: str, calls: int = _MAX_CALLS, seconds: float = _MAX_SKIP_SECONDS
) -> None:
    """Let the gate pass so many calls, for so long."""
    wake = paths.session_file(session_id, "wake")
    paths.make_private_dir(os.path.dirname(wake))
    write_atomically(wake, "", sync=False)
    wake_at = time.time() + seconds
    os.utime(wake, (wake_at, wake_at))
    write_atomically(paths.session_file(session_id, "pass"), f"0 {calls}\n", sync=False)
