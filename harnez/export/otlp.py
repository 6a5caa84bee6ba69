"""Send each call and rating to an OpenTelemetry receiver, until it has been accepted."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from harnez.calls.context import CUT
from harnez.config.schema import Export
from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import write_atomically
from harnez.core.hashing import short_hash
from harnez.core.text import counted
from harnez.export import batches, folder_lock
from harnez.export.columns import CALLS, RATINGS, Table, define_column_macros
from harnez.export.targets import NO_SETTINGS, Target, find_targets, without_secrets
from harnez.ingest.access import reading
from harnez.shell.parse import parse
from harnez.shell.words import peel, shell_text
from harnez.store.sql import Connection, Row, put_rows, select

if TYPE_CHECKING:
    from harnez.export.sdk import Sender


# OTLP counts nanoseconds from 1970 in 64 bits.
_EARLIEST, _LATEST = datetime(1970, 1, 1), datetime(2500, 1, 1)
_MAX_PAGE_ROWS = 4096
_MAX_REQUEST_ROWS = 512
# In UTF-8 at most 2 MB, where a gRPC receiver takes 4 MB unless told otherwise.
_MAX_REQUEST_CHARS = 500_000
_UNFINISHED_CALL_TIMEOUT = timedelta(days=1)
"""The age at which a call whose end was never seen is sent as it is."""

_SHELL_BUILTINS = {"cd", "export", "source", ".", "set", "unset", "eval", "exit", "wait", "read"}

_VERSION = 1

_ReadPage = Callable[[Connection, str], list[Row]]
"""Returns the rows to send, given the SQL from FROM on that selects them."""


@dataclass
class Sent:
    call_count: int = 0
    rating_count: int = 0
    rejections: list[Instruction] = field(default_factory=list)
    """What the receiver left out of requests that it took. The counts do not include it."""


def export_otlp(
    endpoint: str | None,
    settings: Export = NO_SETTINGS,
    *,
    include_text: bool = False,
    since: datetime | None = None,
    delay: timedelta | None = None,
) -> Sent:
    """Send what the receiver lacks. With `delay`, hold back what ended more recently than that."""
    targets, sent = find_targets(endpoint, settings), Sent()
    # A person hears of a missing SDK at once. The daemon loads it only if it has new rows.
    if delay is None:
        for target in targets.values():
            _sender(target)
    now = datetime.now(UTC).replace(tzinfo=None)
    start, end = max(since or _EARLIEST, _EARLIEST), now - delay if delay else _LATEST
    traces, logs = targets.get("traces"), targets.get("logs")
    if traces:
        due = (
            f"started_at >= '{start}' AND "
            f"if(outcome = 'unknown', started_at < '{now - _UNFINISHED_CALL_TIMEOUT}', "
            f"started_at + to_milliseconds(coalesce(duration_ms, 0)) <= '{end}')"
        )
        read = partial(_read_calls, include_text)
        sent.call_count = _send(traces, CALLS, due, read, sent.rejections)
    if logs and logs.settings.otlp_ratings:
        due = f"rated_at BETWEEN '{start}' AND '{end}'"
        read = partial(_read_ratings, include_text, traces)
        sent.rating_count = _send(logs, RATINGS, due, read, sent.rejections)
    return sent


def _send(
    target: Target, table: Table, due: str, read_page: _ReadPage, rejections: list[Instruction]
) -> int:
    """Return how many rows were accepted, and add the others to `rejections`."""
    count, rejected_count, reason = 0, 0, ""
    with folder_lock(sent_folder(target)):
        finished = _finished_days(target)
        changed, unsent = _find_unsent(target, table, due, finished)
        if not changed:
            return 0
        with closing(_sender(target)) as sender:
            for request in _requests(table, unsent, read_page):
                rejected, said = sender.send(request)
                # The answer does not say which they were, and OTLP forbids another try.
                for day, rows in groupby(request, lambda row: row[table.time].date()):
                    note_sent(target, day, (row["id"] for row in rows))
                count += len(request) - rejected
                if rejected:
                    rejected_count, reason = rejected_count + rejected, said or reason
        state = {"version": _VERSION, "finished": finished | changed}
        write_atomically(_state_path(target), json.dumps(state), sync=False)
    if rejected_count:
        what = counted(rejected_count, table.name.removesuffix("s"))
        problem = (
            f"the receiver rejected {what} ({reason or 'it gave no reason'}). Fix that there, "
            f"then delete {sent_folder(target)} to send everything again."
        )
        rejections.append(Instruction(without_secrets(target.url), "endpoint", problem))
    return count


def _find_unsent(
    target: Target, table: Table, due: str, finished: dict[str, str]
) -> tuple[dict[str, str], list[Row]]:
    """Return the fingerprint of each day that has changed, and its rows that are due and unsent."""
    source, day = f"FROM internal.{table.name} WHERE {due}", f"{table.time}::DATE"
    with reading() as db:
        query = f"SELECT {day}, count(*) || ':' || sum(hash(id)) {source} GROUP BY 1"
        days = db.execute(query).fetchall()
        changed = {each: now for each, now in days if finished.get(str(each)) != now}
        if not changed:
            return {}, []
        found = db.execute(
            f"SELECT id, {day}, {'aliases' if table is CALLS else 'NULL'} {source} "
            f"AND {table.on_days(changed)} ORDER BY {table.time}, id"
        ).fetchall()
    sent = _sent_ids(target, changed)
    # A call may have been sent under the id that it had before a merge.
    unsent = [
        {"id": id_, "day": its_day}
        for id_, its_day, aliases in found
        if sent.isdisjoint([id_, *(aliases or ())])
    ]
    return {str(each): fingerprint for each, fingerprint in changed.items()}, unsent


def _requests(table: Table, unsent: list[Row], read_page: _ReadPage) -> Iterator[list[Row]]:
    """Yield the rows of each request. They are read by the page, and sent with the store closed."""
    source, order = f"FROM internal.{table.name}", f"ORDER BY {table.time}, id"
    for first in range(0, len(unsent), _MAX_PAGE_ROWS):
        wanted = unsent[first : first + _MAX_PAGE_ROWS]
        days = table.on_days({row["day"] for row in wanted})
        with reading() as db:
            define_column_macros(db)
            put_rows(db, "wanted", {"id": "VARCHAR"}, wanted)
            page = read_page(db, f"{source} WHERE {days} AND id IN (FROM wanted) {order}")
        yield from batches(page, _MAX_REQUEST_ROWS, _char_count, _MAX_REQUEST_CHARS)


def _char_count(row: Row) -> int:
    return sum(len(value) for value in row.values() if isinstance(value, str))


def _read_calls(include_text: bool, db: Connection, rows: str) -> list[Row]:
    columns = f"{CALLS.columns(include_text)}, internal.is_failure(outcome) AS is_failure"
    calls = select(db, f"SELECT {columns}, command AS stored_command {rows}")
    for call in calls:
        # The stored command does not leave the machine.
        call["executable"] = (
            call["program"] if _is_one_process(call.pop("stored_command")) else None
        )
    return calls


def _is_one_process(command: str | None) -> bool:
    """Tell whether a command runs one program, so that its exit code is that program's."""
    if not command or CUT in command:
        return False
    steps = parse(command).commands
    if len(steps) != 1 or steps[0].inside:
        return False
    name, arguments = peel(steps[0].words)[-1]
    return name not in _SHELL_BUILTINS and not shell_text(name, arguments)


