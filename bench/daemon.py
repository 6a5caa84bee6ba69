"""The daemon beside 10,000 transcripts: what it costs when idle, and how soon a call is a row."""

from __future__ import annotations

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import median

import duckdb
import psutil

from bench.timing import measure, scratch_home
from bench.transcripts import Writer
from tests.scratch import BIN, Scratch, eventually


def has_row(scratch: Scratch, command: str) -> bool:
    """Look from outside, as `duckdb -readonly` would, so that only the daemon ingests."""
    path = str(scratch.store / "harnez.duckdb")
    with suppress(duckdb.Error), duckdb.connect(path, read_only=True) as db:
        query = "SELECT 1 FROM calls WHERE command = ? AND outcome <> 'unknown'"
        return bool(db.execute(query, [command]).fetchall())
    return False


def lag(scratch: Scratch, make_call: Callable[[str], object]) -> float:
    command = f"echo {time.time_ns()}"
    database = scratch.store / "harnez.duckdb"
    seen = database.stat().st_mtime_ns
    make_call(command)
    began = time.monotonic()
    eventually(lambda: database.stat().st_mtime_ns != seen, 120)  # A look would be in its way.
    eventually(lambda: has_row(scratch, command), 120)
    return time.monotonic() - began


def cpu_seconds(process: psutil.Process) -> float:
    """With its children, whether they have ended or not."""
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children()))


def watch_count(process: psutil.Process) -> int:
    infos = Path(f"/proc/{process.pid}/fdinfo").glob("*")
    return sum(info.read_text().count("inotify wd:") for info in infos)


def report_idle(daemon: psutil.Process, seconds: float) -> None:
    used = cpu_seconds(daemon)
    time.sleep(seconds)
    print(
        f"idle for {seconds:g} s: {(cpu_seconds(daemon) - used) / seconds:.2%} of a core, "
        f"{daemon.memory_info().rss / 1e6:.0f} MB, {len(daemon.children())} workers, "
        f"{watch_count(daemon)} inotify watches"
    )


def report_lag(scratch: Scratch, daemon: psutil.Process, writer: Writer, newest: Path) -> None:
    def continue_session(command: str, path: Path = newest) -> None:
        with path.open("ab") as file:
            file.write(writer.call(path.stem, str(scratch.project), command))

    ways = {
        "harnez exec": scratch.shell,
        "a transcript goes on": continue_session,
        "a new transcript": lambda c: continue_session(c, newest.with_stem(writer.new_id())),
    }
    for name, make_call in ways.items():
        eventually(lambda: not daemon.children(), 120)
        first, *rest = (lag(scratch, make_call) for _ in range(6))
        print(f"lag, {name:22}{first:5.2f} s from idle, then a median of {median(rest):.2f} s")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transcripts", type=int, default=10_000)
    parser.add_argument("--folders", type=int, default=2_000)
    parser.add_argument("--idle", type=float, default=30, help="seconds; 600 includes a scan")
    options = parser.parse_args(arguments or [])
    with scratch_home() as scratch:
        scratch.ok("install", "claude-code")  # First, so that every transcript is followed.
        writer = Writer()
        for number in range(options.transcripts):
            newest = writer.session(scratch.home, f"project-{number % options.folders}", 1)
        measure(scratch, BIN / "harnez", "stats")
        print(f"{options.transcripts:,} followed transcripts in {options.folders:,} folders")
        with scratch.start("daemon", "run", stderr=subprocess.DEVNULL) as process:
            try:
                daemon = psutil.Process(process.pid)
                eventually(daemon.children, 120)
                report_lag(scratch, daemon, writer, newest)
                eventually(lambda: not daemon.children(), 60)
                report_idle(daemon, options.idle)
            finally:
                process.terminate()


if __name__ == "__main__":
    main(sys.argv[1:])
