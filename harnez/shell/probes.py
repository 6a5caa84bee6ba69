"""Tell a question whose answer is no from a command that failed."""

from __future__ import annotations

from harnez.shell.steps import Step, Steps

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
    """`ls a b 2>/dev/null`: who throws a reader's errors away expects that there may be some."""
    is_reader = step.program.kind == "reader" or step.name == "git"
    return step.hides_errors and is_reader and step.only_reads


class Answers:
    """Which failures of a whole call are only answers."""

    def __init__(self, steps: Steps) -> None:
        suspects = last_to_run(steps)
        self.one = bool(suspects) and _all_answer(suspects)
        # `cd` and most readers fail with 1, so a 2 is that of the look.
        self.two = any(map(is_quiet_look, suspects)) and all(map(_is_silenced, suspects))
        # Whatever else had failed would have said so.
        self.silent_one = any(is_question(step) or is_quiet_look(step) for step in suspects)
        self.silent_one &= not any(_works_unseen(step) for step in suspects)


def last_to_run(steps: Steps) -> list[Step]:
    """Return the steps whose status the call may end with; none if that cannot be told."""
    names = {step.name for step in steps.own}
    if not steps.is_sound or "exit" in names or any(map(_sets_options, steps.own)):
        return []
    found: list[Step] = []
    for step in reversed(steps.own):
        if found and step.command.then not in ("&&", "|"):
            break
        if step.command.inside or (step.command.redirected and not step.output_file):
            return []
        if step.command.then != "|":
            inner = last_to_run(step.inner) if step.inner else []
            found += reversed(inner or [step])
    return found[::-1]


def _sets_options(step: Step) -> bool:
    words = [word or "" for word in step.arguments] if step.name == "set" else []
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
