"""Tell which lines of advice a project has covered, and turn others into rules and limits."""

import os
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from harnez.advice.lines import PROJECT, Advice, advice_for
from harnez.advice.waste import LARGE_OUTPUT, POLLING
from harnez.calls.context import ProjectContext
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import counted, quoted
from harnez.failures.causes import PROGRAM
from harnez.lessons.coverage import FormerIds, active_rules, covering_rules
from harnez.lessons.learn import learn
from harnez.reports.checkouts import checkout_of
from harnez.reports.filters import Filters
from harnez.reports.queries import former_signatures
from harnez.runner.limits import exceeds_configured, would_lower
from harnez.store.sql import Connection, Row, select
from harnez.textfiles.rule_file import Rule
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


def advice_rows(db: Connection, filters: Filters) -> list[Row]:
    """Return the rows of `harnez advise`.

    `rule` is known for the projects that have a checkout on this machine.
    """
    return _rows(db, advice_for(db, filters))


def advice_with_calls(db: Connection, filters: Filters, ids: Sequence[str]) -> list[Row]:
    """Return the rows with these ids. Each has `calls`: those that its figures count."""
    lines = {line.id: line for line in advice_for(db, filters)}
    wanted = [lines[_known_id(each, lines)] for each in dict.fromkeys(ids)]
    return [
        {**row, "calls": select(db, _CALLS, [line.call_ids])}
        for line, row in zip(wanted, _rows(db, wanted), strict=True)
    ]


def _rows(db: Connection, lines: list[Advice]) -> list[Row]:
    here = ProjectContext()
    former = former_signatures(db) if lines else []
    rows = []
    for project_id, group in groupby(lines, key=lambda line: line.project_id):
        own = list(group)
        context = checkout_of(db, project_id, own[-1].project or "", here) if project_id else None
        signatures = [line.signatures[0] for line in own if line.signatures]
        rules = covering_rules(context.project.root, signatures, former) if context else {}
        rows += [{**vars(line), "rule": _cover(line, context, rules)} for line in own]
    return [{name: row[name] for name in COLUMNS} for row in rows]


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


def _cover(line: Advice, context: ProjectContext | None, rules: dict[str, Rule]) -> str | None:
    if context is None:
        return None
    if line.phrase:
        holding = (r for r in active_rules(context.project.root) if line.phrase in r.sentence)
        return next((rule.name for rule in holding), None)
    if line.timeout_s and not exceeds_configured(line.timeout_s, line.task or "", context.settings):
        return LIMITS
    return rules[line.signatures[0]].name if line.signatures[0] in rules else None


def choose(rows: Sequence[Row], ids: Sequence[str], context: ProjectContext) -> list[Row]:
    """Return the rows that `ids` name.

    Without `ids`, take this project's lines that are not covered and need no review.
    """
    if ids:
        return [_named(rows, wanted, context) for wanted in dict.fromkeys(ids)]
    return [row for row in uncovered(rows, context) if not reason_to_review(row)]


def reason_to_review(row: Row) -> str | None:
    """Return why a project's line is applied only by its id, or None."""
    if row["quotes_output"]:
        return "it quotes output"
    if row["kind"] == PROGRAM or _INSTALLED_PATH.search(row["command"] or ""):
        return "it may hold only on this machine"
    return None


def uncovered(rows: Sequence[Row], context: ProjectContext) -> list[Row]:
    """Return this project's lines that no rule or limit covers."""
    return [row for row in rows if is_for(context, row) and not row["rule"]]


def is_for(context: ProjectContext, row: Row) -> bool:
    return row["scope"] == PROJECT and context.is_in_project(row["project_id"], row["project"])


def _known_id(wanted: str, known: Container[str]) -> str:
    if (found := wanted.strip().lower()) in known:
        return found
    problem = f"there is no advice {quoted(wanted)}. Take an id from `harnez advise`."
    raise HarnezError(Instruction("harnez advise", "ID", problem))


def _named(rows: Sequence[Row], wanted: str, context: ProjectContext) -> Row:
    by_id = {row["id"]: row for row in rows}
    row = by_id[_known_id(wanted, by_id)]
    if row["scope"] != PROJECT:
        problem = (
            f"{row['id']} is about this machine, so it does not belong in a repository. Every "
            "session here is told of it already."
        )
    elif not is_for(context, row):
        problem = f"{row['id']} is for {quoted(row['project'])}. Run this in a checkout of that."
    else:
        return row
    raise HarnezError(Instruction("harnez advise", "ID", f"{problem} Nothing has changed."))


def apply(rows: Sequence[Row], context: ProjectContext, former: FormerIds) -> Iterator[Row]:
    """Yield each row once it is applied, with `rule`, the files `written`, and `warnings`."""
    root = context.project.root
    for row in rows:
        if row["rule"]:
            yield {**row, "written": [], "warnings": []}
        elif row["timeout_s"]:
            if conflict := would_lower(row["timeout_s"], row["task"], context.settings):
                yield {**row, "written": [], "warnings": [conflict]}
                continue
            path = write_limits(root, {row["task"]: row["timeout_s"]})
            written = [os.path.relpath(path, root)]
            yield {**row, "rule": LIMITS, "written": written, "warnings": []}
        else:
            learned = learn(
                root, row["signatures"], row["advice"], [evidence(row)], former=former, reword=False
            )
            name = learned.rule.name if learned.rule.active else None
            yield {**row, "rule": name, "written": learned.written, "warnings": learned.warnings}
