"""The rows of `harnez advise`."""

from dataclasses import asdict

from harnez.journal.context import ProjectContext
from harnez.lessons.coverage import checkout_of, covering_rules
from harnez.runner.limits import exceeds_configured
from harnez.store.advice import Advice, advice_for
from harnez.store.filters import Filters
from harnez.store.needed_limits import set_usual_limit
from harnez.store.queries import former_signatures
from harnez.store.sql import Connection, Row

COLUMNS = (
    *("id", "project", "advice", "failure_count", "session_count", "lost_tokens", "signatures"),
    *("rule", "kind", "task", "timeout_s", "project_id", "last_seen_at"),
)
LIMITS = "exec.limits"
"""Stands for the rule where the config gives a task the time that it needs."""


def advice_rows(db: Connection, filters: Filters) -> list[Row]:
    """`rule` is known for the projects that have a checkout on this machine."""
    here = ProjectContext()
    set_usual_limit(db, here.settings["exec.timeout"])
    lines = advice_for(db, filters)
    former = former_signatures(db) if lines else []
    projects = {line.project_id: line.project for line in lines}
    contexts = {key: checkout_of(db, key, name, here) for key, name in projects.items()}
    rows = [{**asdict(it), "rule": _cover(it, contexts[it.project_id], former)} for it in lines]
    return [{name: row[name] for name in COLUMNS} for row in rows]


def is_of(context: ProjectContext, project_id: str, project: str) -> bool:
    return context.project_key in (project_id, project.lower())


def _cover(
    line: Advice, context: ProjectContext | None, former: list[tuple[str, str]]
) -> str | None:
    if context is None:
        return None
    if line.timeout_s and not exceeds_configured(line.timeout_s, line.task or "", context.settings):
        return LIMITS
    rules = covering_rules(context.project.root, line.signatures, former)
    return rules[line.signatures[0]].name if line.signatures[0] in rules else None
