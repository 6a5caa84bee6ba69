"""Name the cause behind a failure, where it is one that a line of advice can address.

Failures with different signatures share a cause when their `Cause` is equal.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from harnez.failures.signatures import is_denial
from harnez.shell.steps import Steps

NO_FILE, LARGE_FILE, REPLACED, NO_CURE = "no_file", "large_file", "replaced", "no_cure"


class Fault(NamedTuple):
    """A signature's failures in one task, or on one file."""

    text: str
    failure_class: str
    tool: str
    program: str | None
    task: str | None
    command: str | None
    """The latest."""
    target: str | None


@dataclass(frozen=True)
class Cause:
    kind: str
    name: str = ""
    """What is missing or refused."""
    subject: str = ""
    """The program, task or tool, where the cause is its alone."""
    detail: str = field(default="", compare=False)


# Only such a word is taken from an error into advice.
_NAME = r"""['"`\u2018]?([\w@][\w@./:+-]{0,59}?)(?:['"`\u2019]|[.,:]?(?:\s|$))"""
_VARIABLE = r"""['"`$]?([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)\b['"`]?"""
_REFUSED = r"(?i:unknown|unrecognized|unrecognised|unexpected|illegal|invalid|no such|bad)"
_FORMS = {
    "program": (
        r"command not found: " + _NAME,
        r"(?:^|\s)([\w.+-]{1,60}): (?:command )?not found$",
        _NAME + r":? ?executable file not found",
    ),
    "variable": (
        _VARIABLE + r"(?: environment variable| env var)?:? (?:is )?(?:not set|unset|required"
        r"|must be set|missing)",
        r"\b([A-Z][A-Z0-9_]+): (?:unbound variable|parameter (?:null or )?not set)",
        _VARIABLE + r" environment variable is not defined",
        r"(?i:environment variable(?: not found)?|missing(?: required)? env(?: var)?):? "
        + _VARIABLE,
        r"KeyError: '((?:[A-Z0-9]+_)+(?:URL|URI|DSN|KEY|TOKEN|SECRET"
        r"|HOST|PORT|PATH|HOME|DIR|ENV))'",
    ),
    "module": (r"(?i:no module named|cannot find (?:module|package)|load such file --) " + _NAME,),
    "option": (
        _REFUSED + r" (?:shorthand )?(?:flag|option|argument|switch)s?(?:\(s\))?:? "
        r"""(?:-- ['"`]?(\w)\b|['"`\u2018]?(--?\w[\w-]{0,40})|['"`](\w)['"`])""",
        r"flag provided but not defined: (--?\w[\w-]{0,40})",
    ),
    "subcommand": (
        _REFUSED + r" (?:sub)?command:? " + _NAME,
        r"(?i:missing script:|script not found|no rule to make target|no task|contain recipe) "
        + _NAME,
    ),
    "name": (r"(?i:unknown|no such) (?i:skill|tool|agent(?: type)?)(?: available)?:? " + _NAME,),
}
_CLASSES = {"program": ("missing_program",), "module": ("missing_module",)}
# What these run is on another machine, or in a container.
_ELSEWHERE = ("ssh", "docker", "podman", "kubectl")
_NEEDS_ROOT = ("chown", "chmod", "kill", "mount")
_UNFORMATTED = re.compile(
    r"(?i)formatter would|would (?:be )?reformat|not (?:properly |correctly )?formatted"
    r"|code style issues|is not `?go(?:fmt|imports|fumpt)|needs? formatting|\bdiff in\b"
)
_UNMATCHED_GLOB = re.compile(r"no matches found: |\bbad pattern: ")
_TOO_LARGE = re.compile(r"(?i)exceeds (?:the )?max|too (?:large|big)")
_PROJECT_FILE = re.compile(r"(?!\.\./)[\w.@-][\w./@-]{0,99}")
_SPEAKER = re.compile(r"(?:[\w.+-]+: )?(?!(?:[Ee]rror|fatal|usage|warning):)([a-z][\w.+-]*): ")
# None of these words its complaint that way, but the tools that people put in their place do.
_STANDARD_TOOLS = ("cat", "ls", "grep", "find", "sed", "head", "tail", "du", "diff", "git")
_OF_THE_CODE = ("test_failure", "compile_error", "lint", "edit_mismatch")
_OF_THE_SETUP = ("permission", "network", "dependency", "usage", "missing_program", "resource")