def _read_ratings(
    include_text: bool, traces: Target | None, db: Connection, rows: str
) -> list[Row]:
    """Return ratings, each with `sent_as`: the id under which its call was sent.

    That is an alias if the call was sent and then merged into another.
    """
    ratings = select(db, f"SELECT {RATINGS.columns(include_text)} {rows}")
    merged = db.execute(
        "SELECT id, aliases, started_at::DATE FROM internal.calls "
        f"WHERE id IN (SELECT call_id {rows}) AND aliases IS NOT NULL"
    ).fetchall()
    aliases = {id_: former for id_, former, _ in merged}
    sent = _sent_ids(traces, (day for *_, day in merged)) if traces else set()
    for rating in ratings:
        ids = [rating["call_id"], *aliases.get(rating["call_id"], ())]
        rating["sent_as"] = next((each for each in ids if each in sent), ids[0])
    return ratings


def sent_folder(target: Target) -> str:
    """Return the folder with the ids that a receiver has accepted, in a file for each day.

    Ids outlast a restored or rebuilt database, which a position in it would not.
    """
    return paths.in_store(store_files.OTLP, f"{target.signal}-{short_hash(target.url)}")


def _sent_ids(target: Target, days: Iterable[date]) -> set[str]:
    """Return the ids of some days and their neighbours: a start can be corrected past midnight."""
    wanted = {str(day + timedelta(offset)) for day in days for offset in (-1, 0, 1)}
    files = (file for file in Path(sent_folder(target)).glob("*.ids") if file.stem in wanted)
    return {each for file in files for each in file.read_text(errors="replace").split()}


def note_sent(target: Target, day: date, ids: Iterable[str]) -> None:
    with open(os.path.join(sent_folder(target), f"{day}.ids"), "a") as file:
        # The line end comes first, so that a torn write spoils only its own id.
        file.write("".join(f"\n{each}" for each in ids))


def _state_path(target: Target) -> Path:
    return Path(sent_folder(target), store_files.OTLP_STATE.name)


def _finished_days(target: Target) -> dict[str, str]:
    """Return the fingerprint that each day had when the receiver had all of it."""
    try:
        state = json.loads(_state_path(target).read_bytes())
        if state["version"] != _VERSION:
            problem = "a newer harnez wrote this file. Upgrade harnez; nothing has been sent."
            raise HarnezError(Instruction(str(_state_path(target)), "version", problem))
        return dict(state["finished"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}  # It only saves time: the ids say what has been sent.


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
