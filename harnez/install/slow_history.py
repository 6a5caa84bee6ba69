"""Look in the hosts' latest transcripts for commands that a time limit would have stopped."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from harnez.calls.context import ProjectContext
from harnez.hosts.base import Host
from harnez.ingest.sources import history_of
from harnez.runner.command_limits import entries_for
from harnez.shell.classify import classify

_MAX_TRANSCRIPTS = 30
_MAX_LINES = 5_000
_MAX_GAP_SECONDS = 600


def slow_tasks(hosts: Iterable[Host], seconds: float) -> Counter[str]:
    """Count, by task, the commands that passed after running for longer. Nothing is stored.

    One long run that the host did not measure may have been a wait for approval.
    """
    tasks: Counter[str] = Counter()
    measured = set()
    for call in (call for host in hosts for call in _latest_calls(host)):
        if call.get("status") == "ok" and call.get("command") and _is_slow(call, seconds):
            context, task = ProjectContext(call.get("cwd")), classify(call["command"]).task
            entries = entries_for(call["command"], context.settings.command_limits)
            has_own_limit = entries or call.get("timeout_source") == "native"
            if task and context.is_recorded and not has_own_limit:
                tasks[name := context.redact_name(task)] += 1
                if "duration_ms" in call:
                    measured.add(name)
    return Counter({task: count for task, count in tasks.items() if count > 1 or task in measured})


def _is_slow(call: dict[str, Any], seconds: float) -> bool:
    """Tell whether a call ran for longer than the limit.

    Where the host measured nothing, a long gap is mostly a wait for approval.
    """
    if "duration_ms" in call:
        return bool(call["duration_ms"] > seconds * 1000)
    ended = call.get("ended_at", 0)
    gap = (ended - call.get("started_at", ended)) / 1e6
    is_long = seconds < gap <= _MAX_GAP_SECONDS and not call.get("waited")
    return is_long and classify(call["command"]).check_kind is not None


def _latest_calls(host: Host) -> Iterator[dict[str, Any]]:
    sources = sorted(history_of(host.id), key=lambda source: source.found.st_mtime)
    for source in sources[-_MAX_TRANSCRIPTS:]:
        yield from host.history.latest_calls(source.path, _MAX_LINES)
