"""Tell whether a non-zero exit status is a command's answer, which makes the call `benign`."""

import re
from typing import Protocol

from harnez.shell.probes import is_question, is_quiet_look, last_to_run
from harnez.shell.start_up import without_start_up_lines
from harnez.shell.steps import Step, Steps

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


class Questions(Protocol):
    """The part of `CommandFacts` that a stored event has too."""

    @property
    def one_is_answer(self) -> bool | None: ...
    @property
    def two_is_answer(self) -> bool | None: ...
    @property
    def silent_one_is_answer(self) -> bool | None: ...


def is_answer(
    facts: Questions, exit_code: int | None, error: str | None, command: str | None = None
) -> bool:
    """Tell whether a call that ended so only asked a question."""
    output = without_start_up_lines(error or "", command or "").strip()
    if _UNMATCHED_GLOB in output or not 0 < (exit_code or 0) < _LOWEST_RESERVED_STATUS:
        return False
    if exit_code == 2 and facts.two_is_answer:
        return True
    if exit_code == 1 and (facts.one_is_answer or (facts.silent_one_is_answer and not output)):
        return True
    return bool(command and output) and _has_reported(Steps(command or ""), exit_code, output)


def is_answer_by_output(facts: Questions, output: str, command: str) -> bool:
    """Tell whether a command that failed with an unknown exit status only asked a question."""
    has_complaint = _has_complaint(Steps(command).flattened(), output.split("\n"))
    return not has_complaint and is_answer(facts, 1, output, command)


def _has_reported(script: Steps, exit_code: int | None, output: str) -> bool:
    """Tell whether steps that only read have printed what was asked, and no complaint."""
    known = [step for step in last_to_run(script) if step.name not in ("echo", "printf")]
    # After a loop or an `if`, the status may be that of any step.
    steps = known or (script.flattened() if script.is_sound else [])
    lines = re.sub(_HOST_NOTE, "", output).split("\n")
    if not steps or any(step.check for step in steps):
        return False
    if _has_complaint(script.flattened(), lines):
        return False
    if all(map(_would_complain, steps)) and all(s.only_reads for s in script.flattened()):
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
    is_unnamed = not step.name and bool(step.command.words)
    return is_known and step.only_reads and not (is_unnamed or step.name in ("false", "exit"))


def _has_complaint(steps: list[Step], lines: list[str]) -> bool:
    speakers = (*(f"{step.name}: " for step in steps), "fatal: ", "error: ", "(eval):", "zsh:")
    if any(line.startswith(speakers) or "sh: line " in line for line in lines):
        return True
    return any("\t" not in line and re.search(_COMPLAINT, line) for line in (lines[0], lines[-1]))
