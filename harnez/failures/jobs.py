"""Name the jobs that a check runs, and tell which of them a pass clears.

`pytest` is the job `test tool pytest/`. For `pytest tests/a.py -k total`, the path follows, and
then each filter after a tab. Across a ticket's sessions, the views take a pass to clear only the
jobs whose names start with its own.
"""

import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from harnez.failures.selection import selection, widening
from harnez.shell.effects import BUILD, LINT, TEST
from harnez.shell.programs import program_named
from harnez.shell.steps import Step, Steps
from harnez.shell.tasks import operands

_JAVASCRIPT = {"jest", "vitest", "mocha", "ava", "tsc", "tsgo", "eslint", "biome", "prettier"}
_FOR_ANY_LANGUAGE = {"make", "gmake", "just", "task", "mise", "tox", "nox", "pre-commit"}
_COMPILE_FIRST = {"go", "cargo", "dotnet", "swift"}
# A task of such a name is taken to run all of the project's tools of its kind.
_WHOLE_TASK = re.compile(
    r"(tests?|lint|build|type-?check|check-types|check|verify|ci|all|)(:ci|:all)?"
)
_FIXING = re.compile(r"[:-]fix$")
_DRIVE = re.compile(r"^([A-Za-z]):/")
_HOME = re.compile(r"/(home|Users)/[^/]+|/root\b")
_WORKTREE = re.compile(r"^[.]([a-z]+/)?worktrees/[^/]+/?")


class Place(NamedTuple):
    """A working folder, and the tops of the checkouts that its session worked in."""

    folder: str
    roots: tuple[str, ...]

    def at(self, path: str) -> "Place":
        if path.startswith("~") and (home := _HOME.match(self.folder)):
            path = home[0] + path[1:]
        folder = posixpath.join("/" if path.startswith("~") else self.folder, _posix(path))
        return Place(posixpath.normpath(folder), self.roots)

    def from_top(self) -> str | None:
        """Return the path from the top of its checkout, or None if it is in none."""
        for root in self.roots:
            if f"{self.folder}/".startswith(top := f"{root.rstrip('/')}/"):
                return _WORKTREE.sub("", self.folder[len(top) :])
        return None


@lru_cache(maxsize=256)
def place_of(cwd: str | None, roots: frozenset[str]) -> Place:
    tops = sorted(map(_posix, roots), key=len, reverse=True) or ["/"]
    return Place(_posix(cwd or tops[0]), tuple(tops))


class Run(NamedTuple):
    step: Step
    place: Place


# A session runs the same few checks again and again, and is derived again as it grows.
@lru_cache(maxsize=256)
def runs_of(command: str, place: Place) -> list[Run]:
    """Return the steps of a command that starts in `place`, each with the folder that it ran in."""
    runs = []
    for step in Steps(command).flattened():
        runs.append(Run(step, place))
        if step.name == "cd":
            place = place.at(next(iter(operands(step.arguments)), "~"))
    return runs


def _posix(path: str) -> str:
    """Write a Windows path as Git Bash does, since one session uses both forms."""
    return _DRIVE.sub(lambda drive: f"/{drive[1].lower()}/", path.replace("\\", "/"))


@lru_cache(maxsize=256)
def jobs_of(step: Step, place: Place) -> list[str]:
    """Return the jobs of a check, without those outside the project or named by a variable."""
    paths, alternatives = selection(step)
    endings = ["".join(f"\t{each}" for each in filters) for filters in alternatives]
    scopes = [_scope(step, place, path) for path in paths or ["."]]
    tool = _tool(step) + widening(step)
    return [f"{tool}/{scope}{end}" for scope in scopes if scope is not None for end in endings]


@lru_cache(maxsize=256)
def jobs_passed_by(step: Step, place: Place) -> list[str]:
    """Return the jobs of a step that passed, with those that it must have done on its way."""
    jobs = jobs_of(step, place)
    if options := widening(step):
        jobs = [*jobs, *(job.replace(options, "", 1) for job in jobs)]
    if step.name in _COMPILE_FIRST and (step.check == TEST or step.verbs in (["vet"], ["clippy"])):
        return [
            *jobs,
            *(f"{BUILD} tool {step.name}{job.removeprefix(_tool(step))}" for job in jobs),
        ]
    whole = jobs == [f"{_tool(step)}/"] and _WHOLE_TASK.fullmatch(_task_name(step))
    if whole and whole[2]:  # `test:all` runs `test:unit` too.
        jobs = [*jobs, _tool(step).removesuffix(whole[2])]
    if whole and step.check and step.name in _FOR_ANY_LANGUAGE:
        return [*jobs, f"{step.check} tool "]
    if whole and step.check and step.program.family == "npm":
        return [*jobs, f"{step.check} tool js "]
    return jobs


def is_covered(job: str, by: Iterable[str]) -> bool:
    """Tell whether one of the jobs `by` has as wide a scope as `job`, and adds no filter to it."""
    scope, *filters = job.split("\t")
    return any(
        scope.startswith(wider) and all(any(own.startswith(it) for own in filters) for it in added)
        for wider, *added in (other.split("\t") for other in by)
    )


def _task_name(step: Step) -> str:
    words = (verb for verb in step.verbs if verb not in ("run", "run-script", "r", "nextest"))
    return _FIXING.sub("", " ".join(words))


def _tool(step: Step) -> str:
    """Name what runs the check, in the same way however it was started."""
    kind, name, task = step.check or LINT, step.name, _task_name(step)
    if step.program.family == "npm":  # `pnpm vitest` starts that program.
        name, task = (task, "") if program_named(task).kind == step.check else ("npm", task)
    if name == "npm" and task == "test":
        return f"{TEST} tool js npm"
    if name in _JAVASCRIPT:
        return f"{kind} tool js {name}"
    if name == "npm" or name in _FOR_ANY_LANGUAGE:
        return f"{kind} task {name} {task}"
    if name in _COMPILE_FIRST and task in ("test", "build", "check"):
        task = ""
    if step.program.kind in ("interpreter", "shell"):
        name = "script"
    return f"{kind} tool {name} {task}".rstrip()


def _scope(step: Step, place: Place, path: str) -> str | None:
    """Return a path from the project's top with a slash at its end, or nothing for the top."""
    scope = place.at(path.removesuffix("...").replace("::", "/")).from_top()
    if scope is None or "$" in scope.split("/"):
        return None
    scope = scope and f"{scope}/"
    # To Go, a folder means its own package and not those below it.
    return f"{scope}./" if step.name == "go" and not path.endswith("...") else scope
