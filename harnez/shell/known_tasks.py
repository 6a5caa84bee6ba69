"""The commands that are known to be harmless: set-up tasks, launchers, checks and readers.

Every word must be known. Another program, option, task name or operand makes a command unknown.
"""

import re
from collections.abc import Sequence

from harnez.shell.effects import BUILD, LINT, TEST, reading_verb
from harnez.shell.steps import Step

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
    if not is_tool_path(program or "") or (front and not is_launcher(front)):
        return False
    command = [(program or "").rpartition("/")[2], *step.arguments]
    return any(_fits(command, form, f"{_QUIET} {options}") for form, options in _SET_UP.items())


def is_launcher(words: Sequence[str | None]) -> bool:
    """Tell whether words such as `uv run` only find a program and start it."""
    return _fits(words, rf"(?:{_LAUNCHER})(?: (?:{_LAUNCHER}))?", _LAUNCHER_OPTIONS)


def is_tool_path(word: str) -> bool:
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
