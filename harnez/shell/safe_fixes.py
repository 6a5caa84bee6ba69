"""The allow-list of fixes: `may_pass_on` decides what one agent's success may teach another.

A fix is a known set-up task, or the same job started another way. Every word must be known: another
program, option, task name or operand makes a command unknown, and it is refused.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from harnez.shell.effects import BUILD, DRY_OPTIONS, EDIT, LINT, TEST, check_kind, reading_verb
from harnez.shell.programs import program_named
from harnez.shell.steps import Step, steps_of

MAX_FIX_CHARS = 300
INSTEAD = " instead of "
COSMETIC_OPTIONS = {"-v", "-vv", "--verbose", "-q", "--quiet", "--silent", "--no-color", "--"}

Kind = Literal[
    "command",
    "setup",
    "variable",
    "variable_name",
    "add_wrapper",
    "drop_wrapper",
    "program",
    "folder",
    "drop_option",
    "argument",
]

_NAME = r"[\w@.][\w@.+-]{0,59}"
INSIDE = rf"(?!\S*\.\.(?:/|$|\s|:)){_NAME}(?:/{_NAME})*/?"
"""A relative path that stays below the working folder."""
_PATHS = rf"(?: {INSIDE})*"
_PACKAGE = r"(?:@[\w.-]+/)?[A-Za-z][\w.-]{0,59}(?:\[[\w,-]+\])?(?:(?:@|[=~><]=?)[\w.^~*-]{1,20})?"
_PACKAGES = rf"(?: (?:{_PACKAGE}|\.(?:\[[\w,-]+\])?))*"
_TOOL_FOLDER = re.compile(
    rf"\./|(?:{INSIDE}/|/usr/(?:local/)?|/opt/[\w@./-]+/|/)?(?:bin|\.bin|Scripts)/"
)

# A task of the project's own is known by its name: `build`, `gen:types`, but not `gen:keys`.
_MAKES = "build|compile|generate|gen|codegen|format|fmt|lint[:_-]fix|deps|assemble"
_CHECKS = "test|tests|lint|check|typecheck|vet|clippy|nextest"
_SUBJECTS = (
    "all|api|app|assets|cli|client|code|core|css|debug|dev|docs|e2e|frontend|go|graphql|i18n"
    "|integration|js|lib|libs|mocks|openapi|packages|prisma|proto|protos|py|sdk|server|ts|type"
    "|types|ui|unit|wasm|web"
)


def _task_name(actions: str) -> str:
    return rf"(?:(?:{_SUBJECTS})[:_-])*(?:{actions})(?:[:_-](?:{actions}|{_SUBJECTS}))*"


_TASK = _task_name(_MAKES)
_TASK_OR_CHECK = re.compile(rf"run|{_task_name(f'{_MAKES}|{_CHECKS}')}")
_QUIET = "-q --quiet --silent --verbose"
_NPM = "--filter= --workspace= --workspaces --prefix= --cwd= -C= -r --recursive"
_UV = "--frozen --locked --dev --extra= --group= --all-extras --all-groups --all-packages"
# A command without its options, and the options that it may have. `=` marks one with a value.
_SET_UP = {
    # Install
    rf"(?:npm|pnpm|yarn|bun) (?:install|i|ci|add){_PACKAGES}|yarn": (
        f"{_NPM} -D --dev --save-dev --frozen-lockfile --immutable --no-audit --no-fund"
    ),
    rf"(?:pip3?|uv pip) install{_PACKAGES}": "-r= --requirement= -e --editable",
    rf"uv (?:sync|venv|add{_PACKAGES})": _UV,
    r"(?:poetry|pipenv|pdm|bundle|composer|pixi|mise|pod) install": "--dev --all-extras --with=",
    r"go mod (?:download|tidy|vendor)|cargo fetch|dotnet restore|mix deps\.get": "--locked",
    r"(?:dart|flutter) pub get|playwright install(?: (?:chromium|firefox|webkit))*": "",
    r"git (?:submodule (?:init|update)|lfs pull)": "--init --recursive",
    rf"venv \.?venv|(?:source|\.) (?:{INSIDE}/)?bin/activate": "",
    # Build, generate and format
    rf"(?:npm|pnpm|yarn|bun|turbo|mise|pixi|poe|just|task)(?: run)? {_TASK}": _NPM,
    rf"g?make(?: all| {_TASK})+": "-C=",
    rf"(?:gradlew?|mvnw?|rake|mix|swift|zig|dotnet)(?: {_TASK})+": "",
    r"cargo (?:build|fmt)": "--all --workspace --release --locked -p= --package= --bin=",
    r"go (?:build|generate|fmt)(?: \./\.\.\.| \./[\w/.-]+| \.)*": "",
    r"(?:prisma|buf|sqlc|templ) generate|(?:vite|next) build|tsc|g?make": "",
    r"cmake": "--build= -B= -S=",
    rf"(?:(?:ruff|biome) format|black|isort|gofmt|goimports|gofumpt|prettier){_PATHS}": (
        "-w --write"
    ),
}
_LAUNCHER = (
    r"(?:uv|poetry|pipenv|pdm|hatch|pixi) run|(?:bundle|npm|pnpm|yarn) exec|npx|bunx|uvx|xvfb-run"
    r"|conda run -n [\w.-]{1,30}|mise (?:exec|x)(?: [\w.-]{1,30}(?:@[\w.]{1,20})?)*"
    rf"|(?:{_TOOL_FOLDER.pattern})?python[\d.]*"
)
_LAUNCHER_OPTIONS = f"{_UV} --with= --python= --no-sync -y --yes -m --"


def is_set_up(step: Step) -> bool:
    """Tell whether a step installs into the project, builds, generates or formats.

    The variables in front of it are not judged here.
    """
    words = step.command.words
    *front, program = words[: len(words) - len(step.arguments)] or [None]
    if any((word or "").startswith("/") for word in words):  # The system's own tools install there.
        return False
    if not _is_tool_path(program or "") or (front and not is_launcher(front)):
        return False
    command = [(program or "").rpartition("/")[2], *step.arguments]
    return any(_fits(command, form, f"{_QUIET} {options}") for form, options in _SET_UP.items())


def is_launcher(words: Sequence[str | None]) -> bool:
    """Tell whether words such as `uv run` only find a program and start it."""
    return _fits(words, rf"(?:{_LAUNCHER})(?: (?:{_LAUNCHER}))?", _LAUNCHER_OPTIONS)


def _is_tool_path(word: str) -> bool:
    """Tell whether a word is a program's name, alone or in a folder where tools are installed."""
    folder, slash, name = word.rpartition("/")
    return bool(re.fullmatch(_NAME, name) and (not slash or _TOOL_FOLDER.fullmatch(folder + slash)))


