"""`harnez import` of real histories: its CPU time beside agentsview's, on the same files."""

import argparse
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from statistics import median

from bench.timing import PEERS, Usage, measure, scratch_home
from bench.transcripts import Writer
from harnez.ingest.history import find
from tests.scratch import BIN

TARGET = 0.5
AGENTSVIEW = PEERS / "agentsview/bin/agentsview"
_OFFLINE = ("AGENTSVIEW_NO_DAEMON=1", "DO_NOT_TRACK=1", "AGENTSVIEW_DISABLE_UPDATE_CHECK=1")
_USUAL_PLACES = {
    "claude-code": ".claude/projects/project/{name}.jsonl",
    "codex": ".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{name}.jsonl",
    "copilot": ".copilot/session-state/{name}/events.jsonl",
}


def put_in_usual_places(folders: list[str], home: Path) -> int:
    """Return the size of the copies. agentsview knows a host by its folder."""
    size = 0
    for source in find(folders).sources:
        if place := _USUAL_PLACES.get(source.host_id or ""):
            copy = home / place.format(name=Path(source.path).stem)
            copy.parent.mkdir(parents=True, exist_ok=True)
            size += Path(shutil.copy(source.path, copy)).stat().st_size
    return size


def compare(folder: str, runs: int) -> None:
    with scratch_home() as scratch:
        size = put_in_usual_places([folder], scratch.home)
        database, theirs, ours = scratch.home / ".agentsview/sessions.db", [], []
        for _ in range(runs):
            for store in (database.parent, scratch.store):
                shutil.rmtree(store, ignore_errors=True)
            theirs.append(measure(scratch, "env", *_OFFLINE, AGENTSVIEW, "sync"))
            ours.append(measure(scratch, BIN / "harnez", "import"))
        with closing(sqlite3.connect(database)) as db:
            their_calls = db.execute("SELECT count(*) FROM tool_calls").fetchone()[0]
        our_calls = len(scratch.calls())
    ratio = median(run.cpu for run in ours) / median(run.cpu for run in theirs)
    print(
        f"{Path(folder).name:20}{size / 1e6:5.0f} MB |{_cells(their_calls, theirs)} |"
        f"{_cells(our_calls, ours)} |{ratio:5.2f}x {'met' if ratio <= TARGET else 'MISSED'}",
        flush=True,
    )


def _cells(calls: int, runs: list[Usage]) -> str:
    _, cpu, megabytes = map(median, zip(*runs, strict=True))
    return f"{calls:7,} calls {cpu:5.1f} s {megabytes:4.0f} MB"


def fixed_cost() -> float:
    """Return the CPU seconds of importing one call into a new store."""
    with scratch_home() as scratch:
        Writer().session(scratch.home, "project", 1)
        return measure(scratch, BIN / "harnez", "import").cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", help="of transcripts; each is measured by itself")
    parser.add_argument("--runs", type=int, default=1)
    options = parser.parse_args()
    if not AGENTSVIEW.exists():
        sys.exit(f"{AGENTSVIEW} is missing. `make peers` installs it.")
    print(f"CPU time and peak memory, median of {options.runs}")
    print(f"{'':29}| {'agentsview sync':28}| {'harnez import':28}| target {TARGET:g}x")
    for folder in options.folders:
        compare(folder, options.runs)
    print(f"An import of one call takes {fixed_cost():.1f} s.")


if __name__ == "__main__":
    main()
