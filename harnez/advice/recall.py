"""Write the fixes, flaky checks and advice of each project and of the machine, for the hooks."""

import os
import re
from collections import defaultdict
from datetime import UTC, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from harnez.advice import recall_file
from harnez.advice.faults import commonest
from harnez.advice.lines import Advice, advice_for
from harnez.advice.passes import MAX_AGE_DAYS
from harnez.advice.waste import may_hold_waste
from harnez.advice.wording import FIX
from harnez.calls.call import Call
from harnez.config.stamps import users_map
from harnez.core import paths, store_files
from harnez.core.files import remove, write_atomically
from harnez.core.grouping import grouped
from harnez.core.known_projects import TAKEN
from harnez.core.log import log_error
from harnez.failures.causes import FORMAT, GLOB, OF_A_CHECK
from harnez.failures.signatures import is_generic, is_vague
from harnez.reports.filters import Filters
from harnez.shell.safe_fixes import Fix
from harnez.store.schema import read_meta, write_meta
from harnez.store.sql import Connection, Row, select, shipped_sql
from harnez.store.versions import STALE_RECALL_KEY, has_outdated_sessions

MAX_FIXES = 500
EVERY_PROJECT = "*"
KNOWN_PROJECTS = "+"
"""Marks as stale the file that `core/known_projects.py` reads."""
# After the failure, only these lines say more than its error does.
_TIPS = (FIX, GLOB, FORMAT)
_IN_PROJECT = "project_id = coalesce($1::VARCHAR, project_id)"
_FIXED = f"""
    SELECT project_id, signature, signature_text, failure_class, command, fix, fix_kind, fix_value
    FROM internal.failures WHERE fix IS NOT NULL AND {_IN_PROJECT}
    ORDER BY started_at DESC, fix
"""
_FLAKY = f"""
    SELECT project_id, signature, signature_text, count(*), max(started_at)::DATE::VARCHAR
    FROM internal.failures WHERE origin = 'flaky' AND {_IN_PROJECT}
    GROUP BY ALL ORDER BY max(started_at) DESC, signature
"""
_FORMER = f"""
    SELECT project_id, signature, list_sort(list_distinct(flatten(list(former_signatures))))
    FROM internal.failures WHERE former_signatures IS NOT NULL AND {_IN_PROJECT}
    GROUP BY project_id, signature
    QUALIFY row_number() OVER (PARTITION BY project_id ORDER BY max(started_at) DESC) <= $2
"""
_NAMES = "SELECT DISTINCT project_id, lower(project) FROM internal.folders"


def projects_affected(db: Connection, calls: list[Call]) -> set[str]:
    """Return the projects whose files some new or changed rows may change."""
    return {
        project_id
        for project_id, own in grouped(calls, lambda call: call.project_id).items()
        if project_id
        and (
            any(map(_adds_to_recall, own))
            or may_hold_waste(db, own)
            or _may_refute(project_id, own)
        )
    }


def _adds_to_recall(call: Call) -> bool:
    is_refused = call.outcome == "denied" and call.error
    return bool(call.cause or call.fix or is_refused) or call.origin == "flaky"


def _may_refute(project_id: str, calls: list[Call]) -> bool:
    """Tell whether a call has passed with a word that a line of advice warns of."""
    files = map(recall_file.read, (project_id, recall_file.MACHINE))
    words = "|".join(re.escape(word) for known in files for word in known.get("watched", ()))
    # A call whose tests failed has got past the set-up too.
    passed = (call for call in calls if not call.signature or call.failure_class in OF_A_CHECK)
    texts = (text for call in passed for text in (call.name, call.target, call.command) if text)
    return bool(words and re.search(rf"(?<![\w-])(?:{words})(?![\w-])", " ".join(texts)))


def mark_recall_stale(db: Connection, projects: set[str]) -> None:
    """Note that some projects' files must be written again.

    The note is committed with the rows, so after a kill the next reader writes the files.
    """
    if projects:
        stale = {*projects, *read_meta(db).get(STALE_RECALL_KEY, "").split()}
        write_meta(db, STALE_RECALL_KEY, " ".join(sorted(stale)))


def refresh_recall(db: Connection) -> None:
    """Write the files that are noted as stale. Call this after the commit."""
    if not (stale := read_meta(db).get(STALE_RECALL_KEY, "").split()):
        return
    projects = [each for each in stale if each != KNOWN_PROJECTS]
    has_files = os.path.isdir(paths.in_store(store_files.RECALL))
    try:
        if len(projects) == 1 and projects[0] != EVERY_PROJECT and has_files:
            _refresh_project(db, projects[0])
        elif projects:
            _write(db, None)
        if KNOWN_PROJECTS in stale or EVERY_PROJECT in stale:
            _write_known_projects(db)
    except OSError as error:  # A tip is not worth a failed query.
        log_error("recall", error)
    write_meta(db, STALE_RECALL_KEY, "")


