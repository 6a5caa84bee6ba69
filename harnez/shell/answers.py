"""Tell whether a non-zero exit status is a command's answer, which makes the call `benign`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from harnez.shell.start_up import without_start_up_lines
from harnez.shell.steps import Step, Steps, steps_of

if TYPE_CHECKING:
    from harnez.calls.event import Event
    from harnez.shell.classify import CommandFacts

_UNMATCHED_GLOB = ": no matches found: "
"""With this, zsh exits 1 and has not run the program at all."""
_LOWEST_RESERVED_STATUS = 124
_COMPLAINT = (
    r"(?i)\b(?:error|fatal|cannot|can't|could ?n[o']t|unable|unknown|invalid|denied|not found"
    r"|no such|failed to|usage|refused|timed out)\b"
)
_NOT_YET = r"(?i)\b(?:pending|in.progress|queued|still running|not (?:yet )?ready|inactive)\b"
_ASKS_FOR_A_STATUS = r"-[\w-]*exit-?(?:code|status)"
_HOST_NOTE = r"\n(?:\[[^\n]{1,40}\]|Shell cwd was reset to .*)$"
_MIN_TABS = 2

_GIT_QUESTIONS = ("grep", "check-ignore", "merge-base", "show-ref", "config", "cat-file")
_ASKING_OPTIONS = {"jq": "-e", "ps": "-p"}
_QUIET_OPTIONS = {"--quiet", "-q", "--exit-code", "--no-index", "--error-unmatch"}
_QUESTIONS = {
    *("npm ls", "npm list", "npm outdated", "npm why", "pnpm outdated", "yarn outdated"),
    *("pip show", "pip3 show", "uv pip show", "brew list", "tmux has-session"),
}


def is_question(step: Step) -> bool:
    """Tell whether the step's exit status 1 means "no"."""
    if step.effect or "sudo" in step.wrappers:
        return False
    if step.name == "git":
        verb = "".join(step.verbs[:1])
        return verb in _GIT_QUESTIONS or not _QUIET_OPTIONS.isdisjoint(step.arguments)
    if step.name in _ASKING_OPTIONS:
        return _ASKING_OPTIONS[step.name] in step.arguments
    return step.program.answers or step.task in _QUESTIONS


def is_quiet_look(step: Step) -> bool:
    """Tell whether a reader's errors are discarded, and so expected, as in `ls a 2>/dev/null`."""
    is_reader = step.program.kind == "reader" or step.name == "git"
    return step.hides_errors and is_reader and step.only_reads


def answers_of(steps: Steps) -> tuple[bool, bool, bool]:
    """Tell whether a command's exit status is only an answer if it is 1, 2, or 1 with no output."""
    suspects = _last_to_run(steps)
    if not any(is_question(step) or is_quiet_look(step) for step in suspects):
        return False, False, False
    # `cd` and most readers fail with 1, so a 2 is that of the look.
    two = any(map(is_quiet_look, suspects)) and all(map(_is_silenced, suspects))
    # Whatever else had failed would have said so.
    return _all_answer(suspects), two, not any(map(_works_unseen, suspects))


def _last_to_run(steps: Steps) -> list[Step]:
    """Return the steps whose status the call may end with; none if that cannot be told."""
    if not steps.is_sound or any(map(_may_end_early, steps.own)):
        return []
    found: list[Step] = []
    for step in reversed(steps.own):
        if found and step.command.then not in ("&&", "|"):
            break
        if step.command.inside or (step.command.redirected and not step.output_file):
            return []
        if step.command.then != "|":
            inner = _last_to_run(step.inner) if step.inner else []
            found += reversed(inner or [step])
    return found[::-1]


def _may_end_early(step: Step) -> bool:
    if step.name != "set":
        return step.name == "exit"
    words = [word or "" for word in step.arguments]
    return any(w in ("errexit", "pipefail") or (w[:1] == "-" and "e" in w) for w in words)


def _all_answer(suspects: list[Step]) -> bool:
    is_guarded = False
    for step in suspects:
        if step.command.redirected:
            return False
        # After `test -f x &&`, a `cat x` has no reason left to fail.
        is_safe = is_guarded and step.program.kind == "reader" and step.name not in ("false", "cd")
        if is_question(step) or is_quiet_look(step):
            is_guarded = True
        elif step.effect or not (is_safe or _never_exits_one(step)):
            return False
    return is_guarded


def _never_exits_one(step: Step) -> bool:
    return step.name in ("echo", "printf", "pwd", "true", "sleep") or (
        step.name == "git" and step.only_reads
    )


def _is_silenced(step: Step) -> bool:
    return is_quiet_look(step) or step.name == "cd" or _never_exits_one(step) or step.name == "test"


def _works_unseen(step: Step) -> bool:
    return not step.only_reads and bool(step.hides_errors or step.output_file)


def is_answer(
    facts: CommandFacts | Event,
    exit_code: int | None,
    error: str | None,
    command: str | None = None,
) -> bool:
    """Tell whether a call that ended so only asked a question."""
    output = without_start_up_lines(error or "", command or "").strip()
    if _UNMATCHED_GLOB in output or not 0 < (exit_code or 0) < _LOWEST_RESERVED_STATUS:
        return False
    if exit_code == 2 and facts.two_is_answer:
        return True
    if exit_code == 1 and (facts.one_is_answer or (facts.silent_one_is_answer and not output)):
        return True
    return bool(command and output) and _has_reported(steps_of(command or ""), exit_code, output)


def is_answer_by_output(facts: CommandFacts, output: str, command: str) -> bool:
    """Tell whether a command that failed with an unknown exit status only asked a question."""
    has_complaint = _has_complaint(steps_of(command).all, output.split("\n"))
    return not has_complaint and is_answer(facts, 1, output, command)


def _has_reported(script: Steps, exit_code: int | None, output: str) -> bool:
    """Tell whether steps that only read have printed what was asked, and no complaint."""
    known = [step for step in _last_to_run(script) if step.name not in ("echo", "printf")]
    # After a loop or an `if`, the status may be that of any step.
    steps = known or (script.all if script.is_sound else [])
    lines = re.sub(_HOST_NOTE, "", output).split("\n")
    if not steps or any(step.check for step in steps):
        return False
    if _has_complaint(script.all, lines):
        return False
    if all(map(_would_complain, steps)) and all(s.only_reads for s in script.all):
        return any(is_quiet_look(s) or (exit_code == 1 and is_question(s)) for s in steps)
    last = steps[-1]
    if not known or not last.only_reads or last.program.kind == "reader":
        return False
    return (
        any(re.fullmatch(_ASKS_FOR_A_STATUS, word or "") for word in last.arguments)
        or lines[-1].count("\t") >= _MIN_TABS
        or bool(re.search(_NOT_YET, lines[-1]))
    )


def _would_complain(step: Step) -> bool:
    """Tell whether a step only reads, and reports its failure in a form that is known."""
    is_known = step.program.kind == "reader" or step.name == "git"
    is_silent = step.runs_a_variable or step.name in ("false", "exit")
    return is_known and step.only_reads and not is_silent


def _has_complaint(steps: list[Step], lines: list[str]) -> bool:
    speakers = (*(f"{step.name}: " for step in steps), "fatal: ", "error: ", "(eval):", "zsh:")
    if any(line.startswith(speakers) or "sh: line " in line for line in lines):
        return True
    return any("\t" not in line and re.search(_COMPLAINT, line) for line in (lines[0], lines[-1]))
