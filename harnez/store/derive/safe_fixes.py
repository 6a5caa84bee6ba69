"""Decide whether a command that once helped may be passed on to another agent."""

import re
from typing import Literal, NamedTuple

from harnez.shell.effects import BUILD
from harnez.shell.steps import Step, Steps
from harnez.shell.tasks import operands, parts_of
from harnez.store.derive.command_match import CODE_FAILURES

MAX_FIX_CHARS = 300

Kind = Literal[
    "command",
    "setup",
    "variable",
    "add_wrapper",
    "drop_wrapper",
    "program",
    "folder",
    "add_option",
    "drop_option",
    "argument",
]


class Fix(NamedTuple):
    text: str
    """It reads well after "fixed by: "."""
    kind: Kind
    value: str
    """What to run, add or drop."""


_DESTRUCTIVE_PARTS = {
    *("rm", "rmi", "del", "down", "kill", "stop", "release", "ship", "apply", "load", "zero"),
    *("undo", "redo", "replant", "unhook", "unset"),
}
# These count inside a word too, as in `dropdb` and `--accept-data-loss`.
_DESTRUCTIVE_STEM = re.compile(
    r"remove|uninstall|delete|prune|purge|clean|clear|reset|drop|destroy|wipe|nuke|flush|truncate"
    r"|fresh|teardown|clobber|mrproper|recreate|overwrite|loss|rollback|downgrade|merge|rebase"
    r"|stash|revert|push|publish|deploy"
)
_SAFE_GIT_TASKS = {
    *("git fetch", "git init", "git config", "git add", "git commit"),
    *("git submodule update", "git submodule init"),
    *("git lfs install", "git lfs fetch", "git lfs pull"),
}
_FORCING_ARGUMENTS = {
    "git": ("-f", "-n", "-p", "--unset", "--unset-all"),
    "cp": ("-f", "/dev/null"),
    "ln": ("-f", "-sf", "-sfn"),
    "docker": ("-V",),
    "uv": ("--exact",),
}
# These force an action, or switch a safeguard off.
_UNSAFE_WORD = re.compile(
    r"(?i)--?(?:force|hard|delete|prune|clean|insecure|admin|amend|no-verify|no-hooks?|no-gpg-sign"
    r"|ignore-scripts|break-system|no-check|no-sandbox|dangerously|allow-|skip|unsafe)|.*hookspath"
    r"|(?:\w*_)?(?:SKIP|HUSKY|LEFTHOOK|OVERCOMMIT|PRE_COMMIT|HOOKS?|NO_VERIFY|UNAUTHORIZED)\w*="
)
# So does a variable or an option with one of these in its name.
_LOOSENING = re.compile(
    r"(?i)(?:-\S*|\w*=?[\w.-]*?)(?:skip|ssl|tls|verify|insecure|unsafe|sumdb|snapshot|approve"
    r"|break.system|safe\.directory|warnings|cap-lints|force|ignore|exclude|deselect|disable"
    r"|update|golden|bless|overwrite|git_config)"
)
_ELSEWHERE = re.compile(r"\[REDACTED\]|\w://(?!/|(?:\w+@)?(?:localhost|127\.0\.0\.1)\b)")
_MAKES_FILES = ("touch", "mkdir", "cp", "ln")
_TASK_RUNNERS = ("make", "gmake", "just", "task", "rake")
_SET_UP_PARTS = {
    *("proto", "protos", "protobuf", "mocks"),
    *("install", "download", "fetch", "tidy", "vendor", "generate", "gen", "codegen", "migrate"),
    *("seed", "setup", "bootstrap", "prepare", "init", "configure", "trust", "allow", "activate"),
    *("source", "venv", "start", "login", "rebuild", "submodule", "deps", "lfs"),
}
# These set up only in a tool for that: `uv sync` does, and `gh repo sync` merges.
_MANAGING_PARTS = {
    *("i", "ci", "add", "get", "sync", "restore", "lock", "use", "enable", "up", "update"),
    *("upgrade", "create", "fix"),
}
_LACKS_SOMETHING = ("missing_module", "missing_file", "missing_program")
# These come and go by themselves, so whatever ran in between would get the credit.
_FLAKY = (*CODE_FAILURES, "network", "timeout", "resource", "not_found")
# A pull request's number, a hash, a file of somebody's machine, and what was computed on the spot.
_ONE_OFF = re.compile(
    r"(?:^|[/#])\d{2,}(?:/|$)|\b(?=[a-f]*\d)[0-9a-f]{7,}\b|\$\(|`"
    r"|(?:^|[=\"'])/(?:Users|home|private|var/folders)/|^/tmp/"
)


