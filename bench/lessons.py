"""How long `harnez lessons` takes on 5,000 cases and 200 rules, and how often `effect` errs."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harnez.lessons.statistics import HELPED, compare
from harnez.textfiles.front_matter import render_document
from tests.lessons.histories import WORLDS, history

CASES, RULES = 5_000, 200
TARGET_SECONDS = 2
RUNS = 5
HISTORIES = 1_000


def write_corpus(folder: Path) -> None:
    ids = [f"2030-{number % 12 + 1:02}/case-{number}" for number in range(CASES)]
    pages = {
        f"cases/{case}": ({"rule": f"rule-{number % RULES}"}, "What went wrong. " * 20)
        for number, case in enumerate(ids)
    }
    for number in range(RULES):
        fields = {"audience": "all", "cases": ids[number::RULES], "signatures": [f"s{number:011}"]}
        body = f"Do thing {number} in the way that this project does it.\n\n{'When so. ' * 30}"
        pages[f"rules/rule-{number}"] = (fields, body)
    for name, page in pages.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.md").write_text(render_document(*page))


def time_commands(home: Path) -> None:
    project = home / "project"
    write_corpus(project / ".harnez/lessons")
    env = {"HOME": str(home), "PATH": os.environ["PATH"]}

    def run(*command: str) -> float:
        started = time.perf_counter()
        subprocess.run(command, cwd=project, env=env, check=True, capture_output=True)
        return time.perf_counter() - started

    run("git", "init")
    run("git", "add", ".")
    run("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-m", "All")
    harnez = (sys.executable, "-m", "harnez")
    baseline = median(run(*harnez, "config") for _ in range(RUNS))
    print(f"{CASES:,} cases and {RULES} rules; whole process, median of {RUNS}")
    print(f"  {'harnez config':24}{baseline:6.2f} s")
    for command in ("build", "check", "status"):
        seconds = []
        for _ in range(RUNS):
            for bundle in project.glob(".harnez/lessons/generated/*") if command == "build" else ():
                bundle.unlink()
            seconds.append(run(*harnez, "lessons", command))
        took = median(seconds)
        target = f"  (target: under {TARGET_SECONDS} s)" if command == "build" else ""
        print(f"  harnez lessons {command:9}{took:6.2f} s {took / baseline:5.1f}x{target}")


def count_verdicts() -> None:
    print(f'\nShare of {HISTORIES:,} simulated histories called "helped", by failures prevented')
    print(f"  {'':36}{'none':>8}{'half':>8}{'all':>8}   (target for none: at most 5%)")
    # The tests use the first seeds.
    seeds = range(10_000, 10_000 + HISTORIES)
    for name, world in WORLDS.items():
        counts = (
            sum(compare(*history(world, seed, remaining)).verdict == HELPED for seed in seeds)
            for remaining in (1.0, 0.5, 0.0)
        )
        print(f"  {name:36}" + "".join(f"{count / HISTORIES:8.1%}" for count in counts))


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        time_commands(Path(home))
    count_verdicts()


if __name__ == "__main__":
    main()