def is_harmless(step: Step) -> bool:
    """Tell whether a step only reads, checks or sets up, so that no option was holding it back."""
    kind = step.program.kind
    if kind == "task runner":
        is_known = bool(step.verbs) and all(map(_TASK_OR_CHECK.fullmatch, step.verbs))
        return (is_known and bool(step.check)) or is_set_up(step)
    if kind in (TEST, BUILD, LINT, "formatter", "reader"):
        return bool(step.check) or step.only_reads or is_set_up(step)
    # `gh api` and `git reflog` also write.
    verb = reading_verb(step.name, [], step.verbs[-1:])
    return verb not in (None, "api", "reflog") or is_set_up(step)


def _fits(words: Sequence[str | None], form: str, options: str) -> bool:
    """Tell whether `words` match `form` once the known `options` are taken out."""
    known, rest, left = options.split(), [], iter(words)
    for word in left:
        if not word or " " in word:
            return False
        name, equals, value = word.partition("=")
        if f"{name}=" in known:
            if not re.fullmatch(INSIDE, value if equals else next(left, None) or ""):
                return False
        elif word not in known:
            rest.append(word)
    return bool(re.fullmatch(form, " ".join(rest), re.ASCII))


class Fix(NamedTuple):
    text: str
    """It reads well after "fixed by: "."""
    kind: Kind
    value: str
    """What to run, add or drop."""


_PLACE = rf"(?:(?:\$PWD|\$\{{PWD\}}|\$\(pwd\))(?:/{INSIDE})?|{INSIDE})"
_INSTALLED = rf"(?:\$HOME|~|/usr|/opt|/Library)/{INSIDE}"
_ENTRY = rf"(?:{_PLACE}|{_INSTALLED}|\$(?P=name)|\$\{{(?P=name)\}})"
# Anybody can write to /tmp, so it may hold a cache but must not be searched for programs.
_VARIABLES = {
    "PATH|PYTHONPATH|MYPYPATH|NODE_PATH|GOPATH|GOROOT|JAVA_HOME|CLASSPATH|VIRTUAL_ENV|PERL5LIB"
    "|RUBYLIB|PKG_CONFIG_PATH|LD_LIBRARY_PATH|DOTNET_ROOT|ANDROID_HOME": rf"{_ENTRY}(?::{_ENTRY})*",
    "TMPDIR|GOTMPDIR|GOCACHE|GOMODCACHE|GOLANGCI_LINT_CACHE|CARGO_TARGET_DIR|XDG_CACHE_HOME"
    "|npm_config_cache|(?:UV|PIP|RUFF|MYPY|MISE)_CACHE_DIR": (
        rf"{_PLACE}|(?:/private)?/tmp(?:/{INSIDE})?"
    ),
    "HTO": r"[1-9]\d*[smh]?",
}
_MIN_MISSPELT_CHARS = 4


