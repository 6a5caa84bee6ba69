"""Follow a command from its call, through the calls that poll it or type into it, to its end."""

from collections.abc import Iterator

from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.hosts.base import Json
from harnez.hosts.codex import results
from harnez.hosts.reading import absolute_path, remember, text_of

_CTRL_C = "\x03"
_CTRL_C_IN_SCRIPT = (_CTRL_C, "\\u0003", "\\x03", "\\u{3}")
_KILLED = (129, 137, 143)
_KILLED_IN_TERMINAL = 1
_MIN_WAIT_MS = 10


def start_of(tool: str, given: Json, state: Json) -> tuple[Observation, Json]:
    """Read a call's input. Return what it says of the call, and what to keep for its result."""
    if tool == "exec_command":
        command = results.command_text(given.get("cmd"))
        cwd = absolute_path(state["cwd"], given.get("workdir"))
        opened = {"tool": SHELL_TOOL, "cwd": cwd, "has_terminal": given.get("tty") is True}
        return {"tool": SHELL_TOOL, "command": command, "cwd": cwd}, opened
    if tool == "write_stdin":
        process, chars = str(given.get("session_id")), given.get("chars")
        # A program may survive Ctrl-C. If the agent types on, its end is its own again.
        if chars and (running := state.get("running", {}).get(process)):
            running["is_interrupted"] = _CTRL_C in str(chars)
        return {"tool": tool, "polled": not chars}, {"tool": tool, "process": process}
    return {"tool": tool}, {"tool": tool}


def note_running(
    state: Json, call: str, opened: Json, process: int | None, ran_ms: int | None, at: int
) -> None:
    if process:
        began = at - 1000 * (ran_ms or 0)
        running = {"call": call, "cwd": opened["cwd"], "began": began, "last_seen": at}
        remember(state, "running", process, {**running, "has_terminal": opened["has_terminal"]})


def note_script(state: Json, source: str, at: int) -> None:
    if "write_stdin" in source and any(form in source for form in _CTRL_C_IN_SCRIPT):
        state["ctrl_c_script"] = {"at": at, "is_running": True}


def end_script(state: Json) -> None:
    if "ctrl_c_script" in state:
        state["ctrl_c_script"]["is_running"] = False


def read_poll(state: Json, process: str, ending: Observation, at: int) -> Iterator[Observation]:
    """Yield the end of a command that a `write_stdin` shows. `ending` is empty while it runs."""
    running = state.get("running", {}).get(process)
    if not running:
        return
    if not ending:
        running["last_seen"] = at
        return
    del state["running"][process]
    # A poll that did not have to wait came after the end, perhaps by hours.
    had_to_wait = (ending.get("duration_ms") or 0) >= _MIN_WAIT_MS
    until = at if had_to_wait or running.get("is_interrupted") else running["last_seen"]
    ending["duration_ms"] = max(until - running["began"], 0) // 1000
    if running.get("is_interrupted"):
        ending["status"] = "cancelled"
    yield {"host_call_id": running["call"], "cwd": running["cwd"], "ended_at": at, **ending}


def of_item(state: Json, item: Json, running: Json, began: int) -> Observation:
    """Return the end of a command from its item. One that was killed counts as cancelled."""
    ending = results.of_command(item)
    code = ending.get("exit_code")
    if code is None:
        return ending
    # Codex kills what still runs when it leaves. In a terminal, any signal gives the status 1.
    is_killed = code in _KILLED or (code == _KILLED_IN_TERMINAL and running.get("has_terminal"))
    if (
        running.get("is_interrupted")
        or _is_interrupted_by_script(state, item, began)
        or (is_killed and state.get("is_idle"))
    ):
        ending["status"] = "cancelled"
    return ending


def _is_interrupted_by_script(state: Json, item: Json, began: int) -> bool:
    """Tell whether a script sent Ctrl-C to this command. A terminal echoes that as ^C."""
    script = state.get("ctrl_c_script")
    if not script:
        return False
    if script["is_running"] and began < script["at"]:
        return True
    return "^C" in text_of(item.get("aggregated_output"))