def _refresh_project(db: Connection, project_id: str) -> None:
    """Write one project's file and the machine's, which spares judging the faults of the others."""
    before = _machines_lines()
    _write(db, project_id)
    if _machines_lines() != before:  # A line may have moved to or from any project.
        _write(db, None)


def _machines_lines() -> set[str]:
    return {line["advice"] for line in recall_file.read(recall_file.MACHINE).get("advice", ())}


def rebuild_recall(db: Connection) -> None:
    """Write every project's file anew, and delete all else in their folder."""
    _write(db, None)
    _write_known_projects(db)
    write_meta(db, STALE_RECALL_KEY, "")


def _write_known_projects(db: Connection) -> None:
    rows = db.execute(shipped_sql("derive/known_projects"), [TAKEN]).fetchall()
    lines = "".join(f"{key} {project_id}\n" for key, project_id in rows)
    write_atomically(paths.in_store(store_files.PROJECTS), lines, mode=0o600, sync=False)


def _write(db: Connection, only: str | None) -> None:
    """Replace the files of the machine and of one project, or for None of all projects."""
    # What earlier rules derived is not passed on. An upgrade's last batch writes every file.
    contents = {} if has_outdated_sessions(db) else _contents(db, only)
    # A hook knows a project that the user's map names only by that name.
    mapped = {name.lower() for name in users_map().values()}
    names = {id_: name for id_, name in db.execute(_NAMES).fetchall() if name in mapped}

    def files_of(project_id: str) -> set[str]:
        return set(map(recall_file.path, (project_id, names.get(project_id, project_id))))

    folder = paths.in_store(store_files.RECALL)
    if only:
        old = files_of(only) | files_of(recall_file.MACHINE)
    else:
        old = set(map(str, Path(folder).glob("*")))
    new = {path: content for id_, content in contents.items() for path in files_of(id_)}
    for path, content in new.items():
        paths.make_private_dir(folder)
        write_atomically(path, msgspec.json.encode(content), mode=0o600, sync=False)
    for path in old - new.keys():
        remove(path)


def _contents(db: Connection, only: str | None) -> dict[str, dict[str, Any]]:
    contents: dict[str, dict[str, Any]] = defaultdict(
        lambda: {
            "version": recall_file.FORMAT,
            "fixes": {},
            "flaky": {},
            "former": {},
            "advice": [],
            "watched": [],
        }
    )
    fixed = select(db, _FIXED, [only])
    for project_id, rows in grouped(fixed, lambda row: row["project_id"]).items():
        contents[project_id]["fixes"] = _best_fixes(rows)
    for project_id, signature, text, *evidence in db.execute(_FLAKY, [only]).fetchall():
        if not is_vague(text) and len(flaky := contents[project_id]["flaky"]) < MAX_FIXES:
            flaky[signature] = evidence
    for project_id, signature, ids in db.execute(_FORMER, [only, MAX_FIXES]).fetchall():
        contents[project_id]["former"][signature] = ids
    for line in advice_for(db, Filters(project_id=only)):
        _add_line(contents[line.project_id or recall_file.MACHINE], line)
    return contents


def _best_fixes(fixed: list[Row]) -> dict[str, Fix]:
    """Return the fix that worked most often, for each of the keys that were fixed last."""
    return {
        key: commonest(Fix(row["fix"], row["fix_kind"], row["fix_value"]) for row in rows)
        for key, rows in islice(grouped(fixed, _fix_key).items(), MAX_FIXES)
    }


def _fix_key(row: Row) -> str:
    is_unsure = is_generic(row["signature_text"], row["failure_class"])
    return recall_file.key(row["signature"], row["command"] if is_unsure else None)


def _add_line(content: dict[str, Any], line: Advice) -> None:
    until = line.last_seen_at.replace(tzinfo=UTC) + timedelta(days=MAX_AGE_DAYS)
    names = ("advice", "signatures", "task", "timeout_s", "recurrence", "phrase")
    kept = {name: getattr(line, name) for name in names}
    content["advice"].append(
        {**kept, "is_tip": line.kind in _TIPS, "until": int(until.timestamp())}
    )
    content["watched"] += line.refuted_by
    # Only a session that left an option out has shown that no value belongs to it.
    cure = line.cure
    if cure and cure.kind != "drop_option" and not is_generic("", line.failure_class or ""):
        content["fixes"] |= dict.fromkeys(line.signatures, cure)
