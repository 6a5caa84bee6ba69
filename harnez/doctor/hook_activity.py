"""Does a host run the hooks? Only its sessions can tell."""

from collections.abc import Iterator
from datetime import datetime

from harnez.core.text import counted
from harnez.doctor.finding import Finding, ok, problem, warning
from harnez.hosts.base import Host
from harnez.store import schema
from harnez.store.database import snapshot
from harnez.store.sql import scalar

_LAST_FIRED = """
    SELECT max(ts) FROM internal.events WHERE agent = ? AND source IN ('hook', 'wrapper')
"""
_SILENT_SESSIONS = """
    SELECT count(*) FROM (
        SELECT 1 FROM internal.events WHERE agent = $1
        GROUP BY coalesce(host_session, session_id)
        HAVING min(ts) > $2 AND bool_or(recording)
    )
"""


def check_hook_activity(host: Host, settings_path: str, installed_at: int) -> Iterator[Finding]:
    with snapshot() as db:
        if not (db and schema.is_current(db)):
            return
        fired = scalar(db, _LAST_FIRED, [host.id]) or 0
        silent = scalar(db, _SILENT_SESSIONS, [host.id, max(fired, installed_at)])
    if silent:
        text = (
            f"{host.title} made calls in {counted(silent, 'new session')}, and no hook has fired "
            "since. Their transcripts are read, but they get no tips or time limits. Check that "
            f"hooks are on and trusted in {host.title}, then start a new session."
        )
        yield problem(settings_path, "hooks", text)
    elif fired >= max(installed_at, 1):
        yield ok(f"a hook last fired at {datetime.fromtimestamp(fired / 1e6):%Y-%m-%d %H:%M:%S}")
    else:
        text = f"no hook has fired yet. Start a new session of {host.title}, and check again."
        yield warning(settings_path, "hooks", text)
