"""What `harnez --help` and the shell's completion take, beside importing click."""

import sys

from bench.timing import medians, report, scratch_home, timer
from tests.scratch import BIN

RUNS = 15
TYPED = (
    "harnez sta",
    "harnez stats --by pro",
    "harnez install cl",
    "harnez lessons l",
    "harnez feedback r",
)


def main() -> None:
    with scratch_home() as scratch:
        # Both start through `env`, which completion needs.
        timers = {
            "click": timer(scratch, "env", sys.executable, "-c", "import click"),
            "harnez --help": timer(scratch, "env", BIN / "harnez", "--help"),
        }
        for typed in TYPED:
            words = (f"COMP_WORDS={typed}", f"COMP_CWORD={typed.count(' ')}")
            asked = ("env", "_HARNEZ_COMPLETE=bash_complete", *words, BIN / "harnez")
            timers[f"completing `{typed}`"] = timer(scratch, *asked)
        taken = medians(RUNS, timers)
    print(f"Help and completion, CPU of the whole process, median of {RUNS}")
    baseline = taken.pop("click")
    report('python -c "import click"', baseline, baseline)
    for name, value in taken.items():
        report(name, value, baseline, target=2)


if __name__ == "__main__":
    main()
