"""Find the steps whose exit status a command drops, and those whose failure it handles."""

from __future__ import annotations

from typing import NamedTuple

from harnez.shell.answers import is_question
from harnez.shell.effects import EDIT
from harnez.shell.steps import Step, Steps
from harnez.shell.words import Words

_CONDITIONS = ("if", "elif", "while", "until")
_MAX_HANDLER_STEPS = 4


class Masking(NamedTuple):
    dropped: set[Step]
    """Their exit status does not reach the caller."""
    handled: set[Step]
    """`||`, `if`, `while` or `!` takes their failure into account, or their status is printed."""


class _Options(NamedTuple):
    """`set -e` and `set -o pipefail`, as they stand at one step."""

    errexit: bool = False
    pipefail: bool = False

    def after(self, words: Words) -> _Options:
        """Return the options after a `set`, or a shell's start, with these arguments."""
        (errexit, pipefail), turns_on = self, False
        for word in filter(None, words):
            if word[0] in "-+" and word[1:].isalpha():
                turns_on = word[0] == "-"
                errexit = turns_on if "e" in word else errexit
            elif word == "errexit":
                errexit = turns_on
            elif word == "pipefail":
                pipefail = turns_on
        return _Options(errexit, pipefail)


def masking_in(steps: Steps, errexit_works: bool, flags: Words | None = None) -> Masking:
    """Follow each step's exit status, in one pass from the last step to the first.

    `flags` are the arguments of the shell that runs the steps.
    """
    own, masking = steps.own, Masking(set(steps.captured), set())
    options, current = [], _Options().after(flags or [])
    for step in own:
        current = current.after(step.arguments) if step.name == "set" else current
        options.append(current)
    breaks = (at for at, step in enumerate(own[:-1]) if step.command.then in ("", "&"))
    last_break = max(breaks, default=-1)
    # What becomes of a failure of the pipeline that follows, if `&&` leads to it.
    dropped = handled = False
    printed = ""
    after_compound = dropped, handled
    for at in reversed(range(len(own))):
        step, then = own[at], own[at].command.then
        following = own[at + 1 : at + 1 + _MAX_HANDLER_STEPS]
        errexit = errexit_works and options[at].errexit
        if then == "||":
            dropped = handled = not _passes_it_on(following, is_handler=True)
        elif then == "&&":
            if following and following[0].command.inside and not step.command.inside:
                dropped, handled = after_compound
            # `set -e` spares all but the last command of an `&&` list.
            dropped = dropped or (errexit and at < last_break)
        elif then != "|":
            is_kept = not following or errexit or _passes_it_on(following, is_handler=False)
            dropped, handled = not is_kept or then == "&", False
        if then not in ("&&", "|"):
            printed = _status_printed(following) if not then else ""
        if step.command.inside and not (following and following[0].command.inside):
            after_compound = dropped, handled
        is_tested = step.command.clause in _CONDITIONS or step.pipeline[0].command.negated
        is_repeated = step.command.clause == "do" and then != "||" and not errexit
        is_dropped, is_handled = dropped or is_tested or is_repeated, handled or is_tested
        is_piped_away = then == "|" and not options[at].pipefail
        if is_piped_away:
            is_dropped = not _exits_with_pipestatus(own, at)
            # In `make | grep x || echo none`, it is the search that is asked about.
            is_handled = is_handled and not is_question(step.pipeline[-1])
        is_handled |= printed == "pipestatus" or (printed == "$?" and not is_piped_away)
        inner = step.inner.all if step.inner else []
        if step.inner:
            # A shell of its own obeys `set -e`, whatever the host does to the outer one.
            within = masking_in(step.inner, True, step.arguments)
            masking.dropped.update(within.dropped)
            masking.handled.update(within.handled)
        if is_handled:
            masking.handled.update([step], set(inner) - masking.dropped)
        if is_dropped:
            masking.dropped.update([step], inner)
    return masking


def _status_printed(following: list[Step]) -> str:
    """Return `$?` or `pipestatus` if the steps that follow a command print that, else nothing."""
    text = following[0].command.text.lower() if following else ""
    status = "pipestatus" if "pipestatus" in text else "$?" if "$?" in text else ""
    if not status:
        return ""
    # `code=$?; cat log; echo $code` prints it too.
    names = [each.name for each in following[0].command.assignments]
    printers = [step for step in following if step.name in ("echo", "printf")]
    is_kept = any(name in step.command.text for name in names for step in printers)
    return status if is_kept or following[0] in printers else ""


def _passes_it_on(following: list[Step], is_handler: bool) -> bool:
    """Recognise `; exit $?`, `; code=$?; …; exit $code` and `|| { echo …; exit 1; }`."""
    for at, step in enumerate(following):
        if step.name == "exit":
            if is_handler:
                return step.arguments != ["0"]
            keeps_status = at == 0 or "=$?" in following[0].command.text
            return keeps_status and step.arguments in ([], [None])
        if is_handler and step.name == "false":
            return True
        if is_handler and not step.command.inside and step.command.then != "&&":
            return False
    return False


def _exits_with_pipestatus(own: list[Step], at: int) -> bool:
    last = own[-1]
    is_next = len(own) > 1 and own[-2].pipeline is own[at].pipeline
    return is_next and last.name == "exit" and "pipestatus" in last.command.text.lower()


def matters(step: Step, main: Step | None) -> bool:
    """Tell whether this step's failure is the call's, unlike that of an `ls` beside the work."""
    if step.is_filler:
        return False
    if step is main or step.check:
        return True
    writes_text = step.effect == EDIT and step.program.kind == "reader"
    return bool(step.effect) and not (step.is_filter or step.program.tidies or writes_text)
