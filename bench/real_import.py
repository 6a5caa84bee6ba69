"""`harnez import` of real histories: its CPU time beside agentsview's, on the same files."""

import argparse
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from statistics import median

from bench.timing import PEERS, measure, scratch_home
from harnez.ingest.discovery import find
from tests.scratch import BIN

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", help="of transcripts")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if not AGENTSVIEW.exists():
        sys.exit(f"{AGENTSVIEW} is missing. `make peers` installs it.")
    with scratch_home() as scratch:
        size = put_in_usual_places(options.folders, scratch.home)
        theirs, runs = scratch.home / ".agentsview", {"agentsview sync": [], "harnez import": []}
        for _ in range(options.runs):
            for folder in (theirs, scratch.store):
                shutil.rmtree(folder, ignore_errors=True)
            runs["agentsview sync"].append(measure(scratch, "env", *_OFFLINE, AGENTSVIEW, "sync"))
            runs["harnez import"].append(measure(scratch, BIN / "harnez", "import"))
        with closing(sqlite3.connect(theirs / "sessions.db")) as db:
            calls = {"agentsview sync": db.execute("SELECT count(*) FROM tool_calls").fetchone()[0]}
        calls["harnez import"] = len(scratch.calls())
    print(f"{size / 1e6:,.0f} MB of transcripts, median of {options.runs}")
    baseline = median(run.cpu for run in runs["agentsview sync"])
    for name, taken in runs.items():
        seconds, cpu, megabytes = map(median, zip(*taken, strict=True))
        print(
            f"  {name:16}{calls[name]:7,} calls {cpu:6.1f} s CPU {cpu / baseline:5.2f}x "
            f"{seconds:6.1f} s {megabytes:5.0f} MB"
        )


if __name__ == "__main__":
    main()
