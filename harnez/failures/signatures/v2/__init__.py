"""Version 2 of the signature rules. Where version 1 gave a good text, so does it."""

import re

from harnez.core.hashing import short_hash
from harnez.failures.signatures import v1
from harnez.failures.signatures.base import FailedCall, Signature
from harnez.failures.signatures.v1.normalise import printable
from harnez.failures.signatures.v1.program import program_of
from harnez.failures.signatures.v2.causes import shared_cause, wrong_path
from harnez.failures.signatures.v2.error_line import error_line, text_of
from harnez.failures.signatures.v2.normalise import normalise
from harnez.shell.classify import classify

_CLASS_OF_CHECK = {"test": "test_failure", "build": "compile_error", "lint": "lint"}
_BY_EXIT_CODE = {**v1.BY_EXIT_CODE, 130: ("interrupted", "other")}
_SHELL_TOOL = "Bash"
_FAILED_SCRIPT = r'(?m)^error: script "([\w:-]+)" exited'


def sign(call: FailedCall) -> Signature:
    text, failure_class = _describe(call)
    text = text[: v1.MAX_TEXT_CHARS].rstrip()
    return Signature(short_hash(text), text, failure_class)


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
    if is_shell and kind != "test_failure" and (cause := shared_cause(text)):
        return cause
    if is_shell and kind == "missing_file" and (path := wrong_path(line)):
        return path, kind
    line = normalise(line, keep_names=kind in v1.NAME_WHAT_IS_MISSING)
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
    return _headed(_blamed(call, program, line, kind), line), kind


def _subject(call: FailedCall) -> tuple[str, str, str | None]:
    """Return the program, the task and the kind of check."""
    if call.command and call.program and call.task:
        return call.program, call.task, call.check_kind
    if call.command:
        facts = classify(call.command)
        return facts.program or call.tool, facts.task or call.tool, facts.check_kind
    program = call.program or call.tool
    return program, call.task or program, classify(call.task).check_kind if call.task else None


def _blamed(call: FailedCall, program: str, line: str, kind: str) -> str:
    if kind == "version_control" and "git " in (call.command or ""):
        return "git"
    # Of several steps, the one that complains gives its own name.
    speaker = line.partition(": ")[0]
    if speaker.isalnum() and re.search(rf"[|&;]\s*{speaker}\s", call.command or ""):
        return speaker
    # A wrapper that does not know the program that it is given is at fault itself.
    if call.command and f"subcommand '{program}'" in line:
        return program_of(call.command) or program
    return program


def _headed(name: str, line: str) -> str:
    name = printable(name[: v1.MAX_PROGRAM_CHARS])
    return f"{name}: {line.removeprefix(f'{name}: ')}" if name else line
