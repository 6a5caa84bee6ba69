"""Clean an error's text of decoration, and of what differs between two cases of one fault."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from harnez.core.text import without_escapes
from harnez.shell.start_up import without_start_up_lines

MAX_ERROR_CHARS = 8_000
MAX_LINE_LENGTH = 400

_TASK = (
    r"(?:test|build|lint|type-?check|check|compile|format|e2e|dev|generate)(?:[:-][\w:-]{1,30})?"
)
# What task runners put before each line of a task's output.
_PREFIXES = (
    # mise and concurrently. A level of logging is not a task.
    r"\[(?!(?i:error|fatal|warn|warning|notice|info|debug)\]|[A-Z_]+\])[\w@:./-]{1,60}\]",
    # turbo, `pnpm -r` and `bun --filter`. `Unknown format: ` starts a sentence.
    rf"(?!(?i:error|fail)|[A-Z][a-z]+ )@?[\w./-]{{1,60}}+[: ]{_TASK}:",
    r"[\w.-]{1,60}-\d{1,2} {1,40}\|",  # docker compose
    r"#\d{1,3} \d+\.\d+",  # docker build
    r"nox >",
    r"[│┃]",  # The side of a box around a message
)
_PREFIX = rf"(?m)^(?:{'|'.join(_PREFIXES)})(?: |$)"

_NAME_WHAT_IS_MISSING = ("missing_module", "missing_program", "dependency")
_EXTENSIONS = (
    "py|pyi|ipynb|[cm]?[jt]sx?|vue|rs|go|c|cc|cpp|h|hpp|o|java|kt|rb|php|pl|cs|swift|sh|sql|jsonl?"
    "|ya?ml|toml|ini|cfg|conf|xml|html|css|md|txt|csv|log|lock|patch|diff|db|zip|tar|t?gz|whl|png|pdf"
)
_SEGMENT = r"""[^\s"'`:,;()\[\]{}<>=]"""
_PLACE = r"(?::\d+){0,2}(?:\(\d+,\d+\))?"
_THREE_WORDS = r"(?>[^\W_]*?[A-Z][a-z]{3}){3}"
_BUILT = r"(?<![\w.-])(dist|build|out|target|obj|\.next|generated)[/\\]"
_NO_PLURALS = (
    r"[a-z]*(?:is|us)|[hw]?as|does|its|always|exists|exceeds|expires|contains|requires|needs"
    r"|differs|depends|belongs|appears|seems|uses|expects|fails"
)

# Each step is a substring that must be present, a pattern, and what replaces it.
# fmt: off
_WORDING = (
    # The branches and marks with which some programs draw a report.
    ("", r"^(?:(?:[`|]->|[╰├]─▶|[x\u00d7](?= [A-Z])|= note:) )+", ""),
    ("Failed to execute goal ",
     r"^.*?Failed to execute goal .*?on project \S+: (?:Execution \S+ of goal \S+ failed: )?", ""),
    # Claude Code's zsh calls itself `(eval)`.
    ("(eval)", r"^\(eval\):(?=\S*\d+: )", "zsh:"),
    ("zsh:", r"^zsh:([a-z]+):\d+: ", r"\1: "),
    (". Available ", r"\. Available \w+: .*", ""),
    ("sh", r"^(?:\S*/)?(?:ba|z|da)?sh: ?(?:(?:-c|eval): )?(?:(?:line )?\d+: )?", ""),
    (":", r"^(?:\S+: (?:line )?\d+|\(eval\):\d+): (?=\S+: (?:command )?not found)", ""),
    ("not found", r"^(?:\S+:\d+: )?command not found: (\S+)$", r"\1: command not found"),
    (": not found", r"^(\S+): not found$", r"\1: command not found"),
    ("npm ", r"^npm (?:ERR!|error) ", ""),
    ("make[", r"make\[\d+\]", "make"),
    ("Did you mean", r"[.,;]? \(?Did you mean.*", ""),
    ("; did you mean", r"; did you mean.*", ""),
    (" Note: ", r" Note: your current working directory.*", ""),
    (" (from versions", r" \(from versions.*", ""),
    (" imported from", r" imported from .*", ""),
    ("' from '", r"(?<=') from '[^']*'$", ""),
    ("ValueError", r"(with base \d+|to float): b?['\"].*", r"\1: <value>"),
    ("branch ", r"(branch(?: named)?) (?:'[^']+'|\S+(?= has no upstream))", r"\1 <branch>"),
    ("[rejected]", r"\S+ -> \S+", "<branch>"),
    (" (@INC", r" \(@INC.*", ""),
    ("://", r"""\b(?:https?|wss?|ftp|ssh)://(?:[^\s/@]*@)?([\w.-]+)[^\s"'`)>]*(?<![.,:])""", r"\1"),
)
_PATHS = (
    (":", rf"\b[A-Z]:(?:\\|/(?!/)){_SEGMENT}*(?<!\.){_PLACE}", "<path>"),
    ("/", r"""(?<!\w)(["'`])(?:~|\.\.?)?/[^"'`]*(["'`])""", r"\1<path>\2"),
    ("/", rf"(?<![\w@.-])(?:file://|~|\.\.?)?/{_SEGMENT}+(?<!\.){_PLACE}", "<path>"),
)
_RELATIVE_PATHS = (
    ("/", rf"(?<!{_SEGMENT})(?!I/O|and/or|[A-Z]+\d+/){_SEGMENT}*/{_SEGMENT}*(?<!\.){_PLACE}",
     "<path>"),
    (".", rf"(?<![\w.@+-])(?!Node\.js)[\w.@+-]+\.(?:{_EXTENSIONS})"
          rf"(?!\w|\(\D|\.\w| is not a f){_PLACE}",
     "<path>"),
    # The operand of a system call is a path, whatever it looks like.
    (": ", r"""(?:(["'])[^"']+\1|[^\s:"']+)(?=: (?:No such file|Permission denied$"""
           r"|(?:Is|Not) a dir|File exists|Directory not empty))", "<path>"),
    (", ", r"(\bE[A-Z]{4,}: [\w -]+, \w+) '.*'$", r"\1 <path>"),
    ("pathspec '", r"pathspec '[^']*'", "pathspec <path>"),
    ("[Errno", r"(\[Errno \d+\] [\w -]+): '.*'$", r"\1: '<path>'"),
)
_NUMBERS = (
    ("", r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.,]*(?:Z|[+-]\d\d:?\d\d)?)?"
         r"|\b\d\d?:\d\d:\d\d[\d.,]*", "<time>"),
    (".", r"\b\d{1,3}(?:\.\d{1,3}){3}\b", "<ip>"),
    ("<time>", r"\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(?:\d+ )?"
               r"(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec) (?:\d+ )?(?=<time>)", ""),
    ("-", r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<n>"),
    ("", r"(?<![^\W_])(?:0x[0-9a-fA-F]+|[0-9a-f]{7,}|(?=(?:[A-Za-z]*\d+(?=[A-Za-z])){3})[^\W_]{8,}"
         rf"|(?=[A-Za-z]*\d)(?!{_THREE_WORDS})[^\W_]{{20,}})(?![^\W_])", "<n>"),
    # An HTTP status tells one fault from another, so it alone stays.
    ("", r"(?i)((?:http(?: error)?|status(?: code)?|error|code):? [45]\d\d\b"
         r"|\b[45]\d\d(?=:? (?:not f|unauth|forb|bad |internal s|service u|too many"
         r"|client e|server e)))"
         r"|(?:(?<![\w>])-)?(?<![^\W_])v?\d+(?:[.,]\d+)*(?: ?(?:[mµn]?s|[kmg]i?b)\b|m\d[\d.]*s)?",
     lambda found: found[1] or "<n>"),
    ("<n>", rf"(<n> (?!(?:{_NO_PLURALS})\b)[a-z]+?)(?:(?<=ch)es|(?<!s)s)\b", r"\1"),
    ("<n>", r"<n>(?:(?:, |\.)<n>)+", "<n>"),
    ("<path>", r"""["'`]?<path>(?:["'`]?,? ["'`]?<path>)*["'`]?""", "<path>"),
)


