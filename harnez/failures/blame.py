"""Find the step of a command that failed: `pytest && black --check` may be black's failure."""

import re
from collections.abc import Iterator

from harnez.failures.errors.error_line import Speakers, error_line
from harnez.failures.errors.shared import failed_hook
from harnez.failures.errors.text import text_of
from harnez.failures.errors.traits import failed_in_summaries
from harnez.shell.effects import BUILD, LINT, TEST
from harnez.shell.masking import masking_in
from harnez.shell.steps import Step, main_step, steps_of

RUN_HOOKS = ("git commit", "git push")
_CHECKS_OF_CLASS = {
    "test_failure": (TEST,),
    "lint": (LINT,),
    "compile_error": (BUILD, TEST, LINT),
}
_MIN_OPERAND_CHARS = 3
_WORD = r"[^\s'\"`,()\[\]]*[^\s'\"`,()\[\]:.]"
_SPEAKER = r"(?:^|[ :/])([\w.+-]+):(?=[ \d])"
_COMMITTED = r"(?m)^\[\S+ (?:\(root-commit\) )?[0-9a-f]{7,}\] "
_INLINE_CODE = r'File "<(?:string|stdin)>"|\[(?:eval|stdin)\]|\bat -e line'
# `error: script "lint" exited with code 1`, `[lint] ERROR task failed`, `*** [lint] Error 2`.
_TASK_FAILED = (
    r"(?m)^.*(?:exited with|failed with exit|task failed|\] Error \d|[Rr]ecipe .* failed).*"
)


def failed_step(command: str, error: str, *, is_hidden: bool = False) -> Step | None:
    """Return the step that an error comes from, or None if its program has no name.

    `is_hidden` says that the command exited 0, so that the step's status was dropped.
    """
    script = steps_of(command)
    steps = [step for step in script.all if step.command.words]
    if len(steps) > 1:
        dropped = masking_in(script, errexit_works=True).dropped
        by_status = [step for step in steps if (step in dropped) == is_hidden]
        for fitting in (*_clues(steps, text_of(error, command), error), by_status):
            steps = [step for step in steps if step in fitting] or steps
    step = main_step(steps)
    return step if step and step.name else None


def speakers_of(steps: list[Step]) -> Speakers:
    return Speakers(
        names=tuple(step.name for step in steps if step.name),
        has_linter=any(step.check == LINT or "--check" in step.arguments for step in steps),
        only_read=all(step.name and step.program.kind == "reader" for step in steps),
    )


def only_git_works(steps: list[Step]) -> bool:
    """Tell whether an error that is not git's own can only come from one of its hooks."""
    return all(s.name == "git" or s.is_filler or s.program.kind == "reader" for s in steps)


def _clues(steps: list[Step], text: str, error: str) -> Iterator[list[Step]]:
    """Yield the steps that fit each clue, from the strongest clue to the weakest."""
    line, kind = ("", "lint") if failed_hook(text) else error_line(text, speakers_of(steps))
    checks = _CHECKS_OF_CLASS.get(kind or "", ())
    words = re.findall(_WORD, line)
    if not checks:
        names = words[-1:] if "command not found: " in line else re.findall(_SPEAKER, line)
        yield [step for step in steps if not {step.name, *step.wrappers}.isdisjoint(names)]
    has_failed_tests = failed_in_summaries(text)
    if any(has_failed_tests) and kind != "lint":
        yield [step for step in steps if step.check == TEST]
    if re.search(_INLINE_CODE, text):
        yield [step for step in steps if step.program.kind == "interpreter"]
    named = re.findall(_WORD, " ".join(re.findall(_TASK_FAILED, error)))
    yield [step for step in steps if step.verbs and step.verbs[-1] in named]
    if named and not line:
        yield [step for step in steps if step.program.kind == "task runner"]
    # A step that has reported its success is cleared, if another can have failed.
    has_passed = has_failed_tests and not any(has_failed_tests) and kind != "test_failure"
    others = [step for step in steps if not (has_passed and step.check == TEST)]
    if re.search(_COMMITTED, text):
        others = [step for step in others if step.task not in ("git add", "git commit")]
    if any(not step.only_reads or step.check for step in others):
        yield others
    for check in checks:
        yield [step for step in steps if step.check == check]
    if checks and only_git_works(steps):
        yield [step for step in steps if step.task in RUN_HOOKS]
    if kind == "version_control" or line.startswith("fatal: "):
        yield [step for step in steps if step.name == "git"]
    yield [step for step in steps if not step.is_filter]
    yield [step for step in steps if _is_quoted(step, words)]
    yield [step for step in steps if not (step.name and step.is_filler)]


def _is_quoted(step: Step, words: list[str]) -> bool:
    """Tell whether the error repeats one of the step's arguments."""
    return any(len(word) >= _MIN_OPERAND_CHARS and word in step.arguments for word in words)
