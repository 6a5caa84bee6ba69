"""Derive calls and ratings from the events of some sessions.

The result depends on which events there are, never on their order or on what was derived before.
SQL does what is the same for every row; what depends on neighbours is done in Python.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

from harnez.store.attaching import Call, Rating, attach
from harnez.store.linking import Seen, link
from harnez.store.resolving import resolve
from harnez.store.schema import read_meta, write_meta
from harnez.store.sql import Connection, put_rows, shipped_sql


def begin_batch(db: Connection) -> None:
    """Start a transaction and number it. The shipped SQL reads the number from `batch`."""
    db.begin()
    number = int(read_meta(db).get("batch", 0)) + 1
    write_meta(db, "batch", number)
    db.execute(f"SET VARIABLE batch = {number}")


def derive(db: Connection, session_ids: Iterable[str]) -> None:
    """Call this inside a batch."""
    scope, has_ties = _with_their_ties(db, set(session_ids))
    put_rows(db, "scope", {"session_id": "VARCHAR"}, [{"session_id": name} for name in scope])
    db.execute(shipped_sql("derive/gather"))
    _link(db)
    db.execute(shipped_sql("derive/merge"))
    if has_ties:
        db.execute(shipped_sql("derive/drop_copies"))
    _sign(db)
    resolve(db)
    _attach(db)
    db.execute(shipped_sql("derive/store"))
    db.execute(shipped_sql("derive/failures"))


def _with_their_ties(db: Connection, scope: set[str]) -> tuple[set[str], bool]:
    tied = defaultdict(set)
    for one, other in db.execute("SELECT one, other FROM internal.ties").fetchall():
        tied[one].add(other)
        tied[other].add(one)
    has_ties, pending = not scope.isdisjoint(tied), list(scope)
    while pending:
        more = tied[pending.pop()] - scope
        scope |= more
        pending += more
    return scope, has_ties


def _link(db: Connection) -> None:
    rows = db.execute(shipped_sql("derive/sightings")).fetchall()
    joined = [
        {"ref": ref, "call": call}
        for _, session in groupby(rows, key=lambda row: row[0])
        for ref, call in link([Seen(*row[1:]) for row in session]).items()
    ]
    put_rows(db, "joined", {"ref": "VARCHAR", "call": "VARCHAR"}, joined)


@lru_cache(maxsize=4096)
def _signature(*failure: object) -> dict[str, str]:
    from harnez.capture.signatures import sign

    found = sign(*failure)  # type: ignore[arg-type]
    return {
        "signature": found.id,
        "signature_text": found.text,
        "failure_class": found.failure_class,
    }


def _sign(db: Connection) -> None:
    failures = db.execute(
        "SELECT id, coalesce(program, tool), error, exit_code, outcome = 'timeout' "
        "FROM merged WHERE internal.is_failure(outcome)"
    ).fetchall()
    rows = [{"id": call_id, **_signature(*failure)} for call_id, *failure in failures]
    columns = ("id", "signature", "signature_text", "failure_class")
    put_rows(db, "signed", dict.fromkeys(columns, "VARCHAR"), rows)


def _attach(db: Connection) -> None:
    found = db.execute(
        "SELECT id, session_id, ts, tool, target, ticket, branch_ticket FROM gathered "
        "WHERE kind = 'rating' ORDER BY ts, id"
    ).fetchall()
    ratings = [Rating(*row) for row in found]
    if ratings:
        calls = db.execute(shipped_sql("derive/rateable")).fetchall()
        ratings = attach(ratings, [Call(*row) for row in calls])
    rows = [{"id": r.id, "call_id": r.call_id, "ticket": r.ticket} for r in ratings]
    put_rows(db, "attached", dict.fromkeys(("id", "call_id", "ticket"), "VARCHAR"), rows)
