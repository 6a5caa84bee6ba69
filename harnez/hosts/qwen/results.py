"""Read what a call is and how it ended. Hooks and transcripts word that alike."""

from html import unescape

from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.hosts.base import Json
from harnez.hosts.observations import exited
from harnez.hosts.reading import as_object, file_path, number_after, without_tips

SHELL = "run_shell_command"
_FILE_TOOLS = ("read_file", "write_file", "edit", "notebook_edit")
_BACKGROUND = ("Background shell started.", "Foreground command ")
_CANCELLED = ("[Operation Cancelled]", "Command was cancelled by user")
_REFUSED = ("[Operation Cancelled] Reason: User did not allow", "Qwen Code requires permission")
_DENIED_BY_RULE = " was denied by permission rules"


def of_request(name: str, given: Json, cwd: str | None) -> Observation:
    if name == SHELL:
        command = given.get("command")
        return {"tool": SHELL_TOOL, "command": command if isinstance(command, str) else None}
    path = given.get("file_path") or given.get("notebook_path")
    return {"tool": name, "file": file_path(cwd, path) if name in _FILE_TOOLS else None}


def of_result(name: str, text: str, is_error: bool, details: Json) -> Observation:
    """Nothing means still running. Only a main transcript has the `details`."""
    whole, text, shown = text, without_tips(text), as_object(details.get("resultDisplay"))
    is_denied = text.startswith(_REFUSED) or _DENIED_BY_RULE in text.partition("\n")[0]
    if is_error and (is_denied or details.get("errorType") == "execution_denied"):
        return {"status": "denied"}
    if details.get("status") == "cancelled":
        return {"status": "cancelled"}
    if (is_error or name == SHELL) and text.startswith(_CANCELLED):
        return {"status": "cancelled"}
    if name == SHELL:
        if text.startswith("Command timed out after ") or shown.get("outcome") == "timed_out":
            return {"status": "timeout", "error": text}
        if not is_error and text.startswith(_BACKGROUND):
            return {}
        if ending := _of_command(text, shown, whole):
            return ending
    return {"status": "failed", "error": text} if is_error else {"status": "ok"}


def _of_command(text: str, shown: Json, whole: str) -> Observation | None:
    body, label, rest = text.rpartition("\nExit Code: ")
    code, signal = number_after(":", f":{rest}"), number_after("\nSignal: ", rest)
    if not label or (code is None and signal is None):
        code, signal = shown.get("exitCode"), shown.get("signal")
        body = ""
    if signal and not code:
        code = 128 + signal
    output = body.partition("\nDirectory: ")[2].partition("\nOutput: ")[2] or body
    output = output.removesuffix("\nError: (none)") or str(shown.get("output", ""))
    return None if code is None else exited(code, "" if output == "(empty)" else output, whole)


def background_id(text: str) -> str | None:
    start = text.find("bg_")
    return text[start:].split()[0].rstrip(".,)") if start >= 0 else None


def background_end(notification: str) -> tuple[str, Observation]:
    """Read a `<task-notification>`: the id of its task, and how a shell ended."""

    def tag(name: str) -> str:
        rest = notification.partition(f"<{name}")[2].partition(">")[2]
        return unescape(rest.partition(f"</{name}>")[0])

    code = number_after("<exit-code>", notification)
    if code is None:
        code = number_after("exited with code ", tag("result"))
    ending: Observation = {"status": "failed", "error": tag("result")}
    if tag("status") == "cancelled":
        ending = {"status": "cancelled"}
    elif code is not None or tag("status") == "completed":
        ending = exited(code or 0, tag("output-tail"))
    return tag("task-id"), ending
