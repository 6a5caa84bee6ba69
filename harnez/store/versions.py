"""Tell whether a store's rows were made by this harnez's adapters and rules."""

from harnez.config.stamps import MAP_KEY, PRICES_KEY, map_stamp, prices_stamp
from harnez.core.versions import DERIVATION_VERSION
from harnez.hosts import adapters
from harnez.hosts.base import Host
from harnez.redact import REDACTION_VERSION
from harnez.store.schema import Meta, read_meta
from harnez.store.sql import Connection, scalar

REDACTION_KEY = "redaction"
STALE_RECALL_KEY = "stale recall"


def outdated_adapters(meta: Meta) -> list[Host]:
    """Return the hosts whose transcripts an earlier version of their adapter may have read."""
    return [
        host for host in adapters() if int(meta.get(f"adapter {host.id}", 1)) < host.history.version
    ]


def has_outdated_rows(db: Connection) -> bool:
    meta = read_meta(db)
    is_outdated = has_outdated_sessions(db) or outdated_adapters(meta) or meta.get(STALE_RECALL_KEY)
    has_new_config = has_outdated_map(meta) or has_outdated_prices(meta)
    return bool(is_outdated or has_new_config or redaction_version(meta) < REDACTION_VERSION)


def has_outdated_sessions(db: Connection) -> bool:
    query = "SELECT count(*) FROM internal.sessions WHERE derivation_version < ?"
    return bool(scalar(db, query, [DERIVATION_VERSION]))


def has_outdated_map(meta: Meta) -> bool:
    return meta.get(MAP_KEY, "") != map_stamp()


def has_outdated_prices(meta: Meta) -> bool:
    return meta.get(PRICES_KEY, "") != prices_stamp()


def redaction_version(meta: Meta) -> int:
    """Return the `REDACTION_VERSION` that all stored text has been through."""
    return int(meta.get(REDACTION_KEY, 1))
