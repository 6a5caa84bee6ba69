"""How many failures had advice from earlier sessions before they happened.

    python -m bench.advice FOLDER… [--lines]

It imports the histories into a scratch store, and asks for the advice as it stood at the start of
each session. A failure counts if a line with a cure named its cause then.
"""

import argparse
from collections import Counter
from pathlib import Path

import duckdb

from bench.timing import scratch_home
from harnez.advice.causes import LARGE_FILE, NO_CURE, NO_FILE, Fault, cause_of
from harnez.advice.lines import Advice, advice_for, advice_id
from harnez.core.text import printable
from harnez.reports.filters import Filters
from harnez.store.sql import Connection

_SESSIONS = """
    SELECT project_id, min(started_at), list({
        'signature': signature,
        'fault': (signature_text, failure_class, tool, program, task, command, target)
    }) FILTER (signature IS NOT NULL) AS failed
    FROM calls GROUP BY project_id, session_id HAVING failed IS NOT NULL ORDER BY 2
"""


def is_about(line: Advice, signature: str, fault: Fault) -> bool:
    if line.kind in ("fix", NO_CURE):
        return line.kind == "fix" and signature in line.signatures
    cause = cause_of(fault)
    is_named = line.kind not in (NO_FILE, LARGE_FILE) or f"`{fault.target}`" in line.advice
    return cause is not None and advice_id(line.project_id, cause) == line.id and is_named


def replay(db: Connection) -> tuple[int, Counter[str]]:
    """Return the number of failures, and how many came after each line."""
    total, advised = 0, Counter[str]()
    for project_id, began, failures in db.execute(_SESSIONS).fetchall():
        lines = advice_for(db, Filters(project_id=project_id, until=began))
        total += len(failures)
        advised.update({line.advice: 0 for line in lines})
        for failure in failures:
            signature, fault = failure["signature"], Fault(*failure["fault"])
            advised.update([it.advice for it in lines if is_about(it, signature, fault)][:1])
    return total, advised


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--lines", action="store_true", help="list every line that was advised")
    options = parser.parse_args()
    failures = covered = 0
    for folder in options.folders:
        with scratch_home() as scratch:
            scratch.run("import", folder.resolve(), timeout=3600, check=True)
            with duckdb.connect(scratch.store / "harnez.duckdb", read_only=True) as db:
                total, advised = replay(db)
        failures, covered = failures + total, covered + advised.total()
        print(f"{folder.name}: {advised.total()} of {total} failures, {len(advised)} lines")
        for line, count in advised.most_common() if options.lines else ():
            print(f"  {count:4} {printable(line)}")
    print(f"Advised beforehand: {covered} of {failures} ({covered / max(failures, 1):.1%})")


if __name__ == "__main__":
    main()
