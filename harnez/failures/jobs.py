"""Name the jobs that a check runs, and tell which of them a pass clears.

`pytest` is the job `test tool pytest/`. For `pytest tests/a.py -k total`, the path follows, and
then each filter after a tab. Across a ticket's sessions, the views take a pass to clear only the
jobs whose names start with its own.
"""

import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from harnez.shell.effects import BUILD, LINT, TEST
from harnez.shell.parse import is_assignment
from harnez.shell.programs import program_named
from harnez.shell.steps import Step, steps_of
from harnez.shell.words import Words, operands, parts_of, peel

_JAVASCRIPT = {"jest", "vitest", "mocha", "ava", "tsc", "tsgo", "eslint", "biome", "prettier"}
_FOR_ANY_LANGUAGE = {"make", "gmake", "just", "task", "mise", "tox", "nox", "pre-commit"}
_COMPILE_FIRST = {"go", "cargo", "dotnet", "swift"}
# A task of such a name is taken to run all of the project's tools of its kind.
_WHOLE_TASK = re.compile(
    r"(tests?|lint|build|type-?check|check-types|check|verify|ci|all|)(:ci|:all)?"
)
_OPTION = re.compile(r"(-[^\s=:]+)([=:].*)?")
_FIXING = re.compile(r"[:-]fix$")
_DRIVE = re.compile(r"^([A-Za-z]):/")
_HOME = re.compile(r"/(home|Users)/[^/]+|/root\b")
_WORKTREE = re.compile(r"^[.]([a-z]+/)?worktrees/[^/]+/?")

# An option with its value is matched as `option=value`, however it was written.
_HARMLESS_ANYWHERE = (
    r"--|\+.+|--(verbose|quiet|silent|no-colou?r|fail-fast|no-fail-fast|bail|coverage|no-cache)"
    r"|--colou?r(=(always|never|auto|yes|no))?|--(offline|locked|frozen|yes|all|all-files)"
    r"|--(reporter|(output-|message-)?format|log-?level|junit-?xml|console|timeout)=.+"
    r"|--(jobs|parallel|max-warnings)=\d+"
    r"|(V|VERBOSE|DEBUG|CI|HTO|PATH|TMPDIR|TERM|LANG|LC_ALL|PYTHON(PATH|UNBUFFERED))=.*"
    r"|(HARNEZ_\w+|\w*(CACHE|COLOR|BACKTRACE|_LOG|TARGET_DIR|INCREMENTAL|_JOBS)(_DIR)?)=.*"
)
# A short option means something else to each program: `-l` shows locals, or only lists the tests.
_HARMLESS = {
    "pytest py.test": r"-[qvxsl]+|-r\w+|-n=?(\d+|auto)|-p=no:cacheprovider|-W=.+"
    r"|--(tb|cov|cov-report|durations|maxfail|capture)=.+|--(cov|no-cov|no-header|ff|exitfirst)"
    r"|--disable-warnings",
    "unittest ctest tox nox": r"-[vqV]+|-j=?\d+|--output-on-failure",
    "go": r"--?(v|race|json|cover|failfast|(count|p|parallel)=[1-9]\d*)"
    r"|--?(timeout|coverprofile|covermode|o)=.+",
    "cargo": r"-[qv]+|-j=?\d+|-D=.+|--(workspace|release|all-features|nocapture|no-capture)"
    r"|--(features|test-threads)=.+",
    "npm pnpm yarn bun jest vitest mocha": r"-s|--(run|ci|runInBand|forceExit|no-coverage)"
    r"|--watch(All)?=false|--(maxWorkers|testTimeout)=.+",
    "make gmake ninja": r"-[skB]+|-j=?\d*",
    "mvn mvnw gradle gradlew": r"-[qBe]|-ntp|--(batch-mode|no-daemon|info|stacktrace|continue)",
    "dotnet": r"--(nologo|no-restore|no-build)|(-v|--verbosity|--logger)=.+",
    "uv uvx npx": r"-[qy]|--(no-sync|no-install|active|all-extras)|--(with|extra|group)=.+",
    "gofmt gofumpt goimports ruff": r"-[lwdq]",
    "pre-commit prek": r"--files",  # The paths after it give the scope.
    "lint build": r"--(fix|write|check|diff|noEmit|pretty|strict|all-targets)",
}
_PATTERNS = ("-k", "-t", "-g", "-run", "--grep", "--testNamePattern", "--test-name-pattern")
# The value of these is not a path.
_WITH_VALUE = {
    *("-m", "-p", "-c", "-o", "-F", "-pl", "-skip", "-tags", "--filter", "--tests", "--test"),
    *("--bin", "--testPathPattern", "--project", "--package", "--ignore", "--deselect"),
    *("--exclude", "--skip", "--shard", "--config", "--target", *_PATTERNS),
}
# These add packages, tests or checks to a run, so a pass without them shows less.
_WIDENING = re.compile(
    r"(?<!\S)(--workspaces?(?!=)|--all-(?:features|targets)|-race|(?:-tags|--features)[= ]\S+)"
)
# These switches change what runs, or how, but leave something to run.
_STILL_RUNS = re.compile(
    r"--(lf|last-failed|exact|lib|bins|tests?|doc|ignored|changed|recursive|build|force|exit)"
    r"|--(allow|keep|cov-|ignore-|no-|update|rerun|skipLib|passWith).*"
    r"|-(short|benchmem|nologo|[bcru]|[DOPW].+)"
)
_DISPLAYS = {"list", "help", "show", "print"}
_ONLY_TIME_OR_BUFFER = ("timeout", "gtimeout", "time", "nice", "stdbuf", "harnez exec")
_MAX_ALTERNATIVES = 10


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


