"""What `harnez exec` and `harnez rate` cost, warm, with a config file present."""

import shutil
import subprocess
import sys
import time

import psutil

from bench.timing import medians, report, scratch_home, timer
from tests.scratch import BIN, Scratch

RUNS = 150


def start_up(scratch: Scratch) -> None:
    harnez = BIN / "harnez"
    timers = {
        "python -c pass": timer(scratch, sys.executable, "-c", "pass"),
        "harnez exec -- true": timer(scratch, harnez, "exec", "--", "true"),
        "harnez rate": timer(scratch, harnez, "rate", "Bash", "1", "it broke", "117"),
    }
    if gnu := shutil.which("timeout") or shutil.which("gtimeout"):
        timers["timeout 60 true"] = timer(scratch, gnu, "60", "true")
    taken = medians(RUNS, timers)
    for name, value in taken.items():
        report(name, value, taken["python -c pass"])


def while_waiting(scratch: Scratch) -> None:
    with scratch.start("exec", "--", "yes", stdout=subprocess.DEVNULL) as started:
        time.sleep(0.5)
        wrapper = psutil.Process(started.pid)
        ours = [wrapper, *(child for child in wrapper.children() if child.name() != "yes")]
        before = sum(sum(process.cpu_times()[:2]) for process in ours)
        time.sleep(2)
        spent = sum(sum(process.cpu_times()[:2]) for process in ours) - before
        megabytes = sum(process.memory_info().rss for process in ours) / 1e6
        started.terminate()
    print(f"  exec around `yes` for 2 s: {megabytes:.1f} MB, {spent:.2f} s of CPU")


def main() -> None:
    print(f"The hot path, median of {RUNS}")
    with scratch_home() as scratch:
        scratch.git("init", "-q")
        scratch.track()
        scratch.configure('[exec]\ntimeout = "5m"\n')
        start_up(scratch)
        while_waiting(scratch)


if __name__ == "__main__":
    main()
