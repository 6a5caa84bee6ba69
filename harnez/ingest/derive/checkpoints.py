"""Remember what a session's past means for its future, so that only its tail is derived again.

A checkpoint stands at a *cut*: a time that no call, model request, join or rating spans. An event
that reaches back over the cut makes the checkpoint useless, and the session is derived whole.
"""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from harnez.calls.call import Call
from harnez.ingest.derive.matching import Seen
from harnez.ingest.derive.ratings import Candidate, LastTickets
from harnez.ingest.derive.verdicts import Histories, Programs
from harnez.store.sql import Connection
from harnez.store.tables import is_one_of

MAX_TAIL_CALLS = 50
"""With more calls than this since the cut, a later one is looked for."""
MIN_TAIL_CALLS = 20
MARGIN = 30_000_000
"""Observations are joined by time, so new ones must keep this far from the cut."""
# Sources report one call at different times, and a call that still runs will report its end.
_SETTLING_TIME = 90_000_000
_MAX_RUN_TIME = 900_000_000
_MAX_SETTLING_CALLS = 500

Span = tuple[int, int]


class ReachesBack(Exception):
    """The tail has a say in what lies before the cut, in a way that the checkpoint lacks."""


class Checkpoint(Struct, array_like=True, tag=2):
    """Without arguments it stands before a session's first event.

    Raise the tag when what it holds changes. One with another tag is then not read.
    """

    sessions: list[str] = []
    """Those that are derived together."""
    cut: int = 0
    first_batch: int = 0
    """No event after the cut is in an earlier batch."""
    session_names: dict[str, tuple[int, str, str]] = {}
    """For a host's session, the time, id and name of the last event that named it."""
    joins_in_margin: dict[str, str] | None = None
    """None while no observation lacks its host's id."""
    unfinished: dict[str, list[Seen]] = {}
    """By the host's session. They never ended, so a later observation might still join them."""
    last_calls: list[Candidate] = []
    rated: set[str] = set()
    rating_tickets: LastTickets = {}
    call_tickets: LastTickets = {}
    programs: Programs = {}
    """Of the failures before the cut."""
    programs_followed: Programs = {}
    """With the tail's, as they stood when `histories` were made."""
    histories: Histories = {}


def latest_cut(calls: list[Call], *, joins_by_time: bool) -> int:
    """Return the time after which more is likely to be heard of `calls`."""
    last = calls[-1].started_at
    settled = last - _SETTLING_TIME
    if not joins_by_time and len(calls) > _MAX_SETTLING_CALLS:
        settled = max(settled, calls[-_MAX_SETTLING_CALLS].started_at)
    running = (
        call.started_at - MARGIN
        for call in calls[-_MAX_SETTLING_CALLS:]
        if call.outcome == "unknown" and call.started_at > last - _MAX_RUN_TIME
    )
    return min(settled, calls[-MIN_TAIL_CALLS].started_at, next(running, last))


def find_cut(spans: Iterable[Span], latest: int) -> int | None:
    """Return the last time up to `latest` at which a span starts and all earlier ones are over."""
    cut = reached = None
    for start, end in sorted(spans):
        if start > latest:
            break
        if reached is not None and start > reached:
            cut = start
        if reached is None or end > reached:
            reached = end
    return cut


def load_checkpoints(db: Connection, groups: list[list[str]]) -> dict[str, Checkpoint]:
    """Return those that fit a group of sessions, by its first one."""
    wanted = {group[0]: group for group in groups}
    query = f"FROM internal.checkpoints WHERE {is_one_of('session_id', wanted)}"
    found = {}
    for name, state in db.execute(query).fetchall() if wanted else ():
        try:
            checkpoint = msgspec.msgpack.decode(state, type=Checkpoint)
        except msgspec.DecodeError:
            continue
        if checkpoint.sessions == wanted[name]:
            found[name] = checkpoint
    return found


def replace_checkpoints(db: Connection, outdated: list[str], new: dict[str, bytes]) -> None:
    if outdated:
        db.execute(f"DELETE FROM internal.checkpoints WHERE {is_one_of('session_id', outdated)}")
    if new:
        query = "INSERT INTO internal.checkpoints SELECT unnest(?), unnest(?)"
        db.execute(query, [list(new), list(new.values())])
