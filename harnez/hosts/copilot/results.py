"""Read how a call ended. Copilot calls any command that it could start a success."""

from harnez.calls.event import Observation
from harnez.hosts.observations import Tools, exited, patched_file, without_file_lines
from harnez.hosts.reading import as_object, number_after

SHELLS = ("bash", "powershell")
SHELL_READS = ("read_bash", "read_powershell")
SHELL_STOPS = ("stop_bash", "stop_powershell")
_FILE_TOOLS = ("view", "create", "edit", "str_replace", "str_replace_editor")
_TOOLS = Tools(SHELLS, _FILE_TOOLS, path_arguments=("path",))
_GUIDANCE = '" succeeded. Additional guidance from postToolUse hooks:'
_DENIED = ("Permission to run this tool was denied", "Permission denied and", "The user rejected")


def of_request(name: str, arguments: object, cwd: str | None) -> Observation:
    given = as_object(arguments)
    if name != "apply_patch":
        return _TOOLS.call(name, given, cwd)
    patch = given.get("input") or given.get("patch") or arguments
    return {"tool": name, "file": patched_file(cwd, patch)}


def of_error(name: str, message: str, has_command: bool, code: object = None) -> Observation:
    if code in ("denied", "rejected") or message.startswith(_DENIED):
        return {"status": "denied"}
    if code in ("aborted", "cancelled"):
        return {"status": "cancelled"}
    return {
        "status": "timeout" if code == "timeout" else "failed",
        "error": without_file_lines(message),
        # Hooks get no call id, so without a command the error is what identifies a call.
        "identity": None if has_command else f"{name} {message}",
    }


def _split(text: str) -> tuple[str, str]:
    """Return a command's output, and the note that Copilot puts on the last line."""
    if _GUIDANCE in text:
        text = text.rpartition(_GUIDANCE)[0].rpartition('\n\nTool "')[0]
    output, _, note = text.rstrip().rpartition("\n")
    return (output, note) if note.startswith("<") and note.endswith(">") else (text, "")


def of_command(text: str, code: int | None = None) -> Observation:
    """Return how a command ended, or nothing while it runs."""
    output, note = _split(text)
    if code is None:
        code = number_after(" with exit code ", note)
    return {} if code is None else exited(code, output)


def running_shell(text: str) -> str | None:
    """Return the id under which a command goes on in the background."""
    named = _split(text)[1].partition("with shellId: ")[2]
    return named.partition(" is still running")[0].removesuffix(">") or None
