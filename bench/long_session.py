"""What a new call costs the next query as its session grows."""

import argparse
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial

from bench.timing import measure, medians, report, scratch_home, timer
from bench.transcripts import Writer
from tests.scratch import BIN, Scratch

_LINE_GAPS = timedelta(seconds=6)  # The most that a call's lines take in a `Writer`'s transcript.


class Agent:
    """A Claude Code session that has come up to the present."""

    def __init__(self, scratch: Scratch, calls: int) -> None:
        scratch.ok("install", "claude-code")
        self.scratch, self._writer = scratch, Writer()
        self._writer.at = datetime.now(UTC) - calls * _LINE_GAPS
        self._path = self._writer.session(scratch.home, "project", calls)
        measure(scratch, BIN / "harnez", "import")
        assert scratch.stats()["call_count"] == calls

    def call(self, command: str | None = None) -> None:
        self._writer.at = datetime.now(UTC) - _LINE_GAPS
        cwd = str(self.scratch.home / "project")
        with self._path.open("ab") as file:
            file.write(self._writer.call(self._path.stem, cwd, command))


def call_then_stats(agent: Agent) -> float:
    agent.call()
    return timer(agent.scratch, BIN / "harnez", "stats")()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=400, help="in the shorter session")
    parser.add_argument("--runs", type=int, default=11)
    options = parser.parse_args()
    with ExitStack() as stack:
        sizes = (options.calls, 10 * options.calls)
        agents = [Agent(stack.enter_context(scratch_home()), calls) for calls in sizes]
        timers = {
            f"after {calls:,} calls": partial(call_then_stats, agent)
            for calls, agent in zip(sizes, agents, strict=True)
        }
        (short, baseline), (long, cost) = medians(options.runs, timers).items()
    print(f"One more call, then stats; CPU, median of {options.runs}")
    report(short, baseline, baseline)
    report(long, cost, baseline, target=2)


if __name__ == "__main__":
    main()
