"""Read what a call is and how it ended. Hooks and transcripts word that alike."""

from harnez.calls.event import Observation
from harnez.hosts.observations import Tools
from harnez.runner.limits import TIMED_OUT, TIMEOUT_SIGN

TOOLS = Tools(
    shells=("Bash",),
    files=("Read", "Edit", "MultiEdit", "Write", "NotebookEdit"),
    path_arguments=("file_path", "notebook_path"),
)
_CANCELLED = (
    "[Request interrupted by user",
    "Interrupted by user",
    "Sibling tool call errored",
    "Cancelled: parallel tool call",
)
# Clients before `toolDenialKind` gave only these words.
_DENIED = (
    "The user doesn't want to",
    "Permission to use ",
    "Permission for this ",
    "Claude requested permissions",
    "This command requires approval",
    "This Bash command contains multiple operations",
)
_BY_A_HOOK = "PreToolUse:"
BACKGROUNDED_BY_PERSON = "Command was manually backgrounded by user"
IN_BACKGROUND = (
    "Command running in background with ID: ",
    "Command did not complete within ",
    BACKGROUNDED_BY_PERSON,
)
# What follows these is a file's content, or advice that the client adds.
_CUTS = ("\nString: ", "\n\nThis tool's input schema")


def success(response: object) -> Observation:
    if not isinstance(response, dict) or "stdout" not in response:
        return {"status": "ok"}
    if response.get("backgroundTaskId"):
        return {}
    if response.get("interrupted"):
        return {"status": "cancelled"}
    if response.get("returnCodeInterpretation"):
        return {"status": "benign", "exit_code": 1}
    output = f"{response['stdout']}\n{response.get('stderr') or ''}"
    return {"status": "ok", "exit_code": 0, "output": output}


def failure(text: str) -> Observation:
    text = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    first, _, rest = text.partition("\n")
    code = first.removeprefix("Exit code ")
    if code != first and code.isdecimal() and len(code) < 4:
        seen: Observation = {"status": "failed", "exit_code": int(code), "error": rest}
        by_client = int(code) > 128 and rest.startswith("Command timed out after ")
        if by_client or (int(code) >= TIMED_OUT and TIMEOUT_SIGN in rest):
            seen["status"] = "timeout"
        elif int(code) > 128 and rest.startswith(_CANCELLED):
            seen["status"] = "cancelled"
        return seen
    if text.startswith(_CANCELLED):
        return {"status": "cancelled"}
    if text.startswith(_DENIED):
        return {"status": "denied"}
    if text.startswith(_BY_A_HOOK):  # Its reason follows its own command, which is in brackets.
        return {"status": "denied", "error": text.partition("]: ")[2] or text.partition(": ")[2]}
    for cut in _CUTS:
        text = text.partition(cut)[0]
    timed_out = text.startswith("Command timed out after ")
    return {"status": "timeout" if timed_out else "failed", "error": text}


def from_text(text: str) -> Observation:
    """Read a Bash call's end from nothing but what the model was told."""
    if text.startswith(IN_BACKGROUND):
        return {}
    if text.startswith(("Exit code ", _BY_A_HOOK, *_CANCELLED, *_DENIED)):
        return failure(text)
    return {"status": "ok", "exit_code": 0, "output": text}


def background_end(notification: str) -> Observation | None:
    """Read a `<task-notification>` about a background command."""
    summary, status = _tag(notification, "summary"), _tag(notification, "status")
    call = _tag(notification, "tool-use-id")
    if not call or not summary.startswith("Background command "):
        return None
    verdict = summary.rpartition('"')[2]
    code = verdict.rpartition("exit code ")[2].partition(")")[0].partition(":")[0].strip()
    seen: Observation = {"host_call_id": call, "tool": "Bash"}
    seen["exit_code"] = int(code) if code.isdecimal() and len(code) < 4 else None
    if status == "completed":
        seen["status"] = "benign" if seen["exit_code"] else "ok"
    elif status == "failed":
        seen["status"] = "failed"
    elif status in ("killed", "stopped"):
        seen["status"] = "timeout" if "time" in verdict else "cancelled"
    return seen if "status" in seen else None


def _tag(text: str, name: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0]
