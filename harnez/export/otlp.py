"""Send each call and rating to an OpenTelemetry receiver, until it has been accepted."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec

from harnez.config.schema import Export
from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import write_atomically
from harnez.core.hashing import short_hash
from harnez.core.text import counted
from harnez.export.columns import CALLS, RATINGS, Table, define_column_macros
from harnez.export.conventions import is_one_process
from harnez.export.lock import folder_lock
from harnez.export.targets import Target, find_targets, without_secrets
from harnez.ingest.access import reading
from harnez.store.sql import Connection, Row, put_rows, scalar, select

if TYPE_CHECKING:
    from harnez.export.sdk import Sender


_FINGERPRINT = "count(*) || ':' || coalesce(sum(hash(id)), 0)"
# OTLP counts nanoseconds from 1970 in 64 bits.
_EARLIEST, _LATEST = datetime(1970, 1, 1), datetime(2500, 1, 1)
_MAX_PAGE_ROWS = 4096
_MAX_REQUEST_ROWS = 512
# In UTF-8 at most 2 MB, where a gRPC receiver takes 4 MB unless told otherwise.
_MAX_REQUEST_CHARS = 500_000
_UNFINISHED_CALL_TIMEOUT = timedelta(days=1)
"""The age at which a call whose end was never seen is sent as it is."""

_VERSION = 1


class SentLog:
    """What one receiver has accepted: the ids, in a file for each day.

    Ids outlast a restored or rebuilt database, which a position in it would not.
    """

    def __init__(self, target: Target) -> None:
        self.folder = paths.in_store(store_files.OTLP, f"{target.signal}-{short_hash(target.url)}")
        self._state = os.path.join(self.folder, store_files.OTLP_STATE.name)
        self._finished = self._load()

    def _load(self) -> dict[str, str]:
        try:
            with open(self._state, "rb") as file:
                state = msgspec.json.decode(file.read())
            if state.get("version", 1) != _VERSION:
                problem = "a newer harnez wrote this file. Upgrade harnez; nothing has been sent."
                raise HarnezError(Instruction(self._state, "version", problem))
            return dict(state["finished"])
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            return {}  # It only saves time: the ids say what has been sent.

    def is_finished(self, day: date, fingerprint: str) -> bool:
        return self._finished.get(str(day)) == fingerprint

    def finish(self, day: date, fingerprint: str) -> None:
        self._finished[str(day)] = fingerprint
        state = {"version": _VERSION, "finished": self._finished}
        write_atomically(self._state, msgspec.json.encode(state), sync=False)

    def ids_around(self, day: date) -> set[str]:
        """Return the ids of a day and its neighbours, as a start can be corrected past midnight."""
        ids: set[str] = set()
        for offset in (-1, 0, 1):
            try:
                with open(self._path(day + timedelta(offset)), errors="replace") as file:
                    ids.update(file.read().split())
            except FileNotFoundError:
                continue
        return ids

    def add(self, day: date, ids: Iterable[str]) -> None:
        with open(self._path(day), "a") as file:
            # The line end comes first, so that a torn write spoils only its own id.
            file.write("".join(f"\n{one}" for one in ids))

    def _path(self, day: date) -> str:
        return os.path.join(self.folder, f"{day}.ids")


@contextmanager
def locked_sent_log(target: Target) -> Iterator[SentLog]:
    """Let one process at a time send to `target`."""
    with folder_lock(SentLog(target).folder):
        yield SentLog(target)  # Read again, now that nobody else can write.


@dataclass
class Sent:
    call_count: int = 0
    rating_count: int = 0
    rejections: list[Instruction] = field(default_factory=list)
    """What the receiver left out of requests that it took. The counts do not include it."""


def export_otlp(
    endpoint: str | None,
    settings: Export | None = None,
    *,
    include_text: bool = False,
    since: datetime | None = None,
    delay: timedelta | None = None,
) -> Sent:
    """Send what the receiver lacks. With `delay`, hold back what ended more recently than that."""
    targets, sent = find_targets(endpoint, settings or Export()), Sent()
    now = datetime.now(UTC).replace(tzinfo=None)
    start, end = max(since or _EARLIEST, _EARLIEST), now - delay if delay else _LATEST
    traces = targets.get("traces")
    if traces:
        due = (
            f"started_at >= '{start}' AND "
            f"if(outcome = 'unknown', started_at < '{now - _UNFINISHED_CALL_TIMEOUT}', "
            f"started_at + to_milliseconds(coalesce(duration_ms, 0)) <= '{end}')"
        )
        columns = f"{CALLS.columns(include_text)}, internal.is_failure(outcome) AS is_failure"
        rows = _Rows(CALLS, due, columns, "aliases", _add_span_facts)
        sent.call_count = _send(traces, rows, sent.rejections)
    if "logs" in targets and targets["logs"].settings.otlp_ratings:
        due = f"rated_at BETWEEN '{start}' AND '{end}'"
        rows = _Rows(RATINGS, due, RATINGS.columns(include_text), "NULL", _span_finder(traces))
        sent.rating_count = _send(targets["logs"], rows, sent.rejections)
    return sent


@dataclass
class _Rows:
    table: Table
    due: str
    columns: str
    aliases: str
    extend_rows: Callable[[Connection, list[Row]], None]

    def fingerprints(self) -> list[tuple[date, str]]:
        with reading() as db:
            return db.execute(
                f"SELECT {self.table.time}::DATE, {_FINGERPRINT} "
                f"FROM internal.{self.table.name} WHERE {self.due} GROUP BY 1 ORDER BY 1"
            ).fetchall()

    def unsent(self, day: date, sent: set[str]) -> tuple[list[str], str]:
        """Return ids, and the day's fingerprint at that same moment."""
        rows = (
            f"FROM internal.{self.table.name} WHERE {self.due} AND {self.table.on_days(day, day)}"
        )
        with reading() as db:
            query = f"SELECT id, {self.aliases} {rows} ORDER BY {self.table.time}, id"
            found = db.execute(query).fetchall()
            fingerprint = scalar(db, f"SELECT {_FINGERPRINT} {rows}")
        ids = [one for one, aliases in found if sent.isdisjoint([one, *(aliases or ())])]
        return ids, fingerprint

    def pages(self, day: date, ids: list[str]) -> Iterator[list[Row]]:
        """Yield the rows of `ids`. The database is closed while a page is being sent."""
        query = (
            f"SELECT {self.columns} FROM internal.{self.table.name} "
            f"WHERE {self.table.on_days(day, day)} AND id IN (FROM wanted) "
            f"ORDER BY {self.table.time}, id"
        )
        for first in range(0, len(ids), _MAX_PAGE_ROWS):
            wanted = [{"id": one} for one in ids[first : first + _MAX_PAGE_ROWS]]
            with reading() as db:
                define_column_macros(db)
                put_rows(db, "wanted", {"id": "VARCHAR"}, wanted)
                page = select(db, query)
                self.extend_rows(db, page)
            yield page


