"""Read how a call ended. Copilot calls any command that it could start a success."""

from __future__ import annotations

from harnez.hosts.patches import without_file_lines
from harnez.hosts.reading import exited, number_after
from harnez.hosts.rewrite import unwrap
from harnez.journal.calls import SHELL_TOOL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.hosts.base import Json
    from harnez.journal.event import Observation

SHELL = "bash"
_GUIDANCE = '" succeeded. Additional guidance from postToolUse hooks:'
_DENIED = ("Permission to run this tool was denied", "Permission denied and", "The user rejected")


def of_request(name: str, given: Json) -> Observation:
    if name != SHELL:
        return {"tool": name}
    command = given.get("command")
    return {"tool": SHELL_TOOL, "command": unwrap(command) if isinstance(command, str) else None}


def of_error(name: str, message: str, code: object = None) -> Observation:
    if code in ("denied", "rejected") or message.startswith(_DENIED):
        return {"status": "denied"}
    if code in ("aborted", "cancelled"):
        return {"status": "cancelled"}
    return {
        "status": "timeout" if code == "timeout" else "failed",
        "error": without_file_lines(message),
        "identity": None if name == SHELL else f"{name} {message}",
    }


def _split(text: str) -> tuple[str, str]:
    """Return a command's output, and the note that Copilot puts on the last line."""
    if _GUIDANCE in text:
        text = text.rpartition(_GUIDANCE)[0].rpartition('\n\nTool "')[0]
    output, _, note = text.rstrip().rpartition("\n")
    return (output, note) if note.startswith("<") and note.endswith(">") else (text, "")


def of_command(text: str, code: int | None = None) -> Observation:
    """Return nothing for a command that is still running."""
    output, note = _split(text)
    if code is None:
        code = number_after(" with exit code ", note)
    return {} if code is None else exited(code, output)


def running_shell(text: str) -> str | None:
    """Return the id under which a command goes on in the background."""
    named = _split(text)[1].partition("with shellId: ")[2]
    return named.partition(" is still running")[0].removesuffix(">") or None
