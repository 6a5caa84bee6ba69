"""What the text of a shell command says about it: its program, and how to read its status."""

from harnez.shell.answers import Answers
from harnez.shell.effects import BUILD, EDIT, LINT, TEST
from harnez.shell.markers import markers_in, may_hold_markers
from harnez.shell.masking import mark_statuses, matters
from harnez.shell.steps import Steps, main_step
from harnez.shell.waiting import wait_kind
from harnez.shell.watch import Watch, watch_for


class CommandFacts:
    def __init__(self) -> None:
        self.program: str | None = None
        """The program that the call is about."""
        self.task: str | None = None
        """That program with the words that choose its job, such as `npm run build`."""
        self.exit_masked = False
        """A pipe, `;`, `||` or `if` drops the exit status of a step that matters."""
        self.watch: Watch | None = None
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
        """It does nothing but `harnez rate`, and so is no call."""
        self.effect: str | None = None
        """What it may change; see effects.py."""
        self.is_check = False
        """It runs tests or a build, and edits nothing afterwards."""
        self.check_kind: str | None = None
        """The first of `test`, `build` and `lint` that it runs."""
        self.wait_kind: str | None = None
        """Set if it only waits or looks at a job; see waiting.py."""


def classify(text: str, *, errexit_works: bool = True) -> CommandFacts:
    """`errexit_works` is False for a host that runs the command where `set -e` has no effect."""
    script = Steps(text)
    mark_statuses(script, errexit_works)
    steps = script.flattened()
    main = main_step(steps)
    facts = CommandFacts()
    if main and main.name:
        facts.program, facts.task = main.name, main.task
    facts.expected = may_hold_markers(text) and markers_in(script.script.commands).expected
    facts.exit_masked = any(step.is_dropped and matters(step, main) for step in steps)
    if facts.exit_masked:
        facts.watch = watch_for(script, steps, facts.expected)
    answers = Answers(script)
    facts.one_is_answer, facts.two_is_answer = answers.one, answers.two
    facts.silent_one_is_answer = answers.silent_one
    facts.runs_exec = any("harnez exec" in step.wrappers for step in (*script.own, *steps))
    rates = [step.name == "harnez" and step.arguments[:1] == ["rate"] for step in steps]
    facts.runs_rate = any(rates)
    facts.only_rates = any(rates) and sum(rates) == sum(step.name != "cd" for step in steps)
    effects = [step.effect for step in steps]
    facts.effect = EDIT if EDIT in effects else next(filter(None, effects), None)
    last_edit = max((at for at, effect in enumerate(effects) if effect == EDIT), default=-1)
    facts.is_check = any(step.check in (TEST, BUILD) for step in steps[last_edit + 1 :])
    checks = {step.check for step in steps}
    facts.check_kind = next((kind for kind in (TEST, BUILD, LINT) if kind in checks), None)
    facts.wait_kind = wait_kind(steps)
    return facts
