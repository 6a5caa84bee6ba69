"""The first Parquet export of calls that are spread over many days, beside that of one day."""

from contextlib import ExitStack

from bench.timing import medians, report, scratch_home, timer
from bench.workload import write_journal

CALLS, RUNS = 90, 3
_EXPORT = 'harnez export parquet "$(mktemp -d export-XXXXXX)"'


def main() -> None:
    timers = {}
    with ExitStack() as stack:
        for name, gap in (("on one day", 1), (f"over {CALLS} days", 86_400)):
            scratch = stack.enter_context(scratch_home())
            write_journal(scratch.store / "journal/seed.jsonl", CALLS, gap_seconds=gap)
            scratch.ok("stats")
            timers[name] = timer(scratch, "sh", "-c", _EXPORT)
        taken = medians(RUNS, timers)
    print(f"First Parquet export of {CALLS} calls, CPU of the whole process, median of {RUNS}")
    (one, baseline), (many, value) = taken.items()
    report(one, baseline, baseline)
    report(many, value, baseline, target=3)


if __name__ == "__main__":
    main()
