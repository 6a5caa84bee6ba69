"""How many failures came after a line of advice about them.

    python -m bench.advice FOLDER… [--lines]

It imports each history into a scratch store, and asks for the advice as it stood at the start of
each session. A failure counts if it has the error of one of those lines.
"""

import argparse
import contextlib
import os
from collections import Counter, defaultdict
from pathlib import Path
from unittest.mock import patch

import duckdb

from bench.timing import scratch_home
from harnez.advice.faults import faults_of, recent_failures
from harnez.advice.lines import advice_for
from harnez.core.text import printable
from harnez.reports.filters import Filters
from harnez.store.sql import Connection

_SESSIONS = """
    SELECT project_id, min(started_at), list(id) FILTER (signature IS NOT NULL) AS failed
    FROM calls GROUP BY project_id, session_id HAVING failed IS NOT NULL ORDER BY 2
"""
_ALL_TIME_DAYS = 36_500


def replay(db: Connection) -> tuple[int, Counter[str], dict[str, list[str]]]:
    """Return the number of failures, how many came after each line, and each line's wordings."""
    faults = faults_of(recent_failures(db, Filters(), _ALL_TIME_DAYS))
    error_of = {failure.id: fault.key for fault in faults for failure in fault.failures}
    total, advised, wordings = 0, Counter[str](), defaultdict(list)
    for project_id, began, failures in db.execute(_SESSIONS).fetchall():
        lines = advice_for(db, Filters(project_id=project_id, until=began))
        lines = [line for line in lines if line.failure_count]
        total += len(failures)
        line_of = {error_of[call]: line.id for line in lines for call in line.call_ids}
        advised.update(
            line_of[error] for each in failures if (error := error_of.get(each)) in line_of
        )
        for line in lines:
            if line.advice not in wordings[line.id]:
                wordings[line.id].append(line.advice)
    return total, advised, wordings


def report(name: str, db: Connection, with_lines: bool) -> tuple[int, int]:
    """Print one history's figures, and return its advised and all its failures."""
    total, advised, wordings = replay(db)
    print(f"{name}: {advised.total()} of {total} failures, {len(wordings)} lines")
    for line_id in sorted(wordings, key=lambda line_id: -advised[line_id]) if with_lines else ():
        print(f"  {advised[line_id]:4}", "\n       ".join(map(printable, wordings[line_id][-3:])))
    return advised.total(), total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--lines", action="store_true", help="list every line that was given")
    options = parser.parse_args()
    failures = covered = 0
    for folder in options.folders:
        with scratch_home() as scratch:
            scratch.run("import", folder.resolve(), timeout=3600, check=True)
            with (
                patch.dict(os.environ, scratch.env, clear=True),
                contextlib.chdir(scratch.project),
                duckdb.connect(scratch.store / "harnez.duckdb", read_only=True) as db,
            ):
                advised, total = report(folder.name, db, options.lines)
        failures, covered = failures + total, covered + advised
    print(f"Advised beforehand: {covered} of {failures} ({covered / max(failures, 1):.1%})")


if __name__ == "__main__":
    main()
