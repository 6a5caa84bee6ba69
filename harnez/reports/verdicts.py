"""Word the verdict on a session or a ticket, and turn it into an exit status for `--check`."""

from collections.abc import Iterable, Mapping
from typing import Any

from harnez.core.errors import HarnezError, Instruction
from harnez.store.sql import Connection, Row, select

_WHY_MASKED = "its exit status was dropped, or its options may have left nothing to run"
CHECK_STATUS = {
    "passed": "The last test or build passed, no check is failing, and no source was edited since.",
    "failed": "A check failed, and has not passed since.",
    "suspected": "A check failed behind exit status 0, and has not passed since.",
    "masked": f"A check's last run proves nothing: {_WHY_MASKED}.",
    "unfinished": "The last test or build has not been seen to end.",
    "stale": "Source was edited after the last test or build.",
    "none": "No test or build has run.",
}
_FAILING = """
    SELECT id, started_at, coalesce(command, task) AS command, signature_text
    FROM {calls} AND failing_jobs IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY failing_jobs ORDER BY started_at DESC, id) = 1
    ORDER BY started_at DESC, id
"""
_UNTESTED = """
    SELECT
        id, started_at,
        -- The task of a command that also runs a check is that check.
        coalesce(target, CASE WHEN check_kind IS NOT NULL THEN command END, task, tool) AS edit
    FROM {calls} AND verdict IS NOT NULL
    QUALIFY bool_and(verdict = 'stale') OVER (ORDER BY started_at DESC)
    ORDER BY started_at, id
"""
# A pull or a merge changes the source too, though it does not set `last_edit_at`.
_ANY_EDIT = "SELECT 1 FROM {calls} AND verdict NOTNULL AND (is_edit OR verdict = 'stale') LIMIT 1"
_MAX_NAMED = 5
_MAX_NAME_CHARS = 100


def evidence(db: Connection, calls: str, name: str) -> Row:
    """Return the checks that have not passed, and the edits that no test or build has seen.

    `calls` is a table with a condition, whose parameter is `name`.
    """
    return {
        "failing_checks": select(db, _FAILING.format(calls=calls), [name]),
        "untested_edits": select(db, _UNTESTED.format(calls=calls), [name]),
        "has_edits": bool(select(db, _ANY_EDIT.format(calls=calls), [name])),
    }


def require_green(report: Mapping[str, Any], command: str) -> None:
    """Raise an error if a check failed or an edit is untested, and name them.

    Work that edits no source needs no check. Other work needs one that is known to have passed.
    """
    status, problems = report["check_status"], []
    if failing := [check["command"] for check in report["failing_checks"]]:
        problems.append(f"{_listed(failing)} failed, and has not been seen to pass since.")
    elif status in ("failed", "suspected"):
        problems.append(
            f"the last test or build failed: {_listed([report['last_check_command']])}."
        )
    elif status in ("masked", "unfinished") and report["has_edits"]:
        why = _WHY_MASKED if status == "masked" else "it was not seen to end"
        problems.append(f"{_listed([report['last_check_command']])} proves nothing, as {why}.")
    if edits := [edit["edit"] for edit in report["untested_edits"]]:
        when = (
            "and no test or build has run" if status == "none" else "after the last test or build"
        )
        problems.append(f"source was edited {when}: {_listed(edits)}.")
    if problems:
        raise HarnezError(*(Instruction(command, "--check", problem) for problem in problems))


def _listed(texts: Iterable[str | None]) -> str:
    names = list(dict.fromkeys(" ".join((text or "?").split())[:_MAX_NAME_CHARS] for text in texts))
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(f"`{name}`" for name in names[:_MAX_NAMED]) + more
