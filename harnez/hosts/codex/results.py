"""Read how a call ended, from an item of the transcript or from what the model was told."""

import re

from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.core.text import shell_quote
from harnez.hosts.base import Json
from harnez.hosts.observations import exited, without_file_lines
from harnez.hosts.reading import as_object, number_after, text_of
from harnez.hosts.rewrite import unwrap
from harnez.runner.limits import TIMED_OUT

_MAX_SECONDS = 10**8
_INTERRUPTED = 130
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
    "failed in sandbox": "Bash",
    "approval request": None,
    "Command blocked by ": "Bash",
    "Tool call blocked by ": None,
    "exec command rejected": "Bash",
}
_FAILED_STARTS = tuple(_FAILED)
# The rest of Codex's own tools answer in JSON or with a short sentence, and word a failure so.
_FAILURE_IN_WORDS = re.compile(r"(?:[a-z_/]+ ){1,3}failed\b|(?:failed|unable) to |invalid ")
_QUOTING_TOOLS = ("mcp__", "read_file", "grep_files", "js_repl")


def command_text(given: object) -> str | None:
    if isinstance(given, list):
        is_script = len(given) == 3 and given[1] in ("-c", "-lc")
        given = given[2] if is_script else " ".join(shell_quote(str(word)) for word in given)
    return unwrap(given) if isinstance(given, str) else None


def of_command(item: Json) -> Observation:
    code, output = item.get("exit_code"), item.get("aggregated_output") or ""
    if code is None or item.get("status") == "declined":  # It was never started.
        return {"status": "denied"}
    if code >= 0:
        is_timed_out = text_of(item.get("formatted_output")).startswith("command timed out")
        return of_exit(int(code), item["formatted_output"] if is_timed_out else output)
    # Codex gives -1 both to a process that it killed and to one that it could not start.
    was_started = item.get("process_id") is not None
    return {"status": "cancelled"} if was_started else {"status": "failed", "error": output}


def of_exit(code: int, output: str) -> Observation:
    ending = exited(code, output, output)
    if ending["exit_code"] == _INTERRUPTED:
        ending["status"] = "cancelled"
    elif code == TIMED_OUT and output.startswith("command timed out"):
        ending["status"] = "timeout"
    return ending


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


def of_text(text: str, tool: str) -> Observation:
    """Return how a call ended by what the model was told, or nothing while it runs."""
    if text.startswith("aborted") or "\naborted by user" in text[:60]:
        return {"status": "cancelled"}
    if text.startswith(_FAILED_STARTS):
        return _of_error(text)
    if tool not in (SHELL_TOOL, "apply_patch"):
        if not tool.startswith(_QUOTING_TOOLS) and _FAILURE_IN_WORDS.match(text):
            return _of_error(text)
        # Any other text is the tool's own, and may hold anything.
        is_timed = tool == "write_stdin" or text.startswith("Wall time: ")
        return {"status": "ok", "duration_ms": _wall_time(_split(text)[0]) if is_timed else None}
    ending = _of_process(text)
    if tool == SHELL_TOOL:
        return ending
    if ending.get("exit_code"):
        return {"status": "failed", "error": without_file_lines(ending["error"] or "")}
    return {"status": "ok", "duration_ms": ending.get("duration_ms")}


def _of_error(text: str) -> Observation:
    first = text.partition("\n")[0]
    if first.startswith("failed in sandbox") and (code := number_after("exit code: ", first)):
        stdout, _, stderr = text.partition(", stdout: ")[2].rpartition(", stderr: ")
        return of_exit(code, stdout + stderr)
    if reason := first.partition("blocked by PreToolUse hook: ")[2]:
        return {"status": "denied", "error": reason.partition(". Command: ")[0]}
    if any(sign in first for sign in _DENIED):
        return {"status": "denied"}
    return {"status": "failed", "error": without_file_lines(text)}


def _of_process(text: str) -> Observation:
    if text.startswith("{"):  # Early versions.
        result = as_object(text)
        facts, output = as_object(result.get("metadata")), result.get("output", "")
        code, duration = facts.get("exit_code"), _milliseconds(facts.get("duration_seconds"))
    else:
        head, output = _split(text)
        label = "Exit code: " if head.startswith("Exit code: ") else "Process exited with code "
        code, duration = number_after(label, head), _wall_time(head)
    return {} if code is None else {**of_exit(int(code), output), "duration_ms": duration}


def _split(text: str) -> tuple[str, str]:
    """Return Codex's lines about a call, and its output. Some versions quote the command first."""
    if text.startswith("Command: "):
        text = text.partition("\nChunk ID: ")[2] or text
    head, _, output = text.partition("\nOutput:")
    return head, output.removeprefix("\n")


def running_process(text: str) -> tuple[int | None, int | None]:
    """Return the id of the process that a call has left running, and its milliseconds so far."""
    head = _split(text)[0]
    return number_after("Process running with session ID ", head), _wall_time(head)


def _wall_time(head: str) -> int | None:
    """Return for how many milliseconds a call ran, which leaves out the wait for approval."""
    seconds, has_unit, _ = head.partition("Wall time: ")[2].partition(" seconds")
    is_number = has_unit and seconds.replace(".", "", 1).isdecimal()
    return _milliseconds(float(seconds)) if is_number else None


def run_time(item: Json) -> int | None:
    """Return for how many milliseconds an item's call ran."""
    match item.get("duration"):
        case {"secs": int(seconds), "nanos": int(nanoseconds)}:
            return _milliseconds(seconds + nanoseconds / 1e9)
    return None


def _milliseconds(seconds: object) -> int | None:
    if isinstance(seconds, int | float) and 0 <= seconds < _MAX_SECONDS:
        return round(seconds * 1000)
    return None


def of_script(text: str) -> Observation | None:
    """Return the failure that stopped a script. A call that throws in one leaves no item."""
    if not text.startswith("Script failed"):
        return None
    error = text.rpartition("Script error:\n")[2] if "Script error:\n" in text else ""
    for start, tool in _FAILED.items():
        if error.startswith(start):
            return {"tool": tool or "exec", **_of_error(error)}
    return {"tool": "exec", "status": "failed", "error": error}
