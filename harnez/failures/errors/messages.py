"""Choose the line that names an error among a program's plain messages."""

import re

from harnez.failures.errors.classes import class_by_cause
from harnez.failures.errors.reports import ErrorLine, common_report

# Lines that come with a fault without naming it: advice, stack frames, and wrappers' verdicts.
_ASIDE = (
    r"(?i)(?:npm )?(?:warn(?:ing)?|hint|note|notice|help|info|debug|deprecation)\b"
    r"|\[(?:notice|warn|info)|(?:error: )?usage:|try ['\"`]|see ['\"`]|for more info"
    r"|at \S+ ?\(|[>$+] |\W*$"
    r"|npm (?:error|err!)(?:$| (?:code|errno|404 not|syscall|path|a complete log|log files)\b)"
    r"|g?make(?:\[\d+\])?: (?:\*\*\* \[|entering|leaving)"
    r"|error: (?:subprocess-exited|command failed|failed to push)|.*\belifecycle\b"
    r"|error \S+\.py\b|tar: (?:error is not recoverable|child returned|exiting with)"
)
_ERROR = (
    r"(?i)(?:\S+ ){0,3}?\W?(?:\w*error|fatal|err!|critical)(?:[:\]]| [^=(])|E: |.*\*\*\* "
    r"|un(?:known|recognized) \w"
)
_TROUBLE = (
    r"(?i)\b(?:errors?|fail(?:ed|ure|s)?|cannot|can't|could ?n[o']t|unable|invalid|unknown|missing"
    r"|not|no such|denied|refus\w+|unexpected|already|must|abort\w*)\b"
)
_FAILED_ITEM = r"FAIL:? +\S+ |[✗✘❌] "
_HEADING = r"[:\[{]$|\b\d+ validation errors? for \w+$"
_CRASH = r"(?:line )?\d+:? +\d* *(Segmentation fault|Aborted|Killed|Bus error)"
_NOT_FOUND_BY_MAKE = r"make(?:\[\d+\])?: (\S+): No such file or directory\n.*Error 127"
_PIP_RETRY = r"Retrying \(Retry\(total=0.* (connection broken by '\w+)"
_JSON_MESSAGE = r'"(?:message|error|detail)": ?"((?:[^"\\]|\\.)+)"'


def message_line(error: str) -> ErrorLine:
    """Return the line, which is empty if none tells anything, and its class if that is known."""
    untagged = error.replace("<tool_use_error>", "").replace("</tool_use_error>", "")
    lines = [line for line in map(str.strip, untagged.split("\n")) if line]
    text = "\n".join(lines)
    # What follows a missed edit quotes the user's file.
    if lines and class_by_cause(lines[0]) == "edit_mismatch":
        return lines[0], "edit_mismatch"
    if report := common_report(text):
        return report
    if "Error 127" in text and (missing := re.search(_NOT_FOUND_BY_MAKE, text)):
        return f"{missing[1]}: command not found", "missing_program"
    if retry := re.search(_PIP_RETRY, text) if "Retrying (" in text else None:
        return retry[1], "network"  # pip goes on to say that the package does not exist.
    if crash := re.search(_CRASH, text) if "sh: " in text else None:
        return crash[1].lower(), "resource" if crash[1] == "Killed" else "crash"
    if text[:1] in "{[" and (message := re.search(_JSON_MESSAGE, text)):
        return message[1], class_by_cause(message[1])
    aside = re.compile(_ASIDE)
    return _from_messages([line for line in lines if not aside.match(line)], text)


def _from_messages(lines: list[str], text: str) -> ErrorLine:
    """Prefer a known cause, then a line marked as an error, then one that sounds like trouble."""
    marked = [line for form in (_ERROR, _FAILED_ITEM) for line in lines if re.match(form, line)]
    # Output comes before the error that ends it, and may well quote an error itself.
    for line in (*marked[:10], *lines[-10:]):
        if kind := class_by_cause(line):
            is_heading = re.search(_HEADING, line) and not line.endswith(":")
            return (_with_detail if is_heading else _with_cause)(line, lines), kind
    kind = "usage" if "usage:" in text.lower() or " --help'" in text else None
    if marked:
        line = _with_detail(marked[0], lines)
        return line, class_by_cause(line) or kind
    if troubled := list(filter(re.compile(_TROUBLE).search, lines[-10:])):
        return troubled[-1], kind
    if kind:
        return "usage", kind
    if wrapper := re.search(r"\*\*\* \[(?:.*: )?(.+)\] Error", text):
        return f"target {wrapper[1]} failed", None
    # The end of a long output with no sign of trouble is data, and differs every time.
    return lines[-1] if 0 < len(lines) <= 3 else "", None


def _with_detail(line: str, lines: list[str]) -> str:
    """Follow a heading, or a line that ends in a colon, to the one that it announces."""
    at = lines.index(line)
    if line.endswith("___"):
        return lines[at : at + 2][-1]
    if line.endswith(("[", "{")) and (message := re.search(_JSON_MESSAGE, "".join(lines[at:]))):
        return f"{line[:-1]}{message[1]}"
    if re.search(_HEADING, line):
        return " ".join(lines[at : at + 2])
    return _with_cause(line, lines)


def _with_cause(line: str, lines: list[str]) -> str:
    following = "\n".join(lines[lines.index(line) + 1 :][:2])
    cause = re.match(r"(?i)(?:caused by:|\[?cause\]?:|╰─▶)\s*(.+)", following)
    return f"{line}: {cause[1]}" if cause else line
