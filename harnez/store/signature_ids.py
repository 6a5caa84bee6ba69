"""Keep the signature ids that calls had before an upgrade, since rules and people may name them.

The rules that gave those ids are gone, so `internal.signature_ids` cannot be derived again. A
call's `former_signatures` is derived from it.
"""

from collections import defaultdict

from harnez.calls.call import Call
from harnez.store.copying import tables_of
from harnez.store.sql import Connection, is_one_of, put_rows, shipped_sql

_PRESENT = "SELECT id, signature FROM internal.failures"
_KEPT = "SELECT call_id, signature FROM internal.signature_ids"
_FORMER = "SELECT id, unnest(former_signatures) FROM internal.failures"


def keep_signature_ids(db: Connection) -> None:
    """Note each failure's present id. Call this before other rules derive the rows again."""
    db.execute(
        f"INSERT INTO internal.signature_ids {_PRESENT} WHERE signature IS NOT NULL EXCEPT {_KEPT}"
    )


def set_former_signatures(db: Connection, calls: list[Call]) -> None:
    """Give each failure the other ids that it has had."""
    names = {name: c for c in calls if c.signature for name in (c.id, *(c.aliases or ()))}
    if not names:
        return
    former = defaultdict(set)
    for name, signature in db.execute(f"{_KEPT} WHERE {is_one_of('call_id', names)}").fetchall():
        if signature != names[name].signature:
            former[names[name].id].add(signature)
    for call_id, signatures in former.items():
        names[call_id].former_signatures = sorted(signatures)


def copy_signature_ids(source: Connection, db: Connection) -> None:
    """Keep the ids that a database of any format has for the calls whose events `db` has.

    A session that gains one is left outdated, so that the next reader derives it.
    """
    tables = tables_of(source)
    queries = [_PRESENT]
    if '"internal"."signature_ids"' in tables:
        queries.append(_KEPT)
    elif "former_signatures" in tables['"internal"."failures"']:
        queries.append(_FORMER)
    found = source.execute(" UNION ".join(queries)).fetchall()
    rows = [{"call_id": call_id, "signature": signature} for call_id, signature in found]
    put_rows(db, "their_ids", {"call_id": "VARCHAR", "signature": "VARCHAR"}, rows)
    db.execute(shipped_sql("maintenance/add_signature_ids"))