def _send(target: Target, rows: _Rows, rejections: list[Instruction]) -> int:
    """Return how many rows were accepted, and add the others to `rejections`."""
    count, rejected_count, reason = 0, 0, ""
    with closing(_sender(target)) as sender, locked_sent_log(target) as sent_log:
        for day in [day for day, now in rows.fingerprints() if not sent_log.is_finished(day, now)]:
            ids, fingerprint = rows.unsent(day, sent_log.ids_around(day))
            for page in rows.pages(day, ids):
                for request in _requests(page):
                    rejected, said = sender.send(request)
                    # The answer does not say which they were, and OTLP forbids another try.
                    sent_log.add(day, (row["id"] for row in request))
                    count += len(request) - rejected
                    if rejected:
                        rejected_count, reason = rejected_count + rejected, said or reason
            sent_log.finish(day, fingerprint)
    if rejected_count:
        what = counted(rejected_count, rows.table.name.removesuffix("s"))
        problem = (
            f"the receiver rejected {what} ({reason or 'it gave no reason'}). Fix that there, "
            f"then delete {sent_log.folder} to send everything again."
        )
        rejections.append(Instruction(without_secrets(target.url), "endpoint", problem))
    return count


def _requests(rows: Sequence[Row]) -> Iterator[list[Row]]:
    request: list[Row] = []
    size = 0
    for row in rows:
        request.append(row)
        size += sum(len(value) for value in row.values() if isinstance(value, str))
        if len(request) == _MAX_REQUEST_ROWS or size >= _MAX_REQUEST_CHARS:
            yield request
            request, size = [], 0
    if request:
        yield request


def _add_span_facts(db: Connection, calls: list[Row]) -> None:
    """Add what a span needs beside the exported columns. The command itself stays here."""
    query = "SELECT id, command FROM internal.calls SEMI JOIN wanted USING (id)"
    commands = dict(db.execute(query).fetchall())
    for call in calls:
        call["executable"] = call["program"] if is_one_process(commands[call["id"]]) else None


def _span_finder(traces: Target | None) -> Callable[[Connection, list[Row]], None]:
    """Return a function that sets each rating's `sent_as`: the id that its call was sent under.

    That is an alias if the call was sent and then merged into another.
    """
    sent_around = lru_cache(8)(lambda day: SentLog(traces).ids_around(day) if traces else set())

    def add_spans(db: Connection, ratings: list[Row]) -> None:
        merged = db.execute(
            "SELECT id, started_at::DATE, aliases FROM internal.calls WHERE aliases IS NOT NULL "
            "AND id IN (SELECT call_id FROM internal.ratings SEMI JOIN wanted USING (id))"
        ).fetchall()
        sent_as = {
            one: next((known for known in (one, *aliases) if known in sent_around(day)), one)
            for one, day, aliases in merged
        }
        for rating in ratings:
            rating["sent_as"] = sent_as.get(rating["call_id"], rating["call_id"])

    return add_spans


def _sender(target: Target) -> "Sender":
    try:
        from harnez.export.sdk import Sender

        return Sender(target)
    except ImportError:
        problem = (
            "the OpenTelemetry SDK is missing or too old. In a clone of harnez, run "
            "`uv tool install '.[otel]'`."
        )
        raise HarnezError(Instruction("harnez export otlp", "otel", problem)) from None
