"""Find the step of a command that failed: `pytest && black --check` may be black's failure."""

import re
from collections.abc import Iterator

from harnez.failures.errors.error_line import error_line, text_of
from harnez.failures.output.counts import read_summary
from harnez.shell.effects import BUILD, LINT, TEST
from harnez.shell.masking import mark_statuses
from harnez.shell.steps import Step, Steps, main_step

_CHECKS_OF_CLASS = {
    "test_failure": (TEST,),
    "lint": (LINT,),
    "compile_error": (BUILD, LINT, TEST),
}
_MIN_OPERAND_CHARS = 3


def failed_step(command: str, error: str, *, is_hidden: bool = False) -> Step | None:
    """Return the step that an error comes from, or None if the command names no program.

    `is_hidden` says that the command exited 0, so that the step's status was dropped.
    """
    script = Steps(command)
    steps = [step for step in script.flattened() if step.name]
    if len(steps) < 2:
        return main_step(steps)
    mark_statuses(script, errexit_works=True)
    text = text_of(error)
    line, kind = error_line(text, is_lint=any(step.check == LINT for step in steps))
    for fitting in _clues(steps, text, line, kind, is_hidden):
        steps = [step for step in steps if step in fitting] or steps
    return main_step(steps)


def _clues(
    steps: list[Step], text: str, line: str, kind: str | None, is_hidden: bool
) -> Iterator[list[Step]]:
    """Yield the steps that fit each clue, from the strongest clue to the weakest."""
    words = re.findall(r"[^\s:'\"`,()]+", line)
    speakers = {word.rpartition("/")[2] for word in re.findall(r"([^\s:]+):(?=[ \d]|\w+:)", line)}
    if kind == "missing_program":
        speakers.update(words)
    yield [step for step in steps if not speakers.isdisjoint((step.name, *step.wrappers))]
    for check in _CHECKS_OF_CLASS.get(kind or "", ()):
        if checks := [step for step in steps if step.check == check]:
            yield checks
            break
    if kind == "version_control" or line.startswith("fatal: "):
        yield [step for step in steps if step.name == "git"]
    yield [step for step in steps if not step.is_filter]
    yield [step for step in steps if _is_quoted(step, words)]
    yield [step for step in steps if not step.is_filler]
    if kind != "test_failure" and _tests_passed(text):
        yield [step for step in steps if step.check != TEST]
    yield [step for step in steps if step.is_dropped == is_hidden]


def _is_quoted(step: Step, words: list[str]) -> bool:
    """Tell whether the error repeats one of the step's arguments."""
    return any(
        each and len(each) >= _MIN_OPERAND_CHARS and each in words for each in step.arguments
    )


def _tests_passed(text: str) -> bool:
    summaries = (read_summary(line) for line in text.split("\n") if "pass" in line)
    results = [summary.has_failed for summary in summaries if summary and summary.is_of_tests]
    return bool(results) and not any(results)
