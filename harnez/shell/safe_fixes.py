"""The allow-list of fixes: `may_pass_on` decides what one agent's success may teach another.

A fix is a known set-up task, or the same job started another way. All else is refused.
"""

import re
from typing import Literal, NamedTuple

from harnez.shell.effects import DRY_OPTIONS, EDIT, check_kind
from harnez.shell.known_tasks import (
    INSIDE,
    is_harmless,
    is_launcher,
    is_set_up,
    is_tool_path,
)
from harnez.shell.programs import program_named
from harnez.shell.steps import Step, Steps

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


class Fix(NamedTuple):
    text: str
    """It reads well after "fixed by: "."""
    kind: Kind
    value: str
    """What to run, add or drop."""


_PLACE = rf"(?:(?:\$PWD|\$\{{PWD\}}|\$\(pwd\))(?:/{INSIDE})?|{INSIDE})"
_INSTALLED = rf"(?:\$HOME|~|/usr|/opt|/Library)/{INSIDE}"
_ENTRY = rf"(?:{_PLACE}|{_INSTALLED}|\$(?P=name)|\$\{{(?P=name)\}})"
# Anybody can write to /tmp, so it may hold a cache but is no place to look for programs.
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
    steps = Steps(job).own[:1]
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
            is_same = not program or (is_tool_path(program) and _is_same_program(wrong, program))
            return is_launcher(words) and is_same
        case "drop_wrapper":
            is_named = fix.text == f"dropping {fix.value}" or (fix.text == job and is_harmless_job)
            return is_named and bool(re.fullmatch(r"[\w./ -]+", fix.value))
        case "program":
            # Of two scripts with one name in two folders, each may serve another system.
            had_no_path = "/" not in wrong.removeprefix("./") and re.fullmatch(INSIDE, fix.value)
            is_placed = is_tool_path(fix.value) or bool(had_no_path)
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
    step = Steps(job).own[0]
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
    script = Steps(command)
    is_plain = command == " && ".join(step.command.text for step in script.own)
    return script.is_sound and is_plain and all(map(_sets_up, script.own))


def _sets_up(step: Step) -> bool:
    if step.name == "cd":
        return bool(re.fullmatch(f"cd {INSIDE}", step.command.text))
    written = step.command.text.split()[: len(step.command.assignments)]
    return is_set_up(step) and not step.command.redirects and all(map(is_locating, written))
