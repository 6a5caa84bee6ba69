"""The daemon's share of a core, its worker included: while an agent works, and while none does."""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psutil

from bench.long_session import Agent
from bench.timing import measure, scratch_home
from bench.transcripts import Writer
from harnez.daemon.loop import BATCH_SECONDS
from tests.scratch import BIN, Scratch, eventually

TARGET = 0.005
PAUSE_SECONDS = 3
CALLS_PER_TURN = 10


def cpu_seconds(process: psutil.Process) -> float:
    """Return the CPU time of a process with its children, whether they have ended or not."""
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children()))


@contextmanager
def running_daemon(scratch: Scratch) -> Iterator[psutil.Process]:
    """Start the daemon, and wait until its first batch is done."""
    database = scratch.store / "harnez.duckdb"
    scratch.shell("true")
    before = database.stat().st_mtime_ns
    with scratch.start("daemon", "run", stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: database.stat().st_mtime_ns != before, 120)
            yield psutil.Process(process.pid)
        finally:
            process.terminate()


def with_large_history(scratch: Scratch, transcripts: int) -> Scratch:
    scratch.ok("install", "claude-code")  # First, so that every transcript is followed.
    writer = Writer()
    for number in range(transcripts):
        writer.session(scratch.home, f"project-{number // 5}", 1)
    measure(scratch, BIN / "harnez", "stats")
    return scratch


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_400, help="that the session begins with")
    parser.add_argument("--transcripts", type=int, default=10_000, help="beside the idle daemon")
    parser.add_argument("--minutes", type=int, default=1)
    options = parser.parse_args(arguments or [])
    with ExitStack() as stack:
        homes = [stack.enter_context(scratch_home()) for _ in range(3)]
        steady, in_turns = (Agent(home, options.calls) for home in homes[:2])
        for agent in (steady, in_turns):
            agent.call()  # A worker's first batch of a session also parses all its commands.
        with_large_history(homes[2], options.transcripts)
        daemons = [stack.enter_context(running_daemon(home)) for home in reversed(homes)][::-1]
        time.sleep(1)
        began, used = time.monotonic(), list(map(cpu_seconds, daemons))
        for number in range(1, round(options.minutes * BATCH_SECONDS / PAUSE_SECONDS) + 1):
            steady.call()
            in_turns.call()
            if number % CALLS_PER_TURN == 0:
                (in_turns.scratch.store / "daemon.lock").touch()  # As the hook at a turn's end.
            time.sleep(max(began + number * PAUSE_SECONDS - time.monotonic(), 0))
        seconds = time.monotonic() - began
        labels = (
            f"a call every {PAUSE_SECONDS} s, after {options.calls:,} calls",
            f"the same, and a turn's end every {CALLS_PER_TURN * PAUSE_SECONDS} s",
            f"idle beside {options.transcripts:,} followed transcripts",
        )
        print(f"The daemon for {seconds:.0f} s; the target for the first row is {TARGET:.1%}")
        for label, daemon, before in zip(labels, daemons, used, strict=True):
            share = (cpu_seconds(daemon) - before) / seconds
            own, *worker = (p.memory_info().rss / 1e6 for p in (daemon, *daemon.children()))
            print(f"  {label:46}{share:6.2%} of a core {own:4.0f} MB, worker {sum(worker):.0f} MB")


if __name__ == "__main__":
    main(sys.argv[1:])
