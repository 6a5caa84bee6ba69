"""Name a failure, so that the same fault groups across sessions and different ones stay apart."""

import re
from functools import lru_cache
from typing import NamedTuple

from harnez.calls.call import Call
from harnez.calls.long_texts import whole
from harnez.core.hashing import short_hash
from harnez.failures.blame import RUN_HOOKS, failed_step, only_git_works, speakers_of
from harnez.failures.errors import shared
from harnez.failures.errors.error_line import Speakers, error_line
from harnez.failures.errors.text import normalise, one_line, text_of
from harnez.shell.classify import classify
from harnez.shell.steps import Step, steps_of
from harnez.shell.words import own_operands

MAX_TEXT_CHARS = 200
MAX_PROGRAM_CHARS = 80
_BY_EXIT_CODE = {
    124: ("timed out", "timeout"),
    126: ("cannot execute", "permission"),
    127: ("command not found", "missing_program"),
    130: ("interrupted", "other"),
    134: ("aborted", "crash"),
    137: ("killed", "resource"),
    139: ("segmentation fault", "crash"),
}
_CLASS_OF_CHECK = {"test": "test_failure", "build": "compile_error", "lint": "lint"}
_WITH_MANY_CAUSES = ("missing_file", "timeout", "crash", "resource")
NO_STATUS_NOTE = "\n[the host gave no exit status]"
"""Ends the error of a command that did run, so that it is not taken for a refusal."""
_SHELL_TOOL = "Bash"
_FAILED_SCRIPT = r'(?m)^error: script "([\w:-]+)" exited'
_DENIALS = ("operation not permitted", "read-only file system", "sandbox: denied")
_QUOTE_OPERANDS = ("usage", "not_found", "conflict", "other")
_UNSURE = (None, "not_found", "conflict", "refused")
_OF_A_HOOK = (
    None,
    "refused",
    "missing_module",
    "environment",
    "runtime_error",
    *_CLASS_OF_CHECK.values(),
)
_GITS_OWN = ("fatal:", "error:")
_MISSING = ": command not found"
# An id, or the name of a test or a branch. A plain word may be a subcommand or a field.
_PARTICULAR = r".*(?:[_\d]|::|-.*-)"


class FailedCall(NamedTuple):
    tool: str
    program: str | None
    command: str | None
    """None unless it is stored whole."""
    error: str | None
    exit_code: int | None
    timed_out: bool
    task: str | None = None
    check_kind: str | None = None
    """Give it whenever `program` and `task` are given, or leave all three to the `command`."""


class Signature(NamedTuple):
    id: str
    text: str
    failure_class: str


def sign_failure(call: Call) -> None:
    """Give a failed call its signature, its class and the task of the step that failed."""
    signature, call.failed_task = sign_and_blame(
        FailedCall(
            tool=call.tool,
            program=call.program,
            command=whole(call.command) if call.facts_version is None else None,
            error=call.error,
            exit_code=0 if call.masked_result == "failed" else call.exit_code,
            timed_out=call.outcome == "timeout",
            task=call.task,
            check_kind=call.check_kind,
        )
    )
    call.signature, call.signature_text, call.failure_class = signature


def sign(call: FailedCall) -> Signature:
    return sign_and_blame(call)[0]


@lru_cache(maxsize=1024)  # A session is derived again as it grows.
def sign_and_blame(call: FailedCall) -> tuple[Signature, str | None]:
    """Return a failure's signature, and the task of the step that failed."""
    if call.error and call.error.endswith(NO_STATUS_NOTE):
        call = call._replace(error=call.error.removesuffix(NO_STATUS_NOTE), exit_code=1)
    # What a command had printed when it was stopped says nothing about why it was slow.
    step = None
    if call.command and not call.timed_out:
        step = failed_step(call.command, call.error or "", is_hidden=call.exit_code == 0)
    if step:
        call = call._replace(program=step.name, task=step.task, check_kind=step.check)
    text, failure_class = _describe(call, step)
    text = text[:MAX_TEXT_CHARS].rstrip()
    return Signature(short_hash(text), text, failure_class), call.task


def is_vague(signature_text: str) -> bool:
    """Tell whether a signature says only that something failed, as unrelated failures do."""
    ending = signature_text.rpartition(": ")[2]
    return ending == "failed" or bool(re.fullmatch(r"exit -?\d+", ending))


def is_generic(signature_text: str, failure_class: str) -> bool:
    """Tell whether a signature has too many causes for one failure's fix to help another."""
    return failure_class in _WITH_MANY_CAUSES or is_vague(signature_text)


def is_denial(text: str) -> bool:
    """Tell whether an error or a signature is worded as a sandbox's refusals are."""
    return any(phrase in text.lower() for phrase in _DENIALS)


