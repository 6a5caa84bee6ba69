"""Tell whether a store's rows were made by this harnez's adapters and derivation rules."""

from harnez.core.versions import DERIVATION_VERSION
from harnez.hosts import adapters
from harnez.hosts.base import Host
from harnez.store.schema import read_meta
from harnez.store.sql import Connection, scalar


def outdated_adapters(db: Connection) -> list[Host]:
    """Return the hosts whose transcripts an earlier version of their adapter may have read."""
    meta = read_meta(db)
    return [host for host in adapters() if int(meta.get(f"adapter {host.id}", 1)) < host.version]


def has_outdated_rows(db: Connection) -> bool:
    query = "SELECT count(*) FROM internal.sessions WHERE derivation_version < ?"
    return bool(scalar(db, query, [DERIVATION_VERSION]) or outdated_adapters(db))
