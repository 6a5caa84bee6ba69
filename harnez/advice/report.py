"""The rows of `harnez advise`."""

from dataclasses import asdict
from itertools import groupby

from harnez.journal.context import ProjectContext
from harnez.lessons.coverage import checkout_of, covering_rules
from harnez.runner.limits import exceeds_configured
from harnez.store.advice import Advice, advice_for
from harnez.store.filters import Filters
from harnez.store.needed_limits import set_usual_limit
from harnez.store.queries import former_signatures
from harnez.store.sql import Connection, Row
from harnez.textfiles.rule_file import Rule

COLUMNS = (
    *("id", "project", "advice", "failure_count", "session_count", "lost_tokens", "signatures"),
    *("rule", "kind", "task", "timeout_s", "project_id", "last_seen_at", "quotes_output"),
)
LIMITS = "exec.limits"
"""Stands for the rule where the config gives a task the time that it needs."""
_TOP = 3


def advice_rows(db: Connection, filters: Filters) -> list[Row]:
    """`rule` is known for the projects that have a checkout on this machine."""
    here = ProjectContext()
    set_usual_limit(db, here.settings["exec.timeout"])
    lines = advice_for(db, filters)
    former = former_signatures(db) if lines else []
    rows = []
    for project_id, group in groupby(lines, key=lambda line: line.project_id):
        own = list(group)
        context = checkout_of(db, project_id, own[-1].project, here)
        signatures = [line.signatures[0] for line in own]
        rules = covering_rules(context.project.root, signatures, former) if context else {}
        rows += [{**asdict(line), "rule": _cover(line, context, rules)} for line in own]
    return [{name: row[name] for name in COLUMNS} for row in rows]


def top_advice(db: Connection, filters: Filters) -> list[Row]:
    """Return the costliest lines that nothing covers yet, whichever project they are for."""
    rows = [row for row in advice_rows(db, filters) if not row["rule"]]
    rows.sort(key=lambda row: (-(row["lost_tokens"] or 0), -row["failure_count"]))
    return rows[:_TOP]


def _cover(line: Advice, context: ProjectContext | None, rules: dict[str, Rule]) -> str | None:
    if context is None:
        return None
    if line.timeout_s and not exceeds_configured(line.timeout_s, line.task or "", context.settings):
        return LIMITS
    return rules[line.signatures[0]].name if line.signatures[0] in rules else None