def _describe(call: FailedCall, step: Step | None) -> shared.Fault:
    program, task, check = _subject(call)
    if call.timed_out:
        return _headed(program, "timed out"), "timeout"
    text = text_of(call.error or "", call.command or "")
    # Of the scripts that `bun run ci` starts, the last line names the one that failed.
    if script := re.search(_FAILED_SCRIPT, text) if 'script "' in text else None:
        named = classify(f"{program} run {script[1]}")
        task, check = (named.task or task, named.check_kind) if named.check_kind else (task, check)
    speakers = speakers_of([step]) if step else Speakers()
    line, kind = error_line(
        text, speakers._replace(has_linter=speakers.has_linter or check == "lint")
    )
    if fault := _shared_fault(call, text, line, kind):
        return fault
    line = normalise(line, kind)
    if kind == "missing_program" and re.fullmatch(rf"\S+{_MISSING}", line):
        return line, kind
    if not re.search("[A-Za-z]{2}", re.sub("<path>|<time>", "", line)):
        line = ""
    code = call.exit_code or 0
    # A negative code is a signal, as `subprocess` puts it.
    by_code = _BY_EXIT_CODE.get(128 - code if code < 0 else code)
    if by_code and not (line and kind):
        return _headed(program, by_code[0]), by_code[1]
    if line.startswith(_GITS_OWN if program == "git" else "fatal: ") and kind in _UNSURE:
        kind = "version_control" if program in ("git", "gh", "glab") else kind
    elif call.tool != _SHELL_TOOL and kind == "missing_file" and line.endswith("' not found"):
        kind = "not_found"
    may_be_hook = line and task in RUN_HOOKS and kind in _OF_A_HOOK
    if may_be_hook and only_git_works(steps_of(call.command or "").all):
        return f"{task} hook: {line}", kind or "refused"
    kind = kind or _CLASS_OF_CHECK.get(check or "", "other")
    if not line:
        # A check that said no more than that it failed is one fault, behind a pipe or not.
        return _headed(task, f"exit {code}" if code and not (check and text) else "failed"), kind
    if step and kind in _QUOTE_OPERANDS:
        line = _without_operands(line, step)
        if option := _option_without_target(line, step):
            line, kind = f"{line} ({option})", "usage"
    return _headed(_blamed(call, program, line), line), kind


def _shared_fault(call: FailedCall, text: str, line: str, kind: str | None) -> shared.Fault | None:
    is_shell = call.tool == _SHELL_TOOL
    fault = None
    if is_shell:
        fault = (
            shared.hook_fault(text)
            or (shared.sandbox_or_glob(text) if kind != "test_failure" else None)
            or shared.shell_fault(line)
            or shared.shell_fault(text.rpartition("\n")[2])
            or (shared.missing_operand(line) if kind == "missing_file" else None)
        )
    # A server's error is its own, and a program that has run has an exit status.
    if not fault and call.exit_code is None and not call.tool.startswith("mcp__"):
        is_classed = kind not in (None, "refused", "conflict")
        if not (is_classed and not is_shell and kind != "usage"):
            return shared.refusal(text, call.command, is_classed)
    return fault


def _option_without_target(line: str, step: Step) -> str | None:
    """Return the option that asks for something absent: `--lib` for "no library targets"."""
    options = (word for word in step.arguments if word and re.fullmatch(r"--\w{3,}", word))
    return next((each for each in options if f" no {each[2:]}" in f" {line.lower()}"), None)


def _without_operands(line: str, step: Step) -> str:
    """Replace the operands that a line repeats, where they differ from one call to the next."""
    for word in own_operands(step.name, step.arguments)[len(step.verbs) :]:
        is_surplus = f"unexpected argument '{word}'" in line
        written = normalise(word)
        if written[:1].isalpha() and (is_surplus or re.match(_PARTICULAR, word)):
            line = re.sub(rf"(?<![\w-]){re.escape(written)}(?![\w-])", "<arg>", line)
    return line


def _subject(call: FailedCall) -> tuple[str, str, str | None]:
    """Return the program, the task and the kind of check."""
    if call.command and call.program and call.task:
        return call.program, call.task, call.check_kind
    if call.command:
        facts = classify(call.command)
        return facts.program or call.tool, facts.task or call.tool, facts.check_kind
    program = call.program or call.tool
    return program, call.task or program, classify(call.task).check_kind if call.task else None


def _blamed(call: FailedCall, program: str, line: str) -> str:
    # A wrapper that does not know the program that it is given is at fault itself.
    if f"subcommand '{program}'" in line:
        before = rf"(\w[\w.-]*)(?: +-\S*)* +{re.escape(program)}(?!\S)"
        if wrapper := re.search(before, call.command or ""):
            return wrapper[1]
    return program


def _headed(name: str, line: str) -> str:
    name = one_line(name[:MAX_PROGRAM_CHARS])
    return f"{name}: {line.removeprefix(f'{name}: ')}" if name else line
