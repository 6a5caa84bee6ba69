"""Write the fixes, flaky checks and advice of each project and of the machine, for the hooks."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, timedelta
from itertools import islice
from typing import Any

import msgspec

from harnez.advice import recall_file
from harnez.advice.lines import Advice, advice_for
from harnez.advice.passes import MAX_AGE_DAYS
from harnez.advice.waste import may_be_waste
from harnez.advice.wording import FIX
from harnez.calls.call import Call
from harnez.config.stamps import users_map
from harnez.core import paths, store_files
from harnez.core.files import remove, write_atomically
from harnez.core.known_projects import TAKEN
from harnez.core.log import log_error
from harnez.failures.causes import FORMAT, GLOB, OF_A_CHECK
from harnez.failures.signatures import is_generic, is_vague
from harnez.reports.filters import Filters
from harnez.shell.safe_fixes import Fix
from harnez.store.schema import read_meta, write_meta
from harnez.store.sql import Connection, select, shipped_sql
from harnez.store.versions import STALE_RECALL_KEY, has_outdated_sessions

MAX_FIXES = 500
EVERY_PROJECT = "*"
KNOWN_PROJECTS = "+"
"""Marks as stale the file that `core/known_projects.py` reads."""
# After the failure, only these lines say more than its error does.
_TIPS = (FIX, GLOB, FORMAT)
_IN_PROJECTS = "($1::VARCHAR[] IS NULL OR list_contains($1::VARCHAR[], project_id))"
_FIXED = f"""
    SELECT project_id, signature, signature_text, failure_class, command, fix, fix_kind, fix_value
    FROM internal.failures WHERE fix IS NOT NULL AND project_id IS NOT NULL AND {_IN_PROJECTS}
    ORDER BY started_at DESC, fix
"""
_FLAKY = f"""
    SELECT project_id, signature, signature_text, count(*), max(started_at)::DATE::VARCHAR
    FROM internal.failures WHERE origin = 'flaky' AND project_id IS NOT NULL AND {_IN_PROJECTS}
    GROUP BY ALL ORDER BY max(started_at) DESC, signature
"""
_FORMER = """
    SELECT project_id, signature, list_sort(list_distinct(flatten(list(former_signatures))))
    FROM internal.failures
    WHERE former_signatures IS NOT NULL AND project_id IS NOT NULL
        AND ($1::VARCHAR[] IS NULL OR list_contains($1::VARCHAR[], project_id))
    GROUP BY project_id, signature
    QUALIFY row_number() OVER (PARTITION BY project_id ORDER BY max(started_at) DESC) <= $2
"""
_NAMES = "SELECT DISTINCT project_id, lower(project) FROM internal.folders"


def projects_affected(calls: list[Call]) -> set[str]:
    """Return the projects whose files some new or changed rows may change."""
    affected = {c.project_id for c in calls if _adds_to_recall(c)}
    passed: dict[str, list[str]] = defaultdict(list)
    for call in calls:
        # A call whose tests failed has got past the set-up too.
        is_past_set_up = not call.signature or call.failure_class in OF_A_CHECK
        if call.project_id and call.project_id not in affected and is_past_set_up:
            passed[call.project_id] += filter(None, (call.name, call.target, call.command))
    for project_id, texts in passed.items():
        files = map(recall_file.read, (project_id, recall_file.MACHINE))
        words = "|".join(re.escape(word) for known in files for word in known.get("watched", ()))
        if words and re.search(rf"(?<![\w-])(?:{words})(?![\w-])", " ".join(texts)):
            affected.add(project_id)
    return set(filter(None, affected))


def _adds_to_recall(call: Call) -> bool:
    is_refused = call.outcome == "denied" and call.error
    return (
        bool(call.cause or call.fix or is_refused or may_be_waste(call)) or call.origin == "flaky"
    )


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
    try:
        if EVERY_PROJECT in stale:
            rebuild_recall(db)
        else:
            if projects := [each for each in stale if each != KNOWN_PROJECTS]:
                before = _machines_lines()
                _write(db, projects)
                if _machines_lines() != before:  # A line may have moved to or from any project.
                    rebuild_recall(db)
            if KNOWN_PROJECTS in stale:
                _write_known_projects(db)
    except OSError as error:  # A tip is not worth a failed query.
        log_error("recall", error)
    write_meta(db, STALE_RECALL_KEY, "")


def _machines_lines() -> set[str]:
    return {line["advice"] for line in recall_file.read(recall_file.MACHINE).get("advice", ())}


def rebuild_recall(db: Connection) -> None:
    """Write every project's file anew, and delete all else in their folder."""
    folder, kept = paths.in_store(store_files.RECALL), _write(db, None)
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if (path := os.path.join(folder, name)) not in kept:
            remove(path)
    _write_known_projects(db)
    write_meta(db, STALE_RECALL_KEY, "")


