"""Derive calls and ratings from the events of some sessions.

The result depends on which events there are, never on their order or on what was derived before.
SQL does what is the same for every row; what depends on neighbours is done in Python.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from harnez.core.versions import DERIVATION_VERSION
from harnez.store.derive.facts import classify_calls
from harnez.store.derive.matching import Seen, match_observations
from harnez.store.derive.prices import add_prices
from harnez.store.derive.projects import add_folders
from harnez.store.derive.ratings import Call, Rating, attach
from harnez.store.derive.resolutions import resolve
from harnez.store.derive.signatures import sign_failures
from harnez.store.schema import read_meta, write_meta
from harnez.store.sql import Connection, put_rows, shipped_sql


def begin_batch(db: Connection) -> None:
    """Start a transaction and number it. The shipped SQL reads the number from `batch`."""
    db.begin()
    number = int(read_meta(db).get("batch", 0)) + 1
    write_meta(db, "batch", number)
    db.execute(f"SET VARIABLE batch = {number}")
    db.execute(f"SET VARIABLE derivation_version = {DERIVATION_VERSION}")


def derive(db: Connection, session_ids: Iterable[str]) -> None:
    """Call this inside a batch."""
    scope, has_related = _gather(db, set(session_ids))
    if moved := set(add_folders(db)) - scope:
        scope, has_related = _gather(db, scope | moved)
    classify_calls(db)
    _match(db)
    db.execute(shipped_sql("derive/merge"))
    if has_related:
        db.execute(shipped_sql("derive/drop_copies"))
    sign_failures(db)
    resolve(db)
    db.execute(shipped_sql("derive/origins"))
    add_prices(db)
    db.execute(shipped_sql("derive/costs"))
    _attach(db)
    db.execute(shipped_sql("derive/save"))
    db.execute(shipped_sql("derive/save_failures"))


def _gather(db: Connection, session_ids: set[str]) -> tuple[set[str], bool]:
    scope, has_related = _with_related(db, session_ids)
    put_rows(db, "scope", {"session_id": "VARCHAR"}, [{"session_id": name} for name in scope])
    db.execute(shipped_sql("derive/gather"))
    return scope, has_related


def _with_related(db: Connection, scope: set[str]) -> tuple[set[str], bool]:
    related = defaultdict(set)
    for one, other in db.execute("SELECT one, other FROM internal.related_sessions").fetchall():
        related[one].add(other)
        related[other].add(one)
    has_related, pending = not scope.isdisjoint(related), list(scope)
    while pending:
        more = related[pending.pop()] - scope
        scope |= more
        pending += more
    return scope, has_related


def _match(db: Connection) -> None:
    rows = db.execute(shipped_sql("derive/observations")).fetchall()
    joined = [
        {"ref": ref, "call": call}
        for _, session in groupby(rows, key=lambda row: row[0])
        for ref, call in match_observations([Seen(*row[1:]) for row in session]).items()
    ]
    put_rows(db, "joined", {"ref": "VARCHAR", "call": "VARCHAR"}, joined)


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
