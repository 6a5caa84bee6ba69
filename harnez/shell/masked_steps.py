"""Describe the steps whose exit status a command drops, for reading its output.

A description is stored between a call's start and its end, so of the command's text it holds only
the names of programs. `harnez.failures.output` reads the output by it.
"""

from itertools import pairwise
from typing import TypedDict

from harnez.shell.answers import is_question, is_quiet_look
from harnez.shell.effects import EDIT, INLINE_OPTIONS
from harnez.shell.masking import Masking
from harnez.shell.steps import Step, Steps
from harnez.shell.words import is_plain_word, operands


class MaskedSteps(TypedDict, total=False):
    """A key that would be empty is left out."""

    masked: list[str]
    """The kind of each step whose status is dropped: `test`, `build`, `lint`, `run` for any
    other program, `script` for code that is given inline, `query` for a program that is asked
    to display something, and `read` for a tool such as `cat`."""
    handled: list[str]
    """The same, for the steps whose failure is expected."""
    programs: list[str]
    """The programs of `masked`, and of their pipelines."""
    shows: bool
    """A step displays files, logs, diffs or search hits."""
    head: int
    """With this many lines or more, the output may lack its end."""
    tail: int
    """With this many lines or more, the output may lack its start."""
    filtered: bool
    """A line that reports a failure may have been taken out."""
    searched: bool
    """Lines were picked by a search, which may have kept those that report failures."""
    speaks_on_failure: bool
    """Each masked step would have said something if it had failed."""
    checked: bool
    """A check ran whose own status the call kept."""
    exits_openly: bool
    """No status is dropped, so the output is read only for a sign that the checks ran."""
    echoes_status: bool
    """An `echo` prints the status of the masked step before it."""
    looks: bool
    """Each step with a glob looks for something that may be absent, as `ls a* 2>/dev/null` does."""


MAX_LISTED = 12
_DEFAULT_LINES = 10
_RESULT_WORDS = ("fail", "error", "fatal", "pass", "not found", "success")
_PASSING_THROUGH = ("head", "tail", "tee", "cat", "sort", "uniq", "nl", "less")


def describe_masked(script: Steps, masking: Masking, expected: bool) -> MaskedSteps | None:
    steps = script.all
    dropped = [step for step in steps if step in masking.dropped and _can_fail(step)]
    handled = [step for step in dropped if step in masking.handled or expected]
    masked = [step for step in dropped if step not in handled]
    working = [step for step in dropped if _kind(step) not in ("read", "query")]
    if not masked and not working:
        return None
    logs = {step.output_file for step in working}
    displays = [step for step in steps if not step.is_filter and _displays(step)]
    own_logs = [step for step in displays if not logs.isdisjoint(operands(step.arguments))]
    globbing = list(filter(_has_glob, steps))
    found: MaskedSteps = {
        "masked": _kinds(masked),
        "handled": _kinds(handled),
        "programs": _names([each for step in masked for each in (step, *step.pipeline)]),
        "shows": len(own_logs) < len(displays),
        "checked": any(step.check and step not in masking.dropped for step in steps),
        "echoes_status": _echoes_status(steps),
        "looks": bool(globbing) and all(map(is_quiet_look, globbing)),
    }
    # What follows a `bash -c` filters the steps inside it.
    sources = [*(working or dropped), *(step for step in script.own if step.inner)]
    pipelines = {id(step.pipeline): step.pipeline for step in sources}.values()
    _add_filters(found, [*own_logs, *(step for steps in pipelines for step in steps[1:])])
    is_unseen = any(step.output_file for step in working) and not own_logs
    if is_unseen or script.captured or not script.is_sound:
        found["filtered"] = True
    found["speaks_on_failure"] = bool(working) and all(map(_speaks_if_it_fails, working))
    return {key: value for key, value in found.items() if value}  # type: ignore[return-value]


