"""Judge a call by the exit statuses that the shell reported for each of its pipelines."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

from harnez.shell.markers import markers_in
from harnez.shell.masking import Options, mark_statuses, matters, options_at_each
from harnez.shell.probes import is_question, is_quiet_look
from harnez.shell.steps import Step, Steps, main_step
from harnez.shell.watch import line_count

# 128 + SIGPIPE, and Python's status when it cannot flush its output.
_CLOSED_PIPE = (141, 120)
# Programs that ignore SIGPIPE meet an error instead: most exit 1 or 2, curl 23 and Rust 101.
_MAYBE_CLOSED_PIPE = (1, 2, 23, 101)
_XARGS_CHILD_FAILED = 123


class Member(NamedTuple):
    program: str | None
    task: str | None
    handled: bool
    """`||`, `if`, `!` or a marker takes its failure into account, or its errors are discarded."""
    one_is_answer: bool
    is_filter: bool
    is_filler: bool
    """Its status means nothing, as with `echo` or `source`."""
    matters: bool
    """The call has passed only if this step has."""
    hides_steps: bool
    """It is a `bash -c` whose script drops a status of its own."""
    reads_lines: int | None
    """It stops reading after this many lines, as `head` does, and so closes the pipe."""


class Pipeline(NamedTuple):
    members: list[Member]
    then: str
    """`&&`, `||`, `&`, or empty for `;` and a newline."""
    negated: bool
    pipefail: bool
    clause: str
    """`if`, `then`, `elif` or `else` inside an `if`."""


class StatusVerdict(NamedTuple):
    result: Literal["failed", "passed"]
    program: str | None = None
    task: str | None = None
    status: int = 0


def pipelines_of(text: str) -> list[Pipeline] | None:
    """Return the pipelines in order; None if it has a loop, function, group or subshell."""
    script = Steps(text)
    if not script.is_sound or not script.script.is_flat or script.captured:
        return None
    mark_statuses(script, errexit_works=False)
    main = main_step(script.flattened())
    expected = markers_in(script.script.commands).expected
    return [
        Pipeline(
            members=[_member(member, main, expected) for member in step.pipeline],
            then=step.command.then,
            negated=step.pipeline[0].command.negated,
            pipefail=options.pipefail,
            clause=step.command.clause,
        )
        for step, options in zip(script.own, options_at_each(script.own, Options()), strict=True)
        if step is step.pipeline[-1]
    ]


def _member(step: Step, main: Step | None, expected: bool) -> Member:
    inner = step.inner.flattened() if step.inner else []
    named = main_step(inner) or step
    is_routine = is_quiet_look(step) or (step.program.tidies and step.hides_errors)
    return Member(
        program=named.name or None,
        task=named.task or None,
        handled=step.is_handled or expected or is_routine,
        one_is_answer=is_question(inner[-1] if inner else step),
        is_filter=step.is_filter,
        is_filler=step.is_filler and step.name != "cd" and not _runs_a_variable(step),
        matters=any(matters(each, main) for each in inner or [step]) or _runs_a_variable(step),
        hides_steps=len(inner) > 1 and any(each.command.then != "&&" for each in inner[:-1]),
        reads_lines=_reads_lines(step),
    )


def _runs_a_variable(step: Step) -> bool:
    return not step.name and bool(step.command.words)


def _reads_lines(step: Step) -> int | None:
    if step.name == "head":
        return line_count(step) or 0
    flags = (word for word in step.arguments if word and word[0] == "-" and word[1:].isalnum())
    stops_at_a_match = step.program.answers and any("q" in each or "m" in each for each in flags)
    return 0 if stops_at_a_match else None


def judge_statuses(
    pipelines: Sequence[Pipeline] | None,
    statuses: Sequence[Sequence[int]],
    output: str | None = None,
) -> StatusVerdict | None:
    """`statuses` has one list for each pipeline that ran. None means that they do not tell.

    With `output`, a step in front of a `head` that had all its lines is not blamed for a status
    that the closed pipe may have caused.
    """
    ran = _aligned(pipelines or [], statuses)
    if not ran:
        return None
    line_total = None if output is None else len(output.strip().splitlines())
    failures, is_certain = [], True
    for pipeline, codes in ran:
        for at, (member, code) in enumerate(zip(pipeline.members, codes, strict=True)):
            is_certain &= not member.hides_steps
            if code == 0 or member.is_filler:
                continue
            is_answer = member.one_is_answer and code in (1, _XARGS_CHILD_FAILED)
            if member.handled or is_answer or _lost_pipe(pipeline, at, code, line_total):
                is_certain &= not member.matters
            else:
                failures.append((member, code))
    if failures:
        member, code = max(failures, key=lambda failure: failure[0].matters)
        return StatusVerdict("failed", member.program, member.task, code)
    return StatusVerdict("passed") if is_certain and not _skips_work(pipelines or [], ran) else None


def _skips_work(pipelines: Sequence[Pipeline], ran: list[tuple[Pipeline, Sequence[int]]]) -> bool:
    """A step that never ran has not passed, unless it is a fallback after `||` or `else`."""
    started, before = {id(pipeline) for pipeline, _ in ran}, ""
    for pipeline in pipelines:
        is_fallback = before == "||" or pipeline.clause == "else"
        is_work = any(member.matters for member in pipeline.members)
        if is_work and not is_fallback and id(pipeline) not in started:
            return True
        before = pipeline.then
    return False


def _lost_pipe(pipeline: Pipeline, at: int, code: int, line_total: int | None) -> bool:
    readers = pipeline.members[at + 1 :]
    if readers and code in _CLOSED_PIPE:
        return True
    limits = [reader.reads_lines for reader in readers if reader.reads_lines is not None]
    if line_total is None or not limits:
        return False
    return code in _MAYBE_CLOSED_PIPE and line_total >= min(limits)


def _aligned(
    pipelines: Sequence[Pipeline], statuses: Sequence[Sequence[int]]
) -> list[tuple[Pipeline, Sequence[int]]] | None:
    """Follow the shell through the command, and pair each pipeline that ran with its statuses."""
    ran: list[tuple[Pipeline, Sequence[int]]] = []
    succeeded, operator, clause = True, "", ""
    in_branch, has_branched = True, False
    for pipeline in pipelines:
        if pipeline.clause != clause:
            clause = pipeline.clause
            has_branched = has_branched and clause not in ("", "if")
            in_branch = not has_branched and (clause != "then" or succeeded)
            has_branched |= in_branch and clause == "then"
        is_skipped = (operator == "&&" and not succeeded) or (operator == "||" and succeeded)
        operator = pipeline.then
        if operator == "&":
            return None
        if is_skipped or not in_branch:
            continue
        if len(ran) == len(statuses) or len(statuses[len(ran)]) != len(pipeline.members):
            return None
        codes = statuses[len(ran)]
        ran.append((pipeline, codes))
        succeeded = (not any(codes) if pipeline.pipefail else codes[-1] == 0) != pipeline.negated
    return ran if len(ran) == len(statuses) else None
