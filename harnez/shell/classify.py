"""What the text of a shell command says about it: its program, and how to read its status."""

from __future__ import annotations

from harnez.shell.effects import EDIT, effect_of, is_check
from harnez.shell.markers import markers_in, may_hold_markers
from harnez.shell.parse import Command, parse
from harnez.shell.programs import FILLER, SET_UP, program_named
from harnez.shell.wrappers import Words, peel, shell_text

_MAX_PROGRAM_CHARS = 100
_MAX_SHELL_DEPTH = 4


class CommandFacts:
    def __init__(self) -> None:
        self.program: str | None = None
        """The program that the call is about."""
        self.exit_masked = False
        """A pipe, `;` or `||` drops the exit status of that program, or of the last check."""
        self.one_is_answer = False
        """Exit status 1 can only mean "no match" or "they differ"."""
        self.expected = False
        """A marker declares that it may fail."""
        self.runs_exec = False
        self.runs_rate = False
        self.only_rates = False
        """It does nothing but `harnez rate`, and so is no call."""
        self.effect: str | None = None
        """What it may change; see effects.py."""
        self.is_check = False
        """It runs tests or a build, and edits nothing afterwards."""


class _Step:
    __slots__ = ("arguments", "command", "name", "program", "wrappers")

    def __init__(self, command: Command) -> None:
        *wrappers, (self.name, self.arguments) = peel(command.words)
        self.wrappers = [name for name, _ in wrappers]
        self.program = program_named(self.name)
        self.command = command


def classify(text: str, depth: int = _MAX_SHELL_DEPTH) -> CommandFacts:
    script = parse(text)
    steps = [_Step(c) for c in script.commands if c.inside != "substitution"]
    main = min(steps, key=lambda step: (not step.name, step.program.rank), default=None)
    rates = [step for step in steps if step.name == "harnez" and step.arguments[:1] == ["rate"]]
    effects = [effect_of(step.name, step.arguments, step.command.redirected) for step in steps]
    last_edit = max((at for at, effect in enumerate(effects) if effect == EDIT), default=-1)
    checks = [step for step in steps[last_edit + 1 :] if is_check(step.name, step.arguments)]
    facts = CommandFacts()
    facts.program = main.name[:_MAX_PROGRAM_CHARS] if main and main.name else None
    # In `ruff check . && pytest | tail`, the tests matter as much as what comes first.
    facts.exit_masked = any(_is_masked(step, steps) for step in (main, *checks[-1:]) if step)
    facts.one_is_answer = script.is_sound and _one_is_answer(steps)
    facts.expected = may_hold_markers(text) and markers_in(script.commands).expected
    facts.runs_exec = any("harnez exec" in step.wrappers for step in steps)
    facts.runs_rate = bool(rates)
    facts.only_rates = bool(rates) and all(step.name == "cd" or step in rates for step in steps)
    facts.effect = EDIT if EDIT in effects else next(filter(None, effects), None)
    facts.is_check = bool(checks)
    if main and depth and (inner_text := shell_text(main.name, main.arguments)):
        _add_inner(facts, classify(inner_text, depth - 1), main, is_alone=len(steps) == 1)
    return facts


def _add_inner(facts: CommandFacts, inner: CommandFacts, shell: _Step, is_alone: bool) -> None:
    """Take in the script of a `bash -c`."""
    facts.program = inner.program or facts.program
    facts.exit_masked |= inner.exit_masked
    facts.runs_exec |= inner.runs_exec
    facts.runs_rate |= inner.runs_rate
    facts.is_check |= inner.is_check
    if is_alone:
        facts.one_is_answer |= inner.one_is_answer and not shell.command.redirected
        facts.only_rates |= inner.only_rates
        facts.effect = inner.effect


def _options_set(steps: list[_Step]) -> tuple[bool, bool]:
    """Tell whether `set -e` and `set -o pipefail` are among `steps`."""
    words = [word or "" for step in steps if step.name == "set" for word in step.arguments]
    errexit = "errexit" in words or any(word[:1] == "-" and "e" in word for word in words)
    return errexit, "pipefail" in words


def _is_masked(main: _Step, steps: list[_Step]) -> bool:
    if main.program.rank in (FILLER, SET_UP):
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
    if last.command.inside or last.command.redirected or "sudo" in last.wrappers:
        return False
    before = [step.command.then for step in steps[:-1] if step.command.then != "|"]
    # After `&&` the status may be that of the command before.
    return before[-1:] != ["&&"] and _is_question(last.name, last.arguments)


def _is_question(name: str, arguments: Words) -> bool:
    if name == "git":
        asks = "--quiet" in arguments or "--exit-code" in arguments
        return arguments[:1] == ["grep"] or (arguments[:1] == ["diff"] and asks)
    return program_named(name).answers
