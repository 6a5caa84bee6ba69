"""Read how a call ended. Gemini calls any command that it could start a success."""

from __future__ import annotations

from harnez.hosts.reading import exited, number_after
from harnez.hosts.rewrite import unwrap
from harnez.journal.calls import SHELL_TOOL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from harnez.hosts.base import Json
    from harnez.journal.event import Observation

SHELL = "run_shell_command"
_OPENING, _CLOSING = "<untrusted_context>\n", "\n</untrusted_context>"
_LAST_LINE = "\nProcess Group PGID: "
_BACKGROUND = ("Command moved to background (PID: ", "Command is running in background. PID: ")
_DENIED = (
    "Tool execution denied by policy",
    'Tool execution for "',
    "Tool execution blocked: ",
    "Command injection detected: ",
    "[Operation Cancelled] Reason: User denied",
)
_CANCELLED = ("[Operation Cancelled]", "Command was cancelled by user")


def of_request(name: str, given: Json) -> Observation:
    if name != SHELL:
        return {"tool": name}
    command = given.get("command")
    return {"tool": SHELL_TOOL, "command": unwrap(command) if isinstance(command, str) else None}


def of_result(name: str, given: Json, text: str, shown: object, is_error: bool) -> Observation:
    """`text` is what the model got, `shown` what the person saw. Nothing means still running."""
    text = _bare(text)
    if is_error or name == SHELL:
        if text.startswith(_DENIED):
            return {"status": "denied"}
        if text.startswith(_CANCELLED):
            return {"status": "cancelled"}
    if name == SHELL:
        ending = _of_command(text, shown)
        is_failed = is_error and ending.get("status") in ("ok", None)
        return {"status": "failed", "error": text} if is_failed else ending
    if not is_error:
        return {"status": "ok"}
    import json

    identity = f"{name} {json.dumps(given, sort_keys=True)}"
    return {"status": "failed", "error": text, "identity": identity}


def _bare(text: str) -> str:
    """Take off the frame around a result, and what hooks added to it."""
    if text.endswith("</hook_context>"):
        text = text.rpartition("\n\n<hook_context>")[0]
    if text.startswith(_OPENING):
        text = text[len(_OPENING) :].rpartition(_CLOSING)[0]
    return text


def _of_command(text: str, shown: object) -> Observation:
    if text.startswith(_BACKGROUND):
        return {}
    if text.startswith("Command was automatically cancelled"):
        return {"status": "timeout", "error": text}
    output = (text.rpartition(_LAST_LINE)[0] or text).removeprefix("Output: ")
    fields = {}
    # The output may end in lines like these too, but then the person was shown them.
    for label in ("Background PIDs: ", "Signal: ", "Exit Code: "):
        rest, _, last = output.rpartition("\n")
        is_own = isinstance(shown, str) and output.strip() == shown.strip()
        if last.startswith(label) and not is_own:
            output, fields[label] = rest, number_after(label, last)
    signal = fields.get("Signal: ")
    code = fields.get("Exit Code: ") or (128 + signal if signal else 0)
    return exited(code, "" if output == "(empty)" else output)


def background_pid(text: str) -> int | None:
    return number_after("PID: ", text) if _bare(text).startswith(_BACKGROUND) else None


def background_ends(listing: str) -> Iterator[tuple[int | None, int]]:
    """Yield the pid and exit status of each ended command in `list_background_processes`."""
    for entry in f"\n{_bare(listing)}".split("\n- [PID ")[1:]:
        verdict = entry.rpartition("`")[2]
        code, signal = number_after("(Exit Code: ", verdict), number_after("(Signal: ", verdict)
        if signal or code is not None:
            yield number_after("[", f"[{entry}"), 128 + signal if signal else code or 0
