"""Name a failure, so that the same fault groups across sessions and different ones stay apart."""

import re
from typing import NamedTuple

from harnez.core.hashing import short_hash
from harnez.failures.blame import failed_step
from harnez.failures.errors.error_line import error_line, text_of
from harnez.failures.errors.normalise import normalise, printable
from harnez.shell.classify import classify

MAX_TEXT_CHARS = 200
MAX_PROGRAM_CHARS = 80
_NAME_WHAT_IS_MISSING = ("missing_module", "missing_program", "dependency")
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
_SHELL_TOOL = "Bash"
_FAILED_SCRIPT = r'(?m)^error: script "([\w:-]+)" exited'
_DENIALS = ("operation not permitted", "read-only file system", "sandbox: denied")

# These faults are one and the same whichever program meets them.
_WRONG_PATH = "No such file or directory: <path>"
_WRONG_FOLDER = "cd: no such directory: <path>"
_UNMATCHED_GLOB = "zsh: no matches found: <glob>"

_GLOB = r"(?m)^(?:zsh|\(eval\))(?::\d+)?: no matches found: "
_SANDBOX = (
    r"(?im)^(?:failed in sandbox|bwrap: |sandbox-exec: |<sandbox_violations>)|sandbox denied"
    r"|sandbox\(denied|(?:blocked|denied) by (?:the )?(?:sandbox|network allowlist)"
)
_NETWORK = r"(?i)network|connect|resolve host|socket"
_CD = r"(?i)(?:^|[: ])(?:cd|pushd):(?:\d+:)? |cannot change to |can't cd to "
# A program that names a path it was given. An exception or `ENOENT` comes from someone's code.
_OPERAND = (
    r"(?i)(?!\S*(?:error|exception): (?!file or dir))"
    r"(?!.*\b(?:enoent|unwrap|needed by|rule to make)\b)"
    r".*(?:no such file or directory|directory not found|can't cd to )"
)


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


def sign(call: FailedCall) -> Signature:
    return sign_and_blame(call)[0]


def sign_and_blame(call: FailedCall) -> tuple[Signature, str | None]:
    """Return a failure's signature, and the task of the step that failed."""
    step = failed_step(call.command or "", call.error or "", is_hidden=call.exit_code == 0)
    if step and not call.timed_out:
        call = call._replace(program=step.name, task=step.task, check_kind=step.check)
    text, failure_class = _describe(call)
    text = text[:MAX_TEXT_CHARS].rstrip()
    return Signature(short_hash(text), text, failure_class), call.task


def is_vague(signature_text: str) -> bool:
    """Tell whether a signature says only that something failed, as unrelated failures do."""
    ending = signature_text.rpartition(": ")[2]
    return ending == "failed" or ending.removeprefix("exit ").lstrip("-").isdecimal()


def is_generic(signature_text: str, failure_class: str) -> bool:
    """Tell whether a signature can have so many causes that one failure's fix is no other's."""
    return failure_class in _WITH_MANY_CAUSES or is_vague(signature_text)


def is_denial(text: str) -> bool:
    """Tell whether an error or a signature is worded as a sandbox's refusals are."""
    return any(phrase in text.lower() for phrase in _DENIALS)


def _describe(call: FailedCall) -> tuple[str, str]:
    program, task, check = _subject(call)
    # What a program had printed when it was stopped says nothing about why it was slow.
    if call.timed_out:
        return _headed(program, "timed out"), "timeout"
    text, is_shell = text_of(call.error or ""), call.tool == _SHELL_TOOL
    # Of `npm run lint && npm test`, the verdict names the one that failed.
    if script := re.search(_FAILED_SCRIPT, text) if 'script "' in text else None:
        named = classify(f"{program} run {script[1]}")
        task, check = (named.task or task, named.check_kind) if named.check_kind else (task, check)
    line, kind = error_line(text, is_lint=check == "lint")
    if is_shell and kind != "test_failure" and (cause := _shared_cause(text)):
        return cause
    if is_shell and kind == "missing_file" and (path := _wrong_path(line)):
        return path, kind
    line = normalise(line, keep_names=kind in _NAME_WHAT_IS_MISSING)
    code = call.exit_code or 0
    # A negative code is a signal, as `subprocess` puts it.
    by_code = _BY_EXIT_CODE.get(128 - code if code < 0 else code)
    if by_code and not (line and kind):
        return _headed(program, by_code[0]), by_code[1]
    if program == "git" and line.startswith(("fatal:", "error:")) and kind in (None, "not_found"):
        kind = "version_control"
    elif not is_shell and kind == "missing_file" and line.endswith("' not found"):
        kind = "not_found"
    kind = kind or _CLASS_OF_CHECK.get(check or "", "other")
    if not line:
        # A check that said no more than that it failed is one fault, behind a pipe or not.
        return _headed(task, f"exit {code}" if code and not (check and text) else "failed"), kind
    return _headed(_blamed(call, program, line), line), kind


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
    name = printable(name[:MAX_PROGRAM_CHARS])
    return f"{name}: {line.removeprefix(f'{name}: ')}" if name else line


def _shared_cause(text: str) -> tuple[str, str] | None:
    """Return the whole text and the class of a fault of the shell or the sandbox."""
    if "no matches found" in text and re.search(_GLOB, text):
        return _UNMATCHED_GLOB, "usage"
    lower = text.lower()
    if ("sandbox" in lower or "bwrap" in lower or "allowlist" in lower) and re.search(
        _SANDBOX, text
    ):
        denied = "network access" if re.search(_NETWORK, text) else "an operation"
        return f"sandbox: denied {denied}", "permission"
    return None


def _wrong_path(line: str) -> str | None:
    """Return the whole text for a line that says that a path in the command is wrong."""
    if not re.match(_OPERAND, line):
        return None
    return _WRONG_FOLDER if re.search(_CD, line) else _WRONG_PATH