def is_safe_word(word: str) -> bool:
    """Tell whether a word may be passed on: it loosens nothing, and names no occasion or host."""
    is_setting = word.startswith("-") or "=" in word
    if _forces(word) or (is_setting and _LOOSENING.match(word)):
        return False
    return not _ONE_OFF.search(word) and not _ELSEWHERE.search(word)


def _forces(word: str) -> bool:
    option = word.partition("=")[0] if word.startswith("--") else ""
    return bool(_UNSAFE_WORD.match(word) or _DESTRUCTIVE_STEM.search(option))


def is_destructive(step: Step) -> bool:
    """Tell whether it deletes, merges, pushes, stashes or skips hooks."""
    if step.only_reads:
        return False
    if step.program.deletes or "-delete" in step.arguments:
        return True
    if step.name == "git" and step.task not in _SAFE_GIT_TASKS:
        return True
    if not set(_FORCING_ARGUMENTS.get(step.name, ())).isdisjoint(step.arguments):
        return True
    if step.task == "git fetch" and any(":" in word for word in operands(step.arguments)):
        return True  # It moves a local branch.
    words = [*(f"{given.name}=" for given in step.command.assignments), *step.command.words]
    if any(_UNSAFE_WORD.match(word or "") for word in words):
        return True
    parts = set() if step.check else _name_parts(step)
    return any(part in _DESTRUCTIVE_PARTS or _DESTRUCTIVE_STEM.search(part) for part in parts)


def command_fix(command: str, failure_class: str) -> Fix | None:
    """Return the steps of `command` that did the work, if all are safe and can be run again."""
    script = Steps(command)
    if not script.is_sound or not script.script.is_flat or any(s.inner for s in script.own):
        return None
    working = [step for step in script.own if step.effect]
    if not working or not all(_may_be_offered(step, failure_class) for step in working):
        return None
    if any(step.command.then == "||" or step.command.clause for step in working):
        return None
    last = script.own.index(working[-1])
    # An absolute folder is the project's on that day's machine.
    kept = [step for step in script.own[: last + 1] if step.effect or _enters_a_subfolder(step)]
    text = " && ".join(step.command.text for step in kept)
    return Fix(text, "command", text) if len(text) <= MAX_FIX_CHARS and "\n" not in text else None


def _enters_a_subfolder(step: Step) -> bool:
    return step.name == "cd" and not "".join(operands(step.arguments)).startswith(("/", "~", "$"))


def _may_be_offered(step: Step, failure_class: str) -> bool:
    if is_destructive(step) or step.command.heredoc or step.pipeline[0] is not step:
        return False
    if not all(word and is_safe_word(word) for word in step.command.words):
        return False
    if step.check:  # A check only looks, but a build may make what was missing.
        return step.check == BUILD and failure_class in _LACKS_SOMETHING
    if step.task in ("git add", "git commit"):
        return False
    # Prose or inline code was written for that one occasion.
    if step.shows or any(word.count(" ") > 1 for word in operands(step.arguments)):
        return False
    if "config" in step.arguments[:2]:
        is_loose = any(_LOOSENING.search(word or "") for word in step.arguments)
        return step.name == "git" and not is_loose and "--global" not in step.arguments
    parts, manages = _name_parts(step), step.program.installs or step.program.kind == "task runner"
    if parts & _SET_UP_PARTS or (manages and parts & _MANAGING_PARTS):
        return True
    # Any other program could be doing anything, but the project's own scripts are there to be run.
    words = step.command.words
    launcher = words[len(words) - len(step.arguments) - 1] or ""
    is_own = "/" in launcher and not launcher.startswith(("/", "~"))
    is_harmless = step.name in _MAKES_FILES or step.arguments[:1] == ["+x"]
    return (is_own or is_harmless or step.name in _TASK_RUNNERS) and failure_class not in _FLAKY


def _name_parts(step: Step) -> set[str]:
    """Return the parts of the words that name what it does, as in `./db.sh reset`."""
    words = operands(step.arguments)
    if step.verbs and step.verbs[-1] in ("install", "add", "get"):  # What follows are packages.
        words = []
    names = (step.name, *step.verbs, *(word.rpartition("/")[2] for word in words[:4]))
    return {part for name in names for part in parts_of(name)}