def may_pass_on(fix: Fix, job: str) -> bool:
    """Tell whether `fix` is on the allow-list. `job` is the simple command that it made pass."""
    if len(fix.text) > MAX_FIX_CHARS or not fix.text.isprintable():
        return False
    words, wrong = fix.value.split(), fix.text.partition(INSTEAD)[2]
    if not all(re.fullmatch(r"[\w@./:+-]{1,100}", word) for word in wrong.split()):
        return False
    # Without an option, with another word or in another folder, any other job may do more.
    steps = steps_of(job).own[:1]
    is_harmless_job = any(map(is_harmless, steps))
    match fix.kind:
        case "command" | "setup":
            return _only_sets_up(fix.value)
        case "variable":
            return all(map(is_locating, words))
        case "variable_name":
            return all(map(str.isidentifier, words))
        case "add_wrapper":
            # The launcher may also start the program under another name: `uv run python`.
            program = (
                fix.text.partition(INSTEAD)[0].removeprefix(fix.value).strip() if wrong else ""
            )
            is_same = not program or (_is_tool_path(program) and _is_same_program(wrong, program))
            return is_launcher(words) and is_same
        case "drop_wrapper":
            is_named = fix.text == f"dropping {fix.value}" or (fix.text == job and is_harmless_job)
            return is_named and bool(re.fullmatch(r"[\w./ -]+", fix.value))
        case "program":
            # Of two scripts with one name in two folders, each may serve another system.
            had_no_path = "/" not in wrong.removeprefix("./") and re.fullmatch(INSIDE, fix.value)
            is_placed = _is_tool_path(fix.value) or bool(had_no_path)
            is_found = is_placed and _is_same_program(wrong, fix.value)
            return is_found or (is_harmless_job and is_misspelling(wrong, fix.value))
        case "folder":
            return is_harmless_job and bool(re.fullmatch(INSIDE, fix.value))
        case "drop_option":
            is_plain = all(re.fullmatch(r"-[\w-]{1,40}", word) for word in words)
            # Without its option, a reader such as `grep -P` or `date -d` answers another question,
            # and a formatter writes what it was only to show.
            may_differ = any(it.program.kind == "reader" or it.effect == EDIT for it in steps)
            is_idle = (is_harmless_job and not may_differ) or COSMETIC_OPTIONS.issuperset(words)
            return is_plain and is_idle and DRY_OPTIONS.isdisjoint(words)
        case "argument":
            return is_harmless_job and (
                is_misspelling(wrong, fix.value) or _is_like_check(job, wrong, fix.value)
            )
        case _:  # A kind that another release exported.
            return False


def is_locating(assignment: str) -> bool:
    """Tell whether `NAME=value` only says where code or a cache is, or sets the time limit."""
    return any(
        re.fullmatch(rf"""(?P<name>{names})=(?P<quote>["']?)(?:{value})(?P=quote)""", assignment)
        for names, value in _VARIABLES.items()
    )


def is_misspelling(wrong: str, right: str) -> bool:
    """Tell whether two names differ only in case and dashes, one letter, or two swapped ones."""
    if not re.fullmatch(r"[\w:-]+", right):
        return False
    one, other = (re.sub("[:_-]", "", word).lower() for word in (wrong, right))
    if min(len(one), len(other)) < _MIN_MISSPELT_CHARS:
        return False
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    return max(len(one), len(other)) <= 1 or (len(one) == 2 and one == other[::-1])


def _is_like_check(job: str, wrong: str, right: str) -> bool:
    """Tell whether `right` names the job's task, and `wrong` a check of the same kind."""
    step = steps_of(job).own[0]
    if not step.check or step.verbs != right.split():
        return False
    return check_kind(step.name, [*wrong.split()], wrong.split()) == step.check


def _is_same_program(wrong: str, right: str) -> bool:
    """Tell whether `right` is `wrong` at another path, in another version, or of its family."""
    one, other = (re.sub(r".*[/ ]", "", word) for word in (wrong, right))
    known = program_named(other)
    if (known.verbs or known.kind != "other") and _bare(one) == _bare(other):
        return True
    return one == other or (known.family is not None and known.family == program_named(one).family)


def _bare(name: str) -> str:
    """Return a program's name without GNU's prefix, a version, or the `w` of `gradlew`."""
    return name.removeprefix("g").rstrip("0123456789.w")


def _only_sets_up(command: str) -> bool:
    script = steps_of(command)
    is_plain = command == " && ".join(step.command.text for step in script.own)
    return script.is_sound and is_plain and all(map(_sets_up, script.own))


def _sets_up(step: Step) -> bool:
    if step.name == "cd":
        return bool(re.fullmatch(f"cd {INSIDE}", step.command.text))
    written = step.command.text.split()[: len(step.command.assignments)]
    return is_set_up(step) and not step.command.redirects and all(map(is_locating, written))