def plain_text(output: str) -> str:
    """Return `output` without colours, carriage returns and the prefixes of its lines."""
    text = without_escapes(output).replace("\r\n", "\n").replace("\r", "\n")
    return re.sub(_PREFIX, "", text)


def text_of(error: str, command: str = "") -> str:
    """Return the stripped lines of a command's error, none of them blank."""
    error = without_start_up_lines(error, command)
    if len(error) > MAX_ERROR_CHARS:
        error = f"{error[: MAX_ERROR_CHARS // 2]}\n{error[-MAX_ERROR_CHARS // 2 :]}"
    lines = map(str.strip, plain_text(error).splitlines())
    return "\n".join(line[:MAX_LINE_LENGTH] for line in lines if line)
# fmt: on


@lru_cache(maxsize=512)
def normalise(line: str, kind: str | None = None) -> str:
    """Replace the paths, numbers and times in a line of the class `kind` by placeholders.

    What decides the fix stays: `@scope/pkg` and `zlib.h` where they are missing, the folder of a
    missing build, and the version that a runtime must have.
    """
    line = _replaced(one_line(line), _WORDING)
    built = re.search(_BUILT, line) if kind in ("missing_module", "missing_file") else None
    line = _replaced(line, _PATHS)
    if kind not in _NAME_WHAT_IS_MISSING:
        line = _replaced(line, _RELATIVE_PATHS)
    if kind != "environment":
        line = _replaced(line, _NUMBERS)
    if built and built[0] not in line:
        line = line.replace("<path>", f"{built[1]}/<path>", 1)
    return line.strip(" .:,=")


def _replaced(line: str, steps: Iterable[tuple[str, str, Any]]) -> str:
    for needed, pattern, replacement in steps:
        if needed in line:
            line = re.sub(pattern, replacement, line)
    return line


def one_line(text: str) -> str:
    """Return one line with single spaces, plain quotes, and nothing that a terminal would obey."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else " " for char in text)
    return " ".join(text.split()).replace("\u2018", "'").replace("\u2019", "'")
