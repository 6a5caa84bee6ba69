"""Name the faults that are one whichever program meets them: the shell's, the host's, a hook's."""

import re
from typing import NamedTuple

from harnez.failures.errors.classes import class_by_cause, class_by_hint
from harnez.failures.errors.error_line import Speakers, error_line
from harnez.failures.errors.text import normalise, one_line
from harnez.shell.steps import steps_of

Fault = tuple[str, str]
"""The whole text of a signature, and its class."""

_WRONG_PATH = "No such file or directory: <path>"
_WRONG_FOLDER = "cd: no such directory: <path>"
_UNMATCHED_GLOB = "zsh: no matches found: <glob>"

_GLOB = r"(?m)^(?:zsh|\(eval\))(?::\d+)?: no matches found: "
# Claude Code's zsh calls itself `(eval)`.
_SHELL = r"(?:\S*/)?((?:ba|z|da)?sh|\(eval\))(?:: (?:-c|eval))?(?::(?: line | )?\d+)?: (.+)"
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
_REFUSES = (
    r"(?i)\b(?:blocked|guard|hook|policy|refus(?:ed|ing) to|not allowed|disallowed|prohibited)\b"
)
_SENTENCE = r"[A-Z]\S*(?: \S+){4,}[.!]$"
_OF_A_FINDING = ("refused", "usage", "not_found", "conflict")
_QUOTES = "'\"`.,;()"

# A runner of git hooks gives each hook a line of dots and a result.
_FAILED = r"(?m)^([^\n.].{0,80}?)\.{3,}+Failed$"
_RESULT = r"(?m)^.{1,80}?\.{3,}+(?:\(.*\))?(?:Passed|Failed|Skipped)$"
_NOTE = r"(?m)^- (hook id|exit code|duration): (.*)\n?"
_MODIFIED = "files were modified by this hook"


class FailedHook(NamedTuple):
    id: str
    output: str
    """What the hook printed, or whatever a filter has left after its title."""
    is_whole: bool


def failed_hook(text: str) -> FailedHook | None:
    """Return the first hook that failed. `text` is made of stripped lines."""
    found = re.search(_FAILED, text) if "...Failed" in text else None
    if not found:
        return None
    section = re.split(_RESULT, text[found.end() :], maxsplit=1)[0]
    name = dict(re.findall(_NOTE, section)).get("hook id")
    # A hook's title is nearly always its id with spaces.
    title = found[1].replace(" ", "-")
    return FailedHook(name or title, re.sub(_NOTE, "", section).strip(), is_whole=bool(name))


def sandbox_or_glob(text: str) -> Fault | None:
    if "no matches found" in text and re.search(_GLOB, text):
        return _UNMATCHED_GLOB, "usage"
    lower = text.lower()
    may_be_sandbox = "sandbox" in lower or "bwrap" in lower or "allowlist" in lower
    if may_be_sandbox and re.search(_SANDBOX, text):
        denied = "network access" if re.search(_NETWORK, text) else "an operation"
        return f"sandbox: denied {denied}", "permission"
    return None


def shell_fault(line: str) -> Fault | None:
    """Return the fault in a line with which the shell rejects the command's own text."""
    found = re.fullmatch(_SHELL, line)
    if not found:
        return None
    shell, message = found[1].replace("(eval)", "zsh"), found[2]
    # zsh takes a word that starts with `=` for the name of a program.
    if re.fullmatch("=+ not found", message):
        return f"{shell}: == not found", "syntax_error"
    kind = class_by_cause(message) or class_by_hint(message)
    if kind == "syntax_error" or message.startswith(("read-only variable", "bad ", "event not")):
        return f"{shell}: {normalise(message)}", "syntax_error"
    return None


def missing_operand(line: str) -> Fault | None:
    """Return the fault in a line that says that a path in the command is wrong."""
    if not re.match(_OPERAND, line):
        return None
    return _WRONG_FOLDER if re.search(_CD, line) else _WRONG_PATH, "missing_file"


def hook_fault(text: str) -> Fault | None:
    """Return the fault of a git hook, whether git or a runner of hooks has started it."""
    hook = failed_hook(text)
    if not hook:
        return None
    line, kind = error_line(hook.output, Speakers(has_linter=True))
    if _MODIFIED in hook.output:
        line, kind = _MODIFIED, "lint"
    elif not kind:
        line = line or hook.output.partition("\n")[0] if hook.is_whole else ""
    text = f"hook {one_line(hook.id)}: {normalise(line, kind) or 'failed'}"
    return text, kind if kind and kind not in _OF_A_FINDING else "lint"


def refusal(text: str, command: str | None, is_classed: bool) -> Fault | None:
    """Return the fault in the error of a call that has no exit status, if it was refused.

    A refusal is known by its words, or by being a sentence that has no other class.
    """
    line = _reason(text, command)
    if re.search(_REFUSES, line) or (not is_classed and re.match(_SENTENCE, line)):
        return f"refused: {normalise(line)}", "refused"
    return None


def refusal_text(text: str, command: str | None) -> str:
    return f"refused: {normalise(_reason(text, command))}"


def _reason(text: str, command: str | None) -> str:
    line = _without_command(text.partition("\n")[0], command or "")
    return " ".join(text.split("\n")[:2]) if line.endswith(":") else line


def _without_command(line: str, command: str) -> str:
    """Cut each quotation of the command. Of the first, the program stays: it is what is refused."""
    names = {step.name for step in steps_of(command).all}
    known = {word.strip(_QUOTES) for word in command.split()}
    kept: list[str] = []
    is_quoting = has_quoted = False
    for word in line.split():
        bare = word.strip(_QUOTES)
        if is_quoting and bare in known:
            kept[-1] += " <n>" if bare.isdecimal() and kept[-1] in names else ""
        elif bare in names and (word[0] in _QUOTES or not kept or kept[-1].endswith(":")):
            kept.append("<command>" if has_quoted else bare)
            is_quoting = has_quoted = True
        else:
            kept.append(word)
            is_quoting = False
        if is_quoting and word.endswith(".") and word not in command.split():
            kept[-1] += "."
            is_quoting = False
    return " ".join(kept)
