"""Faults that are one and the same whichever program meets them."""

import re

WRONG_PATH = "No such file or directory: <path>"
WRONG_FOLDER = "cd: no such directory: <path>"
UNMATCHED_GLOB = "zsh: no matches found: <glob>"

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


def shared_cause(text: str) -> tuple[str, str] | None:
    """Return the whole text and the class of a fault of the shell or the sandbox."""
    if "no matches found" in text and re.search(_GLOB, text):
        return UNMATCHED_GLOB, "usage"
    lower = text.lower()
    if ("sandbox" in lower or "bwrap" in lower or "allowlist" in lower) and re.search(
        _SANDBOX, text
    ):
        denied = "network access" if re.search(_NETWORK, text) else "an operation"
        return f"sandbox: denied {denied}", "permission"
    return None


def wrong_path(line: str) -> str | None:
    """Return the whole text for a line that says that a path in the command is wrong."""
    if not re.match(_OPERAND, line):
        return None
    return WRONG_FOLDER if re.search(_CD, line) else WRONG_PATH
