"""Read how a call ended. Gemini calls any command that it could start a success."""

import json
from collections.abc import Iterator

from harnez.calls.event import Observation
from harnez.hosts.base import Json
from harnez.hosts.observations import Tools, exited
from harnez.hosts.reading import number_after

SHELL = "run_shell_command"
TOOLS = Tools(
    shells=(SHELL,),
    files=("read_file", "write_file", "replace"),
    path_arguments=("file_path", "absolute_path"),
    may_be_wrapped=True,
)
_OPENING, _CLOSING = "<untrusted_context>\n", "\n</untrusted_context>"
_LAST_LINE = "\nProcess Group PGID: "
_BACKGROUND = ("Command moved to background (PID: ", "Command is running in background. PID: ")
_DENIED = (
    "Tool execution denied by policy",
    'Tool execution for "',
    "Command injection detected: ",
    "Command rejected because it could not be parsed safely",
    "[Operation Cancelled] Reason: User denied",
)
_BY_A_HOOK = "Tool execution blocked: "
_CANCELLED = ("[Operation Cancelled]", "Command was cancelled by user")


def of_result(name: str, given: Json, text: str, shown: object, is_error: bool) -> Observation:
    """Return how a call ended, or nothing while it runs.

    `text` is what the model got, and `shown` what the person saw.
    """
    whole, text = text, _without_frame(text)
    if is_error or name == SHELL:
        if text.startswith(_DENIED):
            return {"status": "denied"}
        if text.startswith(_BY_A_HOOK):
            return {"status": "denied", "error": text.removeprefix(_BY_A_HOOK)}
        if text.startswith(_CANCELLED):
            return {"status": "cancelled"}
    if name == SHELL:
        ending = _of_command(text, shown, whole)
        is_failed = is_error and ending.get("status") in ("ok", None)
        return {"status": "failed", "error": text} if is_failed else ending
    if not is_error:
        return {"status": "ok"}
    identity = f"{name} {json.dumps(given, sort_keys=True)}"
    return {"status": "failed", "error": text, "identity": identity}


def _without_frame(text: str) -> str:
    """Take off the frame around a result, and what hooks added to it."""
    if text.endswith("</hook_context>"):
        text = text.rpartition("\n\n<hook_context>")[0]
    if text.startswith(_OPENING):
        text = text[len(_OPENING) :].rpartition(_CLOSING)[0]
    return text


def _of_command(text: str, shown: object, whole: str) -> Observation:
    if text.startswith(_BACKGROUND):
        return {}
    if text.startswith("Command was automatically cancelled"):
        return {"status": "timeout", "error": text}
    output = text.rpartition(_LAST_LINE)[0] or text
    if output.startswith("Command: "):
        return _of_early_command(output)
    output = output.removeprefix("Output: ")
    fields = {}
    # The output may end in lines like these too, but then the person was shown them.
    for label in ("Background PIDs: ", "Signal: ", "Exit Code: "):
        rest, _, last = output.rpartition("\n")
        was_shown = isinstance(shown, str) and output.strip() == shown.strip()
        if last.startswith(label) and not was_shown:
            output, fields[label] = rest, number_after(label, last)
    signal = fields.get("Signal: ")
    code = fields.get("Exit Code: ") or (128 + signal if signal else 0)
    return exited(code, "" if output == "(empty)" else output, whole)


def _of_early_command(text: str) -> Observation:
    """Read the result of an early version, which has every field, with "(none)" if it is empty."""
    body, label, rest = text.rpartition("\nExit Code: ")
    code, signal = number_after(label, label + rest), number_after("\nSignal: ", rest)
    body = body.partition("\nDirectory: ")[2].partition("\n")[2].removesuffix("\nError: (none)")
    output = body.removeprefix("Output: ").removeprefix("Stdout: ").removeprefix("(empty)")
    output = output.removesuffix("\nStderr: (empty)").replace("\nStderr: ", "\n", 1)
    if signal and not code:
        code = 128 + signal
    return {"status": "failed", "error": output} if code is None else exited(code, output)


def background_pid(text: str) -> int | None:
    return number_after("PID: ", text) if _without_frame(text).startswith(_BACKGROUND) else None


def background_ends(listing: str) -> Iterator[tuple[int | None, int]]:
    """Yield the pid and exit status of each ended command in `list_background_processes`."""
    for entry in f"\n{_without_frame(listing)}".split("\n- [PID")[1:]:
        verdict = entry.rpartition("`")[2]
        code, signal = number_after("(Exit Code: ", verdict), number_after("(Signal: ", verdict)
        if signal:
            code = 128 + signal
        if code is not None:
            yield number_after(" ", entry), code
