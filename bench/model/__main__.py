"""`make bench-model`: how often a real model's call does the task, without harnez and with it."""

import argparse
from collections import defaultdict
from functools import cache
from pathlib import Path

from bench.model.chat import Model, prompt
from bench.model.project import Project
from bench.model.traps import SETS, Trap

ARMS = ["with", "without"]
Scores = dict[tuple[str, str], list[bool]]


def run_trials(
    trap: Trap, model: Model | None, root: Path, arms: list[str], scores: Scores
) -> None:
    project = Project(trap, root)
    project.learn()
    briefing, (plain, tipped) = project.briefing(), project.results_of_wrong_call()
    print(f"\n== {trap.name}\n{briefing}\n$ {trap.wrong}\n{tipped}", flush=True)
    if model is None:
        return
    files = f"Files: {' '.join(trap.files)}"
    later = "next call after a timeout" if trap.is_slow else "next call after a failure"
    # In this order, each prompt shares the longest start with the one before it.
    trials = [("first call", "with", prompt(f"{files}\n{briefing}", task)) for task in trap.tasks]
    for task in trap.tasks:
        trials += [
            ("first call", "without", prompt(files, task)),
            (later, "without", prompt(files, task, (trap.wrong, plain))),
            (later, "with", prompt(files, task, (trap.wrong, tipped))),
        ]
    succeeds = cache(project.succeeds)
    for measure, arm, text in (trial for trial in trials if trial[1] in arms):
        command = model.command(text)
        scores[measure, arm].append(is_right := command is not None and succeeds(command))
        print(f"  {measure:26}{arm:8}{'right' if is_right else 'wrong'}  {command!r}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="the folder of model.gguf")
    parser.add_argument("set", choices=SETS, nargs="?", default="tuning")
    parser.add_argument("--only", default="", help="a part of the traps' names")
    parser.add_argument("--texts", action="store_true", help="only print what harnez says")
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=ARMS, help="by default, both")
    given = parser.parse_args()
    model, scores = None if given.texts else Model(given.cache), defaultdict(list)
    for trap in SETS[given.set]:
        if given.only in trap.name:
            run_trials(trap, model, given.cache.resolve() / "scratch", given.arms, scores)
    print()
    for (measure, arm), results in sorted(scores.items()):
        print(f"{measure:26}{arm + ' harnez':16}{sum(results)} of {len(results)}")


if __name__ == "__main__":
    main()
