"""The time limit that an install sets: write it, undo it, and show what it would have stopped."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from harnez.calls.context import ProjectContext
from harnez.core import paths
from harnez.core.files import remove, write_atomically
from harnez.hosts.base import Host
from harnez.ingest.sources import history_of
from harnez.journal.installs import Install, active_installs, save_install
from harnez.runner.limits import entries_for
from harnez.shell.classify import classify
from harnez.textfiles.toml_file import TomlFile, spelling

_MAX_TRANSCRIPTS = 30
_MAX_LINES = 5_000
_MAX_GAP_SECONDS = 600

Timeout = str | float | None


def _find_timeout(config: TomlFile) -> tuple[str, str, Timeout]:
    """Return the section's and the key's name as the user spelt them, and the value."""
    (name,), section = config.find_table("exec")
    key = spelling(section, "timeout")
    return name, key, section.get(key)


def user_timeout() -> Timeout:
    return _find_timeout(TomlFile(paths.user_config()))[2]


def set_user_timeout(duration: Timeout) -> None:
    """Set `exec.timeout` in the user's config.

    None removes the key, and the file too if that leaves nothing in it.
    """
    path = paths.user_config()
    config = TomlFile(path)
    name, key, present = _find_timeout(config)
    if duration is not None:
        config.update([name], {key: duration})
    elif present is not None:
        config.remove([name, key] if len(config.value[name]) > 1 else [name])
    if config.data.strip() or os.path.islink(path):
        write_atomically(path, config.data)
    else:
        remove(path)


def restore_timeout(removed: Install) -> None:
    """Put back the limit from before an install, unless the user has changed it since."""
    if not removed.set_timeout:
        return
    before, after = removed.set_timeout
    if user_timeout() != after:
        return
    remaining = next(iter(active_installs()), None)
    if remaining is None:
        set_user_timeout(before)
    elif not remaining.set_timeout or remaining.set_timeout[0] == after:
        # Another host still runs under this limit, and restores the earlier one when it is removed.
        remaining.set_timeout = removed.set_timeout
        save_install(remaining)


def slow_tasks(hosts: Iterable[Host], seconds: float) -> Counter[str]:
    """Count, by task, the commands in the latest transcripts that passed after over `seconds`.

    Nothing is stored. One long run that the host did not measure may have been a wait for approval.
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
