"""Tell which lines of advice a project has covered, and turn others into rules and limits."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from harnez.advice.lines import PROJECT, Advice, advice_for
from harnez.advice.waste import LARGE_OUTPUT, POLLING
from harnez.calls.context import ProjectContext
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.grouping import grouped
from harnez.core.text import counted, quoted
from harnez.failures.causes import PROGRAM
from harnez.lessons.coverage import FormerIds, active_rules, covering_rules
from harnez.lessons.learn import learn
from harnez.reports.filters import Filters
from harnez.reports.queries import checkout_of, former_signatures
from harnez.runner.limits import exceeds_configured, would_lower
from harnez.store.sql import Connection, Row, select
from harnez.textfiles.toml_file import write_limits

COLUMNS = (
    *("id", "project", "advice", "failure_count", "session_count", "lost_tokens", "signatures"),
    *("rule", "kind", "task", "timeout_s", "project_id", "last_seen_at", "quotes_output"),
    *("scope", "preceded_count", "command", "failure_class", "call_count"),
)
LIMITS = "exec.limits"
"""Stands for the rule where the config gives a task the time that it needs."""
_TOP = 3
_INSTALLED_PATH = re.compile(r"""(?:^|[ =:"'])(?:/(?!tmp\b)|~|\$HOME)""")
_COUNTED = {LARGE_OUTPUT: "large output", POLLING: "poll"}
_CALLS = """
    SELECT
        id, started_at, session_id, project, tool, command, target, signature,
        coalesce(signature_text, error) AS signature_text, tokens, output_chars, carried_tokens
    FROM internal.calls WHERE id IN (SELECT unnest(?::VARCHAR[])) ORDER BY started_at DESC, id
"""


def advice_rows(db: Connection, filters: Filters, ids: Sequence[str] = ()) -> list[Row]:
    """Return the rows of `harnez advise`. `rule` is known for the projects with a checkout here.

    With `ids`, return only those rows, each with `calls`: the calls that its figures count.
    """
    lines = advice_for(db, filters)
    covers = dict(_covers(db, lines))
    rows = [
        {name: covers.get(line.id) if name == "rule" else getattr(line, name) for name in COLUMNS}
        for line in lines
    ]
    calls = {line.id: line.call_ids for line in lines}
    named = rows_with_ids(rows, ids)
    return [{**row, "calls": select(db, _CALLS, [calls[row["id"]]])} for row in named] or rows


def rows_with_ids(rows: list[Row], ids: Sequence[str]) -> list[Row]:
    by_id = {row["id"]: row for row in rows}
    for wanted in ids:
        if wanted.strip().lower() not in by_id:
            problem = f"there is no advice {quoted(wanted)}. Take an id from `harnez advise`."
            raise HarnezError(Instruction("harnez advise", "ID", problem))
    return [by_id[wanted.strip().lower()] for wanted in dict.fromkeys(ids)]


def _covers(db: Connection, lines: list[Advice]) -> Iterator[tuple[str, str | None]]:
    """Yield the ids of lines, each with the name of the rule that covers it, or `LIMITS`."""
    here = ProjectContext()
    for project_id, own in grouped(lines, lambda line: line.project_id).items():
        context = checkout_of(db, project_id, own[-1].project or "", here) if project_id else None
        if not context:
            continue
        rules = active_rules(context.project.root)
        signatures = [line.signatures[0] for line in own if line.signatures]
        covering = covering_rules(rules, signatures, former_signatures(db)) if rules else {}
        for line in own:
            seconds = line.timeout_s
            if seconds and not exceeds_configured(seconds, line.task or "", context.settings):
                yield line.id, LIMITS
            elif line.phrase:
                yield line.id, next((r.name for r in rules if line.phrase in r.sentence), None)
            elif rule := covering.get(line.signatures[0]):
                yield line.id, rule.name


def top_advice(rows: Sequence[Row]) -> list[Row]:
    """Return the costliest lines that nothing covers yet, whichever project they are for.

    The tokens of waste are an estimate that nobody saves whole, so failures keep two of the places.
    """
    left = [row for row in rows if not row["rule"]]
    left.sort(key=lambda row: (-(row["lost_tokens"] or 0), -row["failure_count"]))
    kept = [row for row in left if row["failure_count"]][: _TOP - 1]
    kept += [row for row in left if row not in kept][: _TOP - len(kept)]
    return [row for row in left if row in kept]


def evidence(row: Mapping[str, Any]) -> str:
    """Say what a line rests on, as in "3 failures in 2 sessions"."""
    what = counted(row["call_count"], _COUNTED.get(row["kind"], "failure"))
    return f"{what} in {counted(row['session_count'], 'session')}"


def reason_to_review(row: Row) -> str | None:
    """Return why a project's line is applied only by its id, or None."""
    if row["quotes_output"]:
        return "it quotes output"
    if row["kind"] == PROGRAM or _INSTALLED_PATH.search(row["command"] or ""):
        return "it may hold only on this machine"
    return None


def is_for(context: ProjectContext, row: Row) -> bool:
    """Tell whether a line is for the project of `context`."""
    return row["scope"] == PROJECT and context.is_in_project(row["project_id"], row["project"])


def require_own(row: Row, context: ProjectContext) -> None:
    """Refuse a line that is the machine's, or another project's."""
    if row["scope"] != PROJECT:
        problem = (
            f"{row['id']} is about this machine, so it does not belong in a repository. Every "
            "session here is told of it already."
        )
    elif not is_for(context, row):
        problem = f"{row['id']} is for {quoted(row['project'])}. Run this in a checkout of that."
    else:
        return
    raise HarnezError(Instruction("harnez advise", "ID", f"{problem} Nothing has changed."))


def apply(row: Row, context: ProjectContext, former: FormerIds) -> Row:
    """Make a line a rule or a limit, and return it with its `rule` and the files `written`."""
    root = context.project.root
    if row["rule"]:
        return {**row, "written": []}
    if row["timeout_s"]:
        if conflict := would_lower(row["timeout_s"], row["task"], context.settings):
            warn(conflict)
            return {**row, "written": []}
        path = write_limits(root, {row["task"]: row["timeout_s"]})
        return {**row, "rule": LIMITS, "written": [os.path.relpath(path, root)]}
    rule, written = learn(root, row["signatures"], row["advice"], [evidence(row)], former=former)
    return {**row, "rule": rule.name if rule.active else None, "written": written}