def _can_fail(step: Step) -> bool:
    if step.is_filler:
        return step.name == "cd"
    return not (step.is_filter and step.name in _PASSING_THROUGH)


def _has_glob(step: Step) -> bool:
    unquoted = step.command.text.replace("'", '"').split('"')[::2]
    return "*" in "".join(unquoted)


def _kind(step: Step) -> str:
    if step.check:
        return step.check
    if step.program.kind == "reader" or step.program.tidies:
        return "read"
    if step.shows or (step.only_reads and step.program.verbs):
        return "query"
    is_inline = step.command.heredoc or not INLINE_OPTIONS.isdisjoint(step.arguments[:2])
    return "script" if step.program.kind == "interpreter" and is_inline else "run"


def _kinds(steps: list[Step]) -> list[str]:
    """List the kinds of the steps. Each check is listed, since each has to be seen to pass."""
    checks = [step.check for step in steps if step.check][:MAX_LISTED]
    return checks + sorted({_kind(step) for step in steps if not step.check})


def _names(steps: list[Step]) -> list[str]:
    names = (name for step in steps for name in (step.name, *step.wrappers))
    plain = (name for name in dict.fromkeys(names) if is_plain_word(name.replace(".", "")))
    return list(plain)[:MAX_LISTED]


def _displays(step: Step) -> bool:
    if step.output_file or step.effect == EDIT:
        return False
    if step.name in ("echo", "printf"):
        text = step.command.text.lower()
        return "$?" not in text and any(word in text for word in _RESULT_WORDS)
    return step.shows


def _add_filters(found: MaskedSteps, filters: list[Step]) -> None:
    for step in filters:
        if step.name == "head" and (count := line_count(step)):
            found["head"] = min(count, found.get("head", count))
        elif step.name == "tail" and (count := line_count(step)):
            found["tail"] = min(count, found.get("tail", count))
        elif step.program.answers and step.program.shows:
            found["searched"] = True
            found["filtered"] = found.get("filtered", False) or not _keeps_failures(step)
        elif step.name not in _PASSING_THROUGH or step.name in ("head", "tail"):
            found["filtered"] = True


def line_count(step: Step) -> int | None:
    """Return the N of `head -N` or `tail -n N`; None where it counts something else."""
    words = [word or "$" for word in step.arguments]
    if words[:1] in (["-n"], ["--lines"]):
        number = "".join(words[1:2])
    elif words and words[0].startswith("-"):
        number = words[0].removeprefix("--lines=").removeprefix("-n").removeprefix("-")
    else:
        return _DEFAULT_LINES
    return int(number) if number.isascii() and number.isdigit() and len(number) < 9 else None


def _keeps_failures(search: Step) -> bool:
    words = [word or "" for word in search.arguments]
    flags = "".join(word[1:] for word in words if word[:1] == "-" and word[1:].isalpha())
    patterns = " ".join(operands(search.arguments)).lower()
    if "v" in flags:
        return "fail" not in patterns and "error" not in patterns
    # `FAIL.*TestCart` asks about one test only.
    return "fail" in patterns and ".*" not in patterns and not set(flags) & set("cqlom")


def _speaks_if_it_fails(step: Step) -> bool:
    is_cut_off = step.command.then == "&" or step.pipeline[-1].command.then == "&"
    has_limit = "timeout" in step.wrappers or "gtimeout" in step.wrappers
    keeps_errors_apart = step.error_file not in (None, step.output_file)
    return not (is_cut_off or has_limit or step.hides_errors or keeps_errors_apart)


def _echoes_status(steps: list[Step]) -> bool:
    """Tell whether `$?` is printed, and only after steps that matter."""
    before = [
        step
        for step, after in pairwise(steps)
        if after.name in ("echo", "printf") and "$?" in after.command.text
    ]
    return bool(before) and not any(
        step.is_filter or step.is_filler or step.command.negated or is_question(step)
        for step in before
    )
