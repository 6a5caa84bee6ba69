"""Tell which looks at a log or a process were made while a background command or agent ran."""

from collections import defaultdict

from harnez.calls.call import Call
from harnez.calls.observation import SHELL_TOOL
from harnez.shell.waiting import JOB_OUTPUT, PEEK


def add_background_polls(calls: list[Call]) -> None:
    """Mark those looks as waiting. `calls` are of one session, in order of time.

    A server that is stopped in the end does not count: nobody waits for it to finish.
    """
    running: dict[str | None, list[Call]] = defaultdict(list)
    last_calls = {call.subagent_id: call for call in calls if call.subagent_id}
    for call in calls:
        if call.subagent_id in last_calls:  # A subagent is a job until its last call ends.
            running[None].append(last_calls.pop(call.subagent_id))
        if call.wait_kind == PEEK or (call.target or "").endswith(JOB_OUTPUT):
            jobs = running[call.subagent_id]
            jobs[:] = [job for job in jobs if (job.ended_at or 0) > call.started_at]
            # The calls of one request start together, and so overlap without a background.
            if call.outcome != "denied" and any(job.request != call.request for job in jobs):
                call.is_waiting = True
            call.wait_kind = PEEK if call.is_waiting else None
        elif call.tool == SHELL_TOOL and call.outcome in ("ok", "failed"):
            running[call.subagent_id].append(call)
