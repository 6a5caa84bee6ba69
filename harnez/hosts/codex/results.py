"""Read how a call ended, from an item of the transcript or from what the model was told."""

from __future__ import annotations

from harnez.hosts.patches import without_file_lines
from harnez.hosts.reading import as_object, exited, number_after, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.hosts.base import Json
    from harnez.journal.event import Observation

_INTERRUPTED, _KILLED = 130, (129, 137, 143)
_DENIED = ("rejected by user", "rejected: ", "approval request", "approval policy", "blocked by ")
# Codex marks no output as an error, so these beginnings are all that there is to go by.
_FAILED = {
    "apply_patch verification failed": "apply_patch",
    "patch rejected": "apply_patch",
    "exec_command failed": "Bash",
    "write_stdin failed": "write_stdin",
    "unable to locate image": "view_image",
    "unable to process image": "view_image",
    "failed to parse function arguments": None,
    "unsupported call": None,
    "unsupported custom tool call": None,
    "execution error": None,
    "approval request": None,
    "Command blocked by ": "Bash",
    "Tool call blocked by ": None,
    "exec command rejected": "Bash",
}
_SANDBOX_SIGNS = (
    "operation not permitted",
    "permission denied",
    "read-only file system",
    "seccomp",
    "sandbox",
    "landlock",
    "failed to write file",
)


def of_command(item: Json, is_idle: bool = False) -> Observation:
    code, output = item.get("exit_code"), item.get("aggregated_output") or ""
    if code is None or item.get("status") == "declined":  # It was never started.
        return {"status": "denied"}
    # The agent stops a server with Ctrl-C, and Codex kills what still runs when it leaves.
    if code == _INTERRUPTED or (is_idle and code in _KILLED):
        return {"status": "cancelled", "exit_code": int(code)}
    if code >= 0:
        return exited(int(code), output)
    # Codex gives -1 both to a process that it killed and to one that it could not start.
    killed = "process_id" in item
    return {"status": "cancelled"} if killed else {"status": "failed", "error": output}


def of_tool(item: Json) -> Observation:
    status = item.get("status")
    if status == "declined":
        return {"status": "denied"}
    if status != "failed":
        return {"status": "ok"}
    result, error = item.get("result") or {}, item.get("error") or {}
    text = item.get("stderr") or error.get("message") or text_of(result.get("content"))
    if text.startswith(("user cancelled", "user rejected")):
        return {"status": "denied"}
    return {"status": "failed", "error": without_file_lines(text)}


def of_text(text: str, is_shell: bool) -> Observation:
    """Return nothing for a command that is still running."""
    if text.startswith("aborted") or "\naborted by user" in text[:60]:
        return {"status": "cancelled"}
    if text.startswith(tuple(_FAILED)):
        if any(sign in text.partition("\n")[0] for sign in _DENIED):
            return {"status": "denied"}
        return {"status": "failed", "error": without_file_lines(text)}
    return _of_shell_text(text) if is_shell else {"status": "ok"}


def _of_shell_text(text: str) -> Observation:
    head, _, output = text.partition("\nOutput:\n")
    if text.startswith("{"):  # The `shell` tool of early versions.
        result = as_object(text)
        code, output = result.get("metadata", {}).get("exit_code"), result.get("output", "")
    elif head.startswith("Exit code: "):
        code = number_after("Exit code: ", head)
    else:
        code = number_after("Process exited with code ", head)
    if code == 124 and output.startswith("command timed out"):
        return {"status": "timeout", "exit_code": code, "error": output}
    return {} if code is None else exited(int(code), output)


def running_process(text: str) -> int | None:
    return number_after("Process running with session ID ", text.partition("\nOutput:\n")[0])


def of_script(text: str) -> Observation | None:
    """In code mode a script makes the calls, and one that throws leaves no item but this."""
    if not text.startswith("Script failed"):
        return None
    error = text.rpartition("Script error:\n")[2] if "Script error:\n" in text else ""
    for start, tool in _FAILED.items():
        if error.startswith(start):
            return {"tool": tool or "exec", **of_text(error, is_shell=False)}
    return {"tool": "exec", "status": "failed", "error": error}


def looks_stopped_by_sandbox(output: str) -> bool:
    """A command that fails at once with one of these words gets no item in the transcript."""
    lowered = output.lower()
    return any(sign in lowered for sign in _SANDBOX_SIGNS)
