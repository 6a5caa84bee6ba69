"""Read a command as steps: each simple command, with what is known of its program."""

from __future__ import annotations

from harnez.shell.effects import (
    BUILD,
    EDIT,
    LINT,
    SHOWING_VERBS,
    TEST,
    check_kind,
    effect_of,
    reading_verb,
)
from harnez.shell.parse import Command, parse, shorten
from harnez.shell.programs import FILLER, MAIN, SET_UP, program_named
from harnez.shell.words import operands, peel, shell_text, verbs_of

MAX_NAME_CHARS = 100
_MAX_SHELL_DEPTH = 4
_NOWHERE = "/dev/null"


class Step:
    def __init__(self, command: Command, pipeline: list[Step]) -> None:
        self.command = command
        *wrappers, (name, self.arguments) = peel(command.words)
        self.wrappers = [wrapper for wrapper, _ in wrappers]
        # `time (a; b)` reads as a word, and `npx tsc@5` holds a version.
        self.name = "" if ")" in name else name.partition("@")[0][:MAX_NAME_CHARS]
        self.program = program_named(self.name)
        self.verbs = verbs_of(self.name, self.arguments)
        self.pipeline = pipeline
        """The steps that `|` joins it with, itself among them."""
        self.is_filter = bool(pipeline) and self.program.kind in ("reader", "interpreter")
        """It only works on what the step before it prints."""
        self.output_file, self.error_file = _redirection(command.redirects)
        self.hides_errors = self.error_file == _NOWHERE
        self.check = check_kind(self.name, self.arguments, self.verbs)
        self.effect = EDIT if self._writes_a_file() else self._own_effect()
        self.inner: Steps | None = None
        """The script of a `bash -c`."""
        self.is_dropped = False
        """Its exit status does not reach the caller. `masking.py` sets this and the next."""
        self.is_handled = False
        """`||`, `if`, `while` or `!` takes its failure into account, or its status is printed."""

    def _own_effect(self) -> str | None:
        return effect_of(self.name, self.arguments, self.verbs, self.check)

    def _writes_a_file(self) -> bool:
        if self.name == "tee":
            files = operands(self.arguments)
        else:
            files = [self.output_file] if self.program.prints and self.output_file else []
        keeps_a_log = bool(self.pipeline) and bool(self.pipeline[0].check)
        return not keeps_a_log and any(not file.startswith("/dev/") for file in files)

    @property
    def rank(self) -> int:
        if not self.name:
            return SET_UP + 1
        return MAIN if self.check else self.program.rank

    @property
    def is_filler(self) -> bool:
        return self.program.rank in (FILLER, SET_UP)

    @property
    def only_reads(self) -> bool:
        return self.effect is None and not self.check

    @property
    def shows(self) -> bool:
        """It displays files, logs, diffs or search hits."""
        if self.name == "ssh" or "exec" in self.verbs:
            remote = (word.partition(" ")[0] for word in operands(self.arguments))
            return any(program_named(name).shows for name in remote)
        if self.name == "unzip":
            return "-p" in self.arguments or "-c" in self.arguments
        verb = reading_verb(self.name, self.arguments, self.verbs)
        return self.program.shows or verb in SHOWING_VERBS

    @property
    def task(self) -> str:
        return " ".join((self.name, *self.verbs))


class Steps:
    """The steps of one script."""

    def __init__(self, text: str, depth: int = _MAX_SHELL_DEPTH) -> None:
        text, is_whole = shorten(text)
        self.script = parse(text)
        self.is_sound = is_whole and self.script.is_sound
        self.own: list[Step] = []
        """Without those in `$(…)` or in the script of a `bash -c`."""
        self.captured: list[Step] = []
        """The checks in `$(…)`."""
        pipeline: list[Step] = []
        for command in self.script.commands:
            if command.inside == "substitution":
                self.captured += [step for step in [Step(command, [])] if step.check]
                continue
            step = Step(command, pipeline)
            pipeline.append(step)
            self.own.append(step)
            if command.then != "|":
                pipeline = []
            if depth and (inner := shell_text(step.name, step.arguments)):
                step.inner = Steps(inner, depth - 1)
        for step in self.captured:
            step.pipeline.append(step)
            step.is_dropped = True

    def flattened(self) -> list[Step]:
        """Return every step, with the steps of its script in place of a `bash -c`."""
        steps = list(self.captured)
        for step in self.own:
            steps += (step.inner and step.inner.flattened()) or [step]
        return steps


def main_step(steps: list[Step]) -> Step | None:
    """Return the step that a call is about.

    The first step of the lowest rank gives the program. Of its steps the last test, build or lint
    counts, else the last that changes something: `git add . && git commit` is about the commit.
    """
    first = min(steps, key=lambda step: step.rank, default=None)
    if first is None:
        return None
    alike = [step for step in steps if step.name == first.name]
    for kind in (TEST, BUILD, LINT):
        if checks := [step for step in alike if step.check == kind]:
            return checks[-1]
    return ([step for step in alike if step.effect] or [first])[-1]


def _redirection(redirects: list[str]) -> tuple[str | None, str | None]:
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