def runs_of(command: str, place: Place) -> list[Run]:
    """Return the steps of a command that starts in `place`, each with the folder that it ran in."""
    runs = []
    for step in steps_of(command).all:
        runs.append(Run(step, place))
        if step.name == "cd":
            place = place.at(next(iter(operands(step.arguments)), "~"))
    return runs


def _posix(path: str) -> str:
    """Write a Windows path as Git Bash does, since one session uses both forms."""
    return _DRIVE.sub(lambda drive: f"/{drive[1].lower()}/", path.replace("\\", "/"))


# A session runs the same few checks again and again, and is derived again as it grows.
@lru_cache(maxsize=256)
def jobs_of(step: Step, place: Place) -> list[str]:
    """Return the jobs of a check, without those outside the project or named by a variable."""
    paths, alternatives = _selection(step)
    endings = ["".join(f"\t{each}" for each in filters) for filters in alternatives]
    scopes = [_scope(step, place, path) for path in paths or ["."]]
    tool = _tool(step) + _widening(step)
    return [f"{tool}/{scope}{end}" for scope in scopes if scope is not None for end in endings]


@lru_cache(maxsize=256)
def jobs_passed_by(step: Step, place: Place) -> list[str]:
    """Return the jobs of a step that passed, with those that it must have done on its way."""
    jobs = jobs_of(step, place)
    if options := _widening(step):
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


@lru_cache(maxsize=256)
def may_run_nothing(step: Step) -> bool:
    """Tell whether a check may exit 0 without a look at the code, as `tox -l` does.

    Any switch may put another job in its place, unless it is known not to. An option with a value
    is taken for a setting, and a task for a check, unless its name asks for a display.
    """
    words = [word or "$" for word in step.arguments]
    subcommands = [word for word in words[:1] if word.isalpha()]
    takes_no_paths = step.program.kind == TEST and step.program.test_paths_from is None
    if takes_no_paths and subcommands not in ([], ["run"], ["r"], ["p"]):
        return True
    asked, harmless = [*step.verbs, *subcommands], _harmless_to([step.name, step.check or LINT])
    for word, after in pairwise([*words, "--"]):
        if word == "--":  # The rest goes to a tool that could be any.
            harmless = _harmless_to(" ".join(_HARMLESS).split())
        if not (option := _OPTION.fullmatch(word)) or harmless.fullmatch(word):
            continue
        has_value = option[2] or not (_OPTION.fullmatch(after) or after in step.verbs)
        if not (has_value or _STILL_RUNS.fullmatch(word) or _WIDENING.fullmatch(word)):
            return True
        asked.append(option[1])
    return any(_DISPLAYS.intersection(parts_of(name)) for name in asked)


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


def _selection(step: Step) -> tuple[list[str], list[list[str]]]:
    """Return the paths that a step names, and the sets of filters that it runs them with.

    Any word may choose what runs, unless it is known not to. So a pass may clear too little, but
    never too much. A filter ends in `;`, except a pattern for names, which selects what a longer
    one does too.
    """
    variables = [f"{it.name}={it.value or '$'}" for it in step.command.assignments]
    paths, filters = _sort_words(step.arguments, [step.name, step.check or "lint"], step.verbs)
    filters += _sort_words([*variables], [], [])[1]
    for wrapper, words in peel(step.command.words)[:-1]:
        if wrapper == "xargs":
            filters.append("xargs;")
        elif wrapper not in _ONLY_TIME_OR_BUFFER:
            filters += _sort_words(words, wrapper.split()[:1], [])[1]
    patterns = [it for it in filters if not it.endswith(";")]
    if len(patterns) != 1:
        return paths, [sorted(filters)]
    # `-run 'A|B'` runs the tests of `-run A` and those of `-run B`.
    option, _, pattern = patterns[0].partition(" ")
    others = sorted(set(filters) - set(patterns))
    return paths, [[*others, f"{option} {part}"] for part in pattern.split("|", _MAX_ALTERNATIVES)]


def _widening(step: Step) -> str:
    """Return the options with which a step runs more than it does by default, or nothing."""
    found = _WIDENING.findall(" ".join(word or "$" for word in step.arguments))
    return "".join(sorted(f" +{option.replace(' ', '=').replace('/', ':')}" for option in found))


def _harmless_to(names: list[str]) -> re.Pattern[str]:
    own = [known for users, known in _HARMLESS.items() if set(names) & set(users.split())]
    return re.compile("|".join([_HARMLESS_ANYWHERE, *own]))


def _sort_words(given: Words, names: list[str], verbs: list[str]) -> tuple[list[str], list[str]]:
    """Return the paths and the filters among the words of a program that goes by `names`."""
    is_harmless = _harmless_to(names).fullmatch
    paths, filters, verbs = [], [], [*verbs]
    words = [word or "$" for word in reversed(given)]
    while words:
        word = words.pop()
        is_option = word.startswith("-")
        may_take_next = is_option and "=" not in word and words and not words[-1].startswith("-")
        joined = f"{word}={words[-1]}" if may_take_next else word
        if may_take_next and (
            is_harmless(joined) or (word in _WITH_VALUE and not is_harmless(word))
        ):
            word = f"{word}={words.pop()}"
        option, _, value = word.partition("=")
        if is_harmless(word):
            continue
        if word in verbs:
            verbs.remove(word)
        elif option in _PATTERNS and re.fullmatch(r"[\w/|^$.-]+", value):
            filters.append(f"{option} {value}")
        elif is_option or is_assignment(word):
            # The next word may be this option's value, or a path, so it counts as both.
            filters += {f"{word};", f"{joined};"}
        else:
            paths.append(word)
    return paths, filters
