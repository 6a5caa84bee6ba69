"""Name the jobs that a check runs, so that the name of a wider run starts that of a narrower one.

`pytest` is the job `test tool pytest/`, and `pytest tests/a.py -k total` is
`test tool pytest/tests/a.py/-k total`. A pass clears each job whose name starts with its own.
"""

import posixpath
import re
from functools import lru_cache
from typing import NamedTuple

from harnez.shell.effects import BUILD, LINT, TEST
from harnez.shell.programs import program_named
from harnez.shell.steps import Step, Steps
from harnez.shell.tasks import operands

# With one of these, only a part of the tests or packages is checked.
_FILTERS = {
    *("-k", "-m", "-t", "-g", "-run", "-skip", "--grep", "--filter", "--tests", "--test", "--bin"),
    *("--testNamePattern", "--test-name-pattern", "--testPathPattern", "--project", "--package"),
    *("--ignore", "--deselect", "--exclude", "--skip", "--shard", "-Dtest", "-pl", "-F"),
}
_FILTERING_FLAGS = {
    *("--lf", "--last-failed", "--sw", "--stepwise", "--only-failures", "--onlyFailures"),
    *("--changed", "--onlyChanged", "--lib", "--bins", "--doc", "--ignored", "-short"),
    *("-DskipTests", "-Dmaven.test.skip"),
}
# The value of any other option or variable is taken to narrow the run, unless it is a number or a
# switch. So a pass may clear too little, but not too much.
_SETTINGS = {
    *("--tb", "--reporter", "--color", "--cov", "--cov-report", "--timeout", "-timeout", "-tags"),
    *("--features", "--target", "--config", "--format", "--output-format", "--message-format"),
    *("--log-level", "--junitxml", "--junit-xml", "--console", "-coverprofile", "-covermode"),
    *("-c", "-n", "-o", "-p", "-W"),
}
_NUMBER_OR_SWITCH = re.compile(r"[0-9.]+[%a-z]?|true|false|on|off|auto|")
_JAVASCRIPT = {"jest", "vitest", "mocha", "ava", "tsc", "tsgo", "eslint", "biome", "prettier"}
_FOR_ANY_LANGUAGE = {"make", "gmake", "just", "task", "mise", "tox", "nox", "pre-commit"}
_COMPILE_FIRST = {"go", "cargo", "dotnet", "swift"}
# A task of such a name is taken to run all of the project's tools of its kind.
_WHOLE_TASK = re.compile(
    r"(tests?|lint|build|type-?check|check-types|check|verify|ci|all|)(:ci|:all)?"
)
_MAX_ALTERNATIVES = 10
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
    paths, filters = _selection(step)
    endings = [" ".join(filters)]
    # `-run 'A|B'` runs the tests of `-run A` and those of `-run B`.
    if len(filters) == 1 and "|" in filters[0] and "(" not in filters[0]:
        option, _, pattern = filters[0].partition(" ")
        endings = [f"{option} {part}" for part in pattern.split("|", _MAX_ALTERNATIVES)]
    scopes = [_scope(step, place, path) for path in paths or ["."]]
    tool = _tool(step)
    return [f"{tool}/{scope}{end}" for scope in scopes if scope is not None for end in endings]


@lru_cache(maxsize=256)
def jobs_passed_by(step: Step, place: Place) -> list[str]:
    """Return the jobs of a step that passed, with those that it must have done on its way."""
    jobs = jobs_of(step, place)
    if step.name in _COMPILE_FIRST and (step.check == TEST or step.verbs in (["vet"], ["clippy"])):
        return [*jobs, *(f"{BUILD} tool {step.name}/{job.partition('/')[2]}" for job in jobs)]
    whole = jobs == [f"{_tool(step)}/"] and _WHOLE_TASK.fullmatch(_task_name(step))
    if whole and whole[2]:  # `test:all` runs `test:unit` too.
        jobs = [*jobs, _tool(step).removesuffix(whole[2])]
    if whole and step.check and step.name in _FOR_ANY_LANGUAGE:
        return [*jobs, f"{step.check} tool "]
    if whole and step.check and step.program.family == "npm":
        return [*jobs, f"{step.check} tool js "]
    return jobs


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


def _selection(step: Step) -> tuple[list[str], list[str]]:
    """Return the paths that a step names, and its options that narrow it further."""
    paths, filters, verbs = [], [], [*step.verbs]
    narrowing = _FILTERS | {"-p"} if step.name == "cargo" else _FILTERS
    words = (word or "$" for word in step.arguments)
    for word in words:
        option, has_value, value = word.partition("=")
        if option in narrowing:
            filters.append(f"{option} {value if has_value else next(words, '')}")
        elif option in _FILTERING_FLAGS:
            filters.append(option)
        elif has_value:
            if not (option in _SETTINGS or _NUMBER_OR_SWITCH.fullmatch(value)):
                filters.append(f"{option} {value}")
        elif word in _SETTINGS and (step.name, word) != ("go", "-c"):
            next(words, None)
        elif word in verbs:
            verbs.remove(word)
        elif not (word.startswith(("-", "+")) or word.isdigit()):
            paths.append(word)
    return paths, sorted(filters)


def _scope(step: Step, place: Place, path: str) -> str | None:
    """Return a path from the project's top with a slash at its end, or nothing for the top."""
    scope = place.at(path.removesuffix("...").replace("::", "/")).from_top()
    if scope is None or "$" in scope.split("/"):
        return None
    scope = scope and f"{scope}/"
    # To Go, a folder means its own package and not those below it.
    return f"{scope}./" if step.name == "go" and not path.endswith("...") else scope