def cause_of(fault: Fault) -> Cause | None:
    """Return what the error itself says is wrong."""
    if fault.failure_class == "timeout":
        return Cause("limit", subject=fault.task) if fault.task else None
    if fault.failure_class == "lint" and _UNFORMATTED.search(fault.text):
        return Cause("format")
    if not fault.program:
        return None if fault.failure_class in _OF_THE_CODE else _of_another_tool(fault)
    if is_denial(fault.text) and fault.program not in _NEEDS_ROOT:
        return Cause("sandbox", subject=fault.task or fault.program)
    for name in _found("variable", fault):
        return Cause("variable", name)
    if fault.failure_class in _OF_THE_CODE:
        return None
    if _UNMATCHED_GLOB.search(fault.text):
        return Cause("glob")
    for kind in ("program", "module"):
        for name in _found(kind, fault):
            if fault.program not in _ELSEWHERE or name == fault.program:
                return Cause(kind, name)
    speaker = match[1] if (match := _SPEAKER.match(fault.text)) else fault.program
    for option in _found("option", fault):
        if speaker in _STANDARD_TOOLS and "unexpected argument" in fault.text:
            return Cause(REPLACED, detail=speaker)
        return _refused_option(speaker, option, fault.command)
    for name in _found("subcommand", fault):
        *before, last = (fault.task or speaker).split()
        return Cause("subcommand", name, " ".join(before) if before and last == name else speaker)
    return None


def _of_another_tool(fault: Fault) -> Cause | None:
    if not fault.target:
        return next((Cause("name", name, fault.tool) for name in _found("name", fault)), None)
    if not _PROJECT_FILE.fullmatch(fault.target):
        return None
    if _TOO_LARGE.search(fault.text):
        return Cause(LARGE_FILE)
    return Cause(NO_FILE) if fault.failure_class == "missing_file" else None


def is_from_output(cause: Cause, fault: Fault) -> bool:
    """Tell whether a line about `cause` would hold a word that the agent did not type."""
    if cause.kind not in _FORMS:
        return cause.kind == NO_CURE
    typed = set(re.split(r"""[\s=;|&()'"]+""", fault.command or "")) | {fault.program}
    return not typed.issuperset([cause.name, *cause.subject.split()])


def is_of_the_setup(fault: Fault) -> bool:
    """Tell whether a failure without a known cause is still none of the day's work."""
    return fault.failure_class in _OF_THE_SETUP and fault.task is not None


def _found(kind: str, fault: Fault) -> tuple[str, ...]:
    is_possible = fault.failure_class in _CLASSES.get(kind, (fault.failure_class,))
    return _names_in(fault.text, kind) if is_possible else ()


@lru_cache(maxsize=1 << 14)  # The daemon asks about all of a project's faults after each new one.
def _names_in(text: str, kind: str) -> tuple[str, ...]:
    matches = filter(None, (re.search(form, text) for form in _FORMS[kind]))
    return tuple(next(filter(None, match.groups())) for match in matches)


def _refused_option(program: str, option: str, command: str | None) -> Cause:
    """Name the option as it was typed: a parser that meets `-name` may complain of `-n`."""
    option = option if option.startswith("-") else f"-{option}"
    for step in Steps(command or "").flattened():
        words = [(word or "").partition("=")[0] for word in step.arguments]
        typed = [at for at, word in enumerate(words) if word.startswith(option)]
        if step.name == program and typed:
            follows_verbs = bool(step.verbs) and step.verbs[-1] in words[: typed[0]]
            is_a_word = re.fullmatch(r"-[a-z]{4,20}", words[typed[0]])
            name = words[typed[0]] if is_a_word else option
            return Cause("option", name, step.task if follows_verbs else program)
    return Cause("option", option, program)