def _write_known_projects(db: Connection) -> None:
    rows = db.execute(shipped_sql("derive/known_projects"), [TAKEN]).fetchall()
    lines = "".join(f"{key} {project_id}\n" for key, project_id in rows)
    write_atomically(paths.in_store(store_files.PROJECTS), lines, mode=0o600, sync=False)


def _write(db: Connection, projects: Sequence[str] | None) -> set[str]:
    # What earlier rules derived is not passed on. An upgrade's last batch writes every file.
    contents = {} if has_outdated_sessions(db) else _contents(db, projects)
    # A hook knows a project that the user's map names only by that name.
    mapped = {name.lower() for name in users_map().values()}
    names = {id_: name for id_, name in db.execute(_NAMES).fetchall() if name in mapped}
    written = set()
    for project_id in {*(projects or ()), *contents, recall_file.MACHINE}:
        for path in map(recall_file.path, {project_id, names.get(project_id, project_id)}):
            if project_id in contents:
                paths.make_private_dir(paths.in_store(store_files.RECALL))
                data = msgspec.json.encode(contents[project_id])
                write_atomically(path, data, mode=0o600, sync=False)
                written.add(path)
            else:
                remove(path)
    return written


def _contents(db: Connection, projects: Sequence[str] | None) -> dict[str, dict[str, Any]]:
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
    for project_id, fixes in _best_fixes(db, projects).items():
        contents[project_id]["fixes"] = dict(islice(fixes.items(), MAX_FIXES))
    for project_id, signature, text, *evidence in db.execute(_FLAKY, [projects]).fetchall():
        if not is_vague(text) and len(flaky := contents[project_id]["flaky"]) < MAX_FIXES:
            flaky[signature] = evidence
    for project_id, signature, ids in db.execute(_FORMER, [projects, MAX_FIXES]).fetchall():
        contents[project_id]["former"][signature] = ids
    only = projects[0] if projects and len(projects) == 1 else None
    for line in advice_for(db, Filters(project_id=only)):
        if projects is None or line.project_id in (None, *projects):
            _add_line(contents[line.project_id or recall_file.MACHINE], line)
    return contents


def _best_fixes(db: Connection, projects: Sequence[str] | None) -> dict[str, dict[str, Fix]]:
    """Return, by project and key, the fix that worked most often. The latest fixed come first."""
    found: dict[str, dict[str, Counter[Fix]]] = defaultdict(lambda: defaultdict(Counter))
    for row in select(db, _FIXED, [projects]):
        is_unsure = is_generic(row["signature_text"], row["failure_class"])
        key = recall_file.key(row["signature"], row["command"] if is_unsure else None)
        found[row["project_id"]][key][Fix(row["fix"], row["fix_kind"], row["fix_value"])] += 1
    return {
        project_id: {key: fixes.most_common(1)[0][0] for key, fixes in by_key.items()}
        for project_id, by_key in found.items()
    }


def _add_line(content: dict[str, Any], line: Advice) -> None:
    until = line.last_seen_at.replace(tzinfo=UTC) + timedelta(days=MAX_AGE_DAYS)
    names = ("advice", "signatures", "task", "timeout_s", "recurrence", "phrase")
    kept = {name: getattr(line, name) for name in names}
    content["advice"].append(
        {**kept, "is_tip": line.kind in _TIPS, "until": int(until.timestamp())}
    )
    content["watched"] += line.refuted_by
    # Only a session that left an option out has shown that no value belongs to it.
    if (
        line.cure
        and line.cure.kind != "drop_option"
        and not is_generic("", line.failure_class or "")
    ):
        content["fixes"] |= dict.fromkeys(line.signatures, line.cure)
