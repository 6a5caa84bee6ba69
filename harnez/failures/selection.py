"""Find the words of a check that may choose what it runs.

Any word may, unless it is known not to. So a pass may clear too little, but not too much.
"""

import re

from harnez.shell.parse import is_assignment
from harnez.shell.steps import Step
from harnez.shell.wrappers import Words, peel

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
_ONLY_TIME_OR_BUFFER = ("timeout", "gtimeout", "time", "nice", "stdbuf", "harnez exec")
_MAX_ALTERNATIVES = 10


def selection(step: Step) -> tuple[list[str], list[list[str]]]:
    """Return the paths that a step names, and the sets of filters that it runs them with.

    A filter ends in `;`, except a pattern for names, which selects what a longer one does too.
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


def widening(step: Step) -> str:
    """Return the options with which a step runs more than it does by default, or nothing."""
    found = _WIDENING.findall(" ".join(word or "$" for word in step.arguments))
    return "".join(sorted(f" +{option.replace(' ', '=').replace('/', ':')}" for option in found))


def _sort_words(given: Words, names: list[str], verbs: list[str]) -> tuple[list[str], list[str]]:
    """Return the paths and the filters among the words of a program that goes by `names`."""
    own = [known for users, known in _HARMLESS.items() if set(names) & set(users.split())]
    is_harmless = re.compile("|".join([_HARMLESS_ANYWHERE, *own])).fullmatch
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
