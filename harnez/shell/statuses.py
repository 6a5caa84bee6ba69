"""Judge a call by the exit statuses that the shell reported for its last pipeline."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from harnez.shell.answers import is_question, is_quiet_look
from harnez.shell.markers import markers_in
from harnez.shell.masked_steps import line_count
from harnez.shell.masking import masking_in, matters
from harnez.shell.steps import Step, Steps, main_step, steps_of

# 128 + SIGPIPE, and Python's status when it cannot flush its output.
_CLOSED_PIPE = (141, 120)
# Programs that ignore SIGPIPE meet an error instead: most exit 1 or 2, curl 23 and Rust 101.
_MAYBE_CLOSED_PIPE = (1, 2, 23, 101)
_XARGS_CHILD_FAILED = 123


class StatusResult(NamedTuple):
    result: Literal["failed", "passed"]
    program: str | None = None
    task: str | None = None
    status: int = 0


def judge_statuses(
    command: str, statuses: Sequence[int], output: str | None = None
) -> StatusResult | None:
    """Return whether the command failed or passed; None if the statuses do not tell.

    `statuses` are the command's own, and then those of the last pipeline that ran. With `output`, a
    step in front of a `head` that had all its lines is not blamed for what the closed pipe may
    have caused.
    """
    script = steps_of(command)
    if len(statuses) < 2 or not _ended_in_last_pipeline(script, statuses[0], len(statuses) - 1):
        return None
    dropped, handled = masking_in(script, errexit_works=False)
    pipeline, main = script.own[-1].pipeline, main_step(script.all)
    is_expected = markers_in(script.script.commands).expected
    unseen = (step for step in script.own if step in dropped and step.pipeline is not pipeline)
    is_certain = not (script.captured or any(map(_hides_steps, script.own)))
    is_certain &= not any(map(_can_fail, unseen))
    failures = []
    for at, (step, code) in enumerate(zip(pipeline, statuses[1:], strict=True)):
        if code == 0 or not _can_fail(step):
            continue
        is_excused = is_expected or step in handled or _is_routine(step, code)
        if is_excused or _lost_pipe(pipeline[at + 1 :], code, output):
            is_certain &= not _matters(step, main)
        else:
            failures.append((step, code))
    if not failures:
        return StatusResult("passed") if is_certain else None
    step, code = max(failures, key=lambda failure: _matters(failure[0], main))
    named = main_step(step.expanded()) or step
    return StatusResult("failed", named.name or None, named.task or None, code)


def _ended_in_last_pipeline(script: Steps, exit_code: int, length: int) -> bool:
    """Tell whether only the last pipeline in the text can have left `length` statuses."""
    if not (script.is_sound and script.own) or any(step.command.inside for step in script.own):
        return False
    *earlier, last = (step for step in script.own if step is step.pipeline[-1])
    skips_the_rest = "&&" if exit_code else "||"
    for step in reversed(earlier):
        if step.command.then in ("", "&"):
            break
        if step.command.then == skips_the_rest and len(step.pipeline) == length:
            return False
    return len(last.pipeline) == length and not last.command.then


def _can_fail(step: Step) -> bool:
    """Tell whether its status means anything, which that of `echo` or `source` does not."""
    return not step.is_filler or step.name == "cd" or step.runs_a_variable


def _matters(step: Step, main: Step | None) -> bool:
    return step.runs_a_variable or any(matters(each, main) for each in step.expanded())


def _hides_steps(step: Step) -> bool:
    """Tell whether it is a `bash -c` whose script drops a status of its own."""
    return any(each.command.then != "&&" for each in step.expanded()[:-1])


def _is_routine(step: Step, code: int) -> bool:
    """Tell whether the status is an answer, or a failure whose errors the command discards."""
    is_answer = code in (1, _XARGS_CHILD_FAILED) and is_question(step.expanded()[-1])
    return is_answer or is_quiet_look(step) or (step.program.tidies and step.hides_errors)


def _lost_pipe(readers: list[Step], code: int, output: str | None) -> bool:
    if readers and code in _CLOSED_PIPE:
        return True
    limits = [limit for limit in map(_lines_read, readers) if limit is not None]
    if output is None or not limits:
        return False
    return code in _MAYBE_CLOSED_PIPE and len(output.strip().splitlines()) >= min(limits)


def _lines_read(step: Step) -> int | None:
    """Return the number of lines after which it closes the pipe, as `head` does."""
    if step.name == "head":
        return line_count(step) or 0
    flags = (word for word in step.arguments if word and word[0] == "-" and word[1:].isalnum())
    stops_at_a_match = step.program.answers and any("q" in each or "m" in each for each in flags)
    return 0 if stops_at_a_match else None
