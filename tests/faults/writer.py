"""One of the storm's writers: `python -m tests.faults.writer NAME COUNT SECONDS`."""

import random
import subprocess
import sys
import time

from harnez.calls.context import ProjectContext
from harnez.calls.observation import call_event
from harnez.calls.sessions import Session
from harnez.core.durations import now
from harnez.journal import writer

THROUGH_EXEC = 25
"""One call in so many is a real `harnez exec`; a process for each would only measure start-up."""


def main(name, count, seconds):
    chance, place = random.Random(name), ProjectContext()
    for number in range(count):
        time.sleep(chance.uniform(0, 2 * seconds / count))
        words = ["true", f"{name}-{number}"]
        if number % THROUGH_EXEC == 0:
            subprocess.run(["harnez", "exec", "--session", name, "--", *words], check=True)
            continue
        # Some lines are longer than a page, and than a pipe's buffer.
        padding = " x" * chance.choice([0] * 30 + [3000])
        seen = {"tool": "Bash", "command": " ".join(words) + padding, "status": "ok"}
        event = call_event({**seen, "ended_at": now()}, place, Session(None, name), "hook")
        writer.append(vars(event))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]))
