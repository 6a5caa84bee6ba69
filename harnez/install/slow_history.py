"""Look in the hosts' latest transcripts for commands that a time limit would have stopped."""

import glob
import os
from collections import Counter

from harnez.hosts.base import Host
from harnez.hosts.transcript_calls import changed_at, latest_calls
from harnez.journal.context import ProjectContext
from harnez.shell.classify import classify

_MAX_TRANSCRIPTS = 30
_MAX_LINES = 5_000


def slow_tasks(host: Host, seconds: float) -> Counter[str]:
    """Count, by task, the commands that passed after running for longer. Nothing is stored."""
    paths = [
        os.path.join(top, name)
        for top, pattern in host.history()
        for name in glob.iglob(pattern, root_dir=top, recursive=True)
    ]
    newest = sorted(filter(os.path.isfile, paths), key=changed_at)[-_MAX_TRANSCRIPTS:]
    tasks: Counter[str] = Counter()
    for path in newest:
        for call in latest_calls(host, path, _MAX_LINES):
            # Only a duration that the host measured: the rest may be a wait for approval.
            is_slow = call.get("status") == "ok" and call.get("duration_ms", 0) > seconds * 1000
            if is_slow and call.get("command") and call.get("timeout_source") != "native":
                context = ProjectContext(call.get("cwd"))
                if context.is_recorded and (task := classify(call["command"]).task):
                    tasks[context.redact_name(task)] += 1
    return tasks
