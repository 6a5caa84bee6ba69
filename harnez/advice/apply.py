"""Turn lines of advice into the project's rules and limits."""

import os
from collections.abc import Iterator, Sequence

from harnez.advice.report import LIMITS
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import counted, quoted
from harnez.journal.context import ProjectContext
from harnez.lessons.coverage import FormerIds
from harnez.lessons.learn import learn
from harnez.store.sql import Row
from harnez.textfiles.task_limits import write_limits


def choose(rows: Sequence[Row], ids: Sequence[str], context: ProjectContext) -> list[Row]:
    """Without `ids`, take this project's lines that are not covered and quote no output."""
    if ids:
        return [_named(rows, wanted, context) for wanted in dict.fromkeys(ids)]
    return [row for row in uncovered(rows, context) if not row["quotes_output"]]


def uncovered(rows: Sequence[Row], context: ProjectContext) -> list[Row]:
    """Return this project's lines that no rule or limit covers."""
    own = (row for row in rows if context.is_in_project(row["project_id"], row["project"]))
    return [row for row in own if not row["rule"]]


def _named(rows: Sequence[Row], wanted: str, context: ProjectContext) -> Row:
    row = next((row for row in rows if row["id"] == wanted.strip().lower()), None)
    if row is None:
        problem = f"there is no advice {quoted(wanted)}. Take an id from `harnez advise`."
    elif not context.is_in_project(row["project_id"], row["project"]):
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
            path = write_limits(root, {row["task"]: row["timeout_s"]})
            written = [os.path.relpath(path, root)]
            yield {**row, "rule": LIMITS, "written": written, "warnings": []}
        else:
            evidence = (
                f"{counted(row['failure_count'], 'failure')} in "
                f"{counted(row['session_count'], 'session')}"
            )
            learned = learn(
                root, row["signatures"], row["advice"], [evidence], former=former, reword=False
            )
            name = learned.rule.name if learned.rule.active else None
            yield {**row, "rule": name, "written": learned.written, "warnings": learned.warnings}
