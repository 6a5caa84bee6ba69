"""What the text of a shell command says about it: its program, and how to read its status."""

from __future__ import annotations

from harnez.capture.effects import EDIT, effect_of, is_check
from harnez.capture.launchers import Words, peel, shell_text
from harnez.capture.markers import markers_in, may_hold_markers
from harnez.capture.shell import Command, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    class Facts(TypedDict):
        program: str | None
        exit_masked: bool  # The main program's status is dropped by a pipe, `;` or `||`.
        one_is_answer: bool  # Exit status 1 can only mean "no match" or "they differ".
        expected: bool
        runs_exec: bool
        runs_rate: bool
        only_rates: bool
        effect: str | None  # What it may change; see effects.py.
        is_check: bool  # It runs tests or a build, and edits nothing afterwards.


_SET_UP = {"", "cd", "pushd", "popd", "export", "unset", "set", "source", ".", "local", "declare"}
_FILLER = {"echo", "printf", "true", ":", "sleep", "mkdir", "test", "[", "exit", "trap", "wait"}
# In `git add . && pytest`, these say more about the call than what comes first.
_BUILDERS = {
    *("pytest", "tox", "nox", "unittest", "mypy", "pyright", "ruff", "make", "cmake", "ninja"),
    *("npm", "pnpm", "yarn", "bun", "tsc", "jest", "vitest", "eslint", "cargo", "go", "mvn"),
    *("gradle", "gradlew", "dotnet", "gcc", "g++", "clang", "rspec", "bazel", "ctest", "just"),
}
_QUESTIONS = {"grep", "egrep", "fgrep", "rg", "ag", "diff", "cmp", "test", "[", "pgrep", "which"}
_LONGEST_PROGRAM = 100


class _Step:
    __slots__ = ("arguments", "command", "launchers", "name")

    def __init__(self, command: Command) -> None:
        *launchers, (self.name, self.arguments) = peel(command.words)
        self.launchers = [name for name, _ in launchers]
        self.command = command


def facts_of(text: str, depth: int = 4) -> Facts:
    script = parse(text)
    steps = [_Step(c) for c in script.commands if c.inside != "substitution"]
    main = _main(steps)
    rates = [step.name == "harnez" and step.arguments[:1] == ["rate"] for step in steps]
    others = [step for step, is_rate in zip(steps, rates, strict=True) if not is_rate]
    effects = [effect_of(step.name, step.arguments, step.command.redirected) for step in steps]
    edited_by = max((at for at, effect in enumerate(effects) if effect == EDIT), default=-1)
    checks = [step for step in steps[edited_by + 1 :] if is_check(step.name, step.arguments)]
    facts: Facts = {
        "program": main.name[:_LONGEST_PROGRAM] or None if main else None,
        # In `ruff check . && pytest | tail`, the tests matter as much as what comes first.
        "exit_masked": any(_is_masked(step, steps) for step in filter(None, [main, *checks[-1:]])),
        "one_is_answer": script.is_sound and _one_is_answer(steps),
        "expected": may_hold_markers(text) and markers_in(script.commands).expected,
        "runs_exec": any("harnez exec" in step.launchers for step in steps),
        "runs_rate": any(rates),
        "only_rates": any(rates) and all(step.name == "cd" for step in others),
        "effect": EDIT if EDIT in effects else next(filter(None, effects), None),
        "is_check": bool(checks),
    }
    if main and depth and (inner_text := shell_text(main.name, main.arguments)):
        inner, alone = facts_of(inner_text, depth - 1), len(steps) == 1
        facts["program"] = inner["program"] or facts["program"]
        facts["exit_masked"] |= inner["exit_masked"]
        facts["runs_exec"] |= inner["runs_exec"]
        facts["runs_rate"] |= inner["runs_rate"]
        facts["one_is_answer"] |= alone and inner["one_is_answer"] and not main.command.redirected
        facts["only_rates"] |= alone and inner["only_rates"]
        facts["effect"] = inner["effect"] if alone else facts["effect"]
        facts["is_check"] |= inner["is_check"]
    return facts


def _main(steps: list[_Step]) -> _Step | None:
    def rank(step: _Step) -> tuple[bool, ...]:
        name = step.name
        return (not name, name in _SET_UP, name in _FILLER, name not in _BUILDERS)

    return min(steps, key=rank, default=None)


def _options_set(steps: list[_Step]) -> tuple[bool, bool]:
    """Tell whether `set -e` and `set -o pipefail` are among `steps`."""
    words = [word or "" for step in steps if step.name == "set" for word in step.arguments]
    errexit = "errexit" in words or any(word[:1] == "-" and "e" in word for word in words)
    return errexit, "pipefail" in words


def _is_masked(main: _Step, steps: list[_Step]) -> bool:
    if main.name in _SET_UP or main.name in _FILLER:
        return False
    at = steps.index(main)
    errexit, pipefail = _options_set(steps[:at])
    if main.command.then == "&" or (main.command.then == "|" and not pipefail):
        return True
    for step, following in zip(steps[at:], steps[at + 1 :], strict=False):
        if step.command.then == "||" or (step.command.then in ("", "&") and not errexit):
            passes_it_on = following.name == "exit" and following.arguments != ["0"]
            return not (passes_it_on or following.name == "false")
    return False


def _one_is_answer(steps: list[_Step]) -> bool:
    if not steps or any(_options_set(steps)) or any(step.name == "exit" for step in steps):
        return False
    last = steps[-1]
    if last.command.inside or last.command.redirected or "sudo" in last.launchers:
        return False
    before = [step.command.then for step in steps[:-1] if step.command.then != "|"]
    # After `&&` the status may be that of the command before.
    return before[-1:] != ["&&"] and _is_question(last.name, last.arguments)


def _is_question(name: str, arguments: Words) -> bool:
    if name == "git":
        asks = "--quiet" in arguments or "--exit-code" in arguments
        return arguments[:1] == ["grep"] or (arguments[:1] == ["diff"] and asks)
    return name in _QUESTIONS or name == "command"
