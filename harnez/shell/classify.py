"""Work out from a command's text what it runs, and how to read its exit status."""

from harnez.shell.answers import answers_of
from harnez.shell.effects import BUILD, EDIT, LINT, TEST
from harnez.shell.markers import markers_in, may_hold_markers
from harnez.shell.masked_steps import MaskedSteps, describe_masked
from harnez.shell.masking import masking_in, matters
from harnez.shell.steps import main_step, steps_of
from harnez.shell.waiting import wait_kind


class CommandFacts:
    def __init__(self) -> None:
        self.program: str | None = None
        """The program that the call is about."""
        self.task: str | None = None
        """That program with the words that choose its job, such as `npm run build`."""
        self.exit_masked = False
        """A pipe, `;`, `||` or `if` drops the exit status of a step that matters."""
        self.masked_steps: MaskedSteps | None = None
        """If so, what to look for in the output."""
        self.one_is_answer = False
        """Exit status 1 can only mean "no match" or "they differ"."""
        self.two_is_answer = False
        """So can exit status 2, as in `ls a b 2>/dev/null`."""
        self.silent_one_is_answer = False
        """Exit status 1 means that if nothing was printed, as in `test -f x && make`."""
        self.expected = False
        """A marker declares that it may fail."""
        self.runs_exec = False
        self.runs_rate = False
        self.only_rates = False
        """It does nothing but `harnez rate`, and so is not counted as a call."""
        self.effect: str | None = None
        """What it may change; see effects.py."""
        self.is_check = False
        """It runs tests or a build, and edits nothing afterwards."""
        self.check_kind: str | None = None
        """The first of `test`, `build` and `lint` that it runs."""
        self.wait_kind: str | None = None
        """Set if it only waits or looks at a job; see waiting.py."""


def classify(text: str, *, errexit_works: bool = True) -> CommandFacts:
    """Return a command's facts. `errexit_works` is False for a host that ignores `set -e`."""
    script, facts = steps_of(text), CommandFacts()
    steps, main = script.all, main_step(script.all)
    if main and main.name:
        facts.program, facts.task = main.name, main.task
    facts.expected = may_hold_markers(text) and markers_in(script.script.commands).expected
    masking = masking_in(script, errexit_works)
    facts.exit_masked = any(matters(step, main) for step in masking.dropped.intersection(steps))
    if facts.exit_masked:
        facts.masked_steps = describe_masked(script, masking, facts.expected)
    facts.one_is_answer, facts.two_is_answer, facts.silent_one_is_answer = answers_of(script)
    facts.runs_exec = any("harnez exec" in step.wrappers for step in script.own + steps)
    rates = [step for step in steps if step.name == "harnez" and step.arguments[:1] == ["rate"]]
    if rates:
        facts.runs_rate = True
        facts.only_rates = all(step in rates or step.name == "cd" for step in steps)
    for step in steps:
        facts.effect = EDIT if step.effect == EDIT else facts.effect or step.effect
        facts.is_check = step.effect != EDIT and (facts.is_check or step.check in (TEST, BUILD))
    if checks := {step.check for step in steps if step.check}:
        facts.check_kind = min(checks, key=(TEST, BUILD, LINT).index)
    facts.wait_kind = wait_kind(steps)
    return facts
