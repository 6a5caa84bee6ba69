"""Tell whether a store's rows were made by this harnez's adapters and rules."""

from harnez.core.versions import DERIVATION_VERSION
from harnez.hosts import adapters
from harnez.hosts.base import Host
from harnez.redact import REDACTION_VERSION
from harnez.store.project_map import MAP_KEY, map_stamp
from harnez.store.schema import read_meta
from harnez.store.sql import Connection, scalar

REDACTION_KEY = "redaction"


def outdated_adapters(db: Connection) -> list[Host]:
    """Return the hosts whose transcripts an earlier version of their adapter may have read."""
    meta = read_meta(db)
    return [host for host in adapters() if int(meta.get(f"adapter {host.id}", 1)) < host.version]


def has_outdated_rows(db: Connection) -> bool:
    query = "SELECT count(*) FROM internal.sessions WHERE derivation_version < ?"
    is_outdated = scalar(db, query, [DERIVATION_VERSION]) or outdated_adapters(db)
    return bool(is_outdated or has_outdated_map(db) or redaction_version(db) < REDACTION_VERSION)


def has_outdated_map(db: Connection) -> bool:
    return read_meta(db).get(MAP_KEY, "") != map_stamp()


def redaction_version(db: Connection) -> int:
    """Return the `REDACTION_VERSION` that all stored text has been through."""
    return int(read_meta(db).get(REDACTION_KEY, 1))
