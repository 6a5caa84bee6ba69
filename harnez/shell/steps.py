"""Read a command as steps: each simple command, with what is known of its program."""

from __future__ import annotations

from functools import lru_cache

from harnez.shell.effects import (
    BUILD,
    EDIT,
    LINT,
    TEST,
    check_kind,
    displays,
    effect_of,
)
from harnez.shell.parse import Command, parse, shorten
from harnez.shell.programs import FILLER, MAIN, SET_UP, program_named
from harnez.shell.words import Words, operands, peel, shell_text, verbs_of

MAX_NAME_CHARS = 100
_MAX_SHELL_DEPTH = 4
_NOWHERE = "/dev/null"


class Step:
    """A simple command in its place in a script. Steps are shared, so do not change one."""

    def __init__(self, command: Command, pipeline: list[Step], depth: int = 0) -> None:
        self.command = command
        self.pipeline = pipeline
        """The steps that `|` joins it with, itself among them."""
        self.wrappers, self.name, self.arguments, self.verbs, self.check, self.effect, shows = (
            _read_words(*command.words)
        )
        self.shows = shows
        """It displays files, logs, diffs or search hits."""
        self.program = program_named(self.name)
        self.task = " ".join((self.name, *self.verbs))
        self.is_filler = self.program.rank in (FILLER, SET_UP)
        self.runs_a_variable = not self.name and bool(command.words)
        self.is_filter = bool(pipeline) and self.program.kind in ("reader", "interpreter")
        """It only works on what the step before it prints."""
        self.output_file, self.error_file = _redirection(command.redirects)
        self.hides_errors = self.error_file == _NOWHERE
        if self._writes_a_file():
            self.effect = EDIT
        self.only_reads = self.effect is None and not self.check
        script = shell_text(self.name, self.arguments) if depth else None
        self.inner = Steps(*shorten(script), depth - 1) if script else None
        """The script of a `bash -c`."""
        pipeline.append(self)

    def _writes_a_file(self) -> bool:
        if self.name == "tee":
            files = operands(self.arguments)
        elif self.output_file and self.program.prints:
            files = [self.output_file]
        else:
            return False
        keeps_a_log = bool(self.pipeline) and bool(self.pipeline[0].check)
        return not keeps_a_log and any(not file.startswith("/dev/") for file in files)

    def expanded(self) -> list[Step]:
        """Return the steps of its script if it is a `bash -c`, and otherwise itself."""
        return (self.inner and self.inner.all) or [self]


class Steps:
    """The steps of one script."""

    def __init__(self, text: str, is_whole: bool, depth: int) -> None:
        self.script = parse(text)
        self.is_sound = is_whole and self.script.is_sound
        self.own: list[Step] = []
        """Without those in `$(…)` or in the script of a `bash -c`."""
        self.captured: list[Step] = []
        """The checks in `$(…)`."""
        pipeline: list[Step] = []
        for command in self.script.commands:
            if command.inside != "substitution":
                self.own.append(Step(command, pipeline, depth))
                pipeline = pipeline if command.then == "|" else []
            elif (step := Step(command, [])).check:
                self.captured.append(step)
        self.all = self.captured + [each for step in self.own for each in step.expanded()]
        """Every step, with the steps of its script in place of a `bash -c`."""


# One command is read for its facts, its signature, its jobs and its fix.
_cached_steps = lru_cache(maxsize=2048)(Steps)


def steps_of(command: str) -> Steps:
    return _cached_steps(*shorten(command), _MAX_SHELL_DEPTH)


@lru_cache(maxsize=2048)  # Most steps come again in other commands, as `tail -5` does.
def _read_words(
    *words: str | None,
) -> tuple[list[str], str, Words, list[str], str | None, str | None, bool]:
    """Return the wrappers, name, arguments, verbs, check and effect, and whether it displays."""
    *layers, (name, arguments) = peel(list(words))
    # `time (a; b)` reads as a word, and `npx tsc@5` holds a version.
    name = "" if ")" in name else name.partition("@")[0][:MAX_NAME_CHARS]
    verbs = verbs_of(name, arguments)
    check = check_kind(name, arguments, verbs)
    effect = effect_of(name, arguments, verbs, check)
    wrappers = [wrapper for wrapper, _ in layers]
    return wrappers, name, arguments, verbs, check, effect, displays(name, arguments, verbs)


def main_step(steps: list[Step]) -> Step | None:
    """Return the step that a call is about.

    The first step of the lowest rank gives the program. Of its steps the last test, build or lint
    counts, else the last that changes something: `git add . && git commit` is about the commit.
    """
    if len(steps) <= 1:
        return steps[0] if steps else None
    first = min(steps, key=_rank)
    alike = [step for step in steps if step.name == first.name]
    for kind in (TEST, BUILD, LINT):
        if checks := [step for step in alike if step.check == kind]:
            return checks[-1]
    return ([step for step in alike if step.effect] or [first])[-1]


def _rank(step: Step) -> int:
    if not step.name:
        return SET_UP + 1
    return MAIN if step.check else step.program.rank


def _redirection(redirects: tuple[str, ...]) -> tuple[str | None, str | None]:
    """Return the files that take the output and the errors."""
    output, errors = None, None
    for redirect in redirects:
        streams, arrow, rest = redirect.partition(">")
        target = "".join(rest.lstrip(">|").split()[:1]).strip("'\"")
        if not arrow or streams not in ("", "1", "2", "&"):
            continue
        if target.startswith("&"):
            errors = output if streams == "2" else errors
        else:
            output = output if streams == "2" else target
            errors = target if streams in ("2", "&") else errors
    return output, errors
