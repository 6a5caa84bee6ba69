"""Build the parts of an observation that hosts give alike: a call's start, its end, its tokens."""

from typing import Literal, NamedTuple

from harnez.calls.event import Observation
from harnez.calls.observation import SHELL_TOOL
from harnez.core.durations import now
from harnez.hosts.base import Json
from harnez.hosts.reading import file_path
from harnez.hosts.rewrite import unwrap
from harnez.runner.limits import TIMED_OUT, TIMEOUT_SIGN

_MAX_TOKENS = 1 << 28
_MAX_USD = 10_000
_STANDARD_TIERS = ("", "standard", "default", "auto")
_STOP_TIP = "harnez tip: stopped after "
_SIGNALLED = (130, 137, 143)
_PATCH_HEADERS = ("*** Update File: ", "*** Add File: ", "*** Delete File: ")
_LINES_FOLLOW = "Failed to find expected lines"
_AROUND_A_LINE = (
    ("Failed to find context '", "' in "),
    ("'", "' is not a valid hunk header"),
    ("Unexpected line found in update hunk: '", "'. Every line"),
    ("context marker, got: '", "'"),
)


class Tools(NamedTuple):
    """A host's names for the tools whose input harnez reads."""

    shells: tuple[str, ...]
    files: tuple[str, ...]
    path_arguments: tuple[str, ...]
    """Where the tools in `files` take their path."""
    may_be_wrapped: bool = False
    """Whether a command may be in the form that the `rewrite` route gave it."""

    def call(self, name: str, given: Json, cwd: str | None) -> Observation:
        """Return the tool of a call, with its command or its file."""
        if name in self.shells:
            if not isinstance(command := given.get("command"), str):
                return {"tool": SHELL_TOOL, "command": None}
            own = unwrap(command) if self.may_be_wrapped else command
            return {"tool": SHELL_TOOL, "command": own}
        if name not in self.files:
            return {"tool": name}
        path = next(filter(None, map(given.get, self.path_arguments)), None)
        return {"tool": name, "file": file_path(cwd, path)}


def unique_call_id(call_id: str, message: object) -> str:
    """Add its message to a call's id, where a provider counts from `call_0` in every message."""
    stem = call_id.rstrip("0123456789")
    is_count = 0 < len(call_id) - len(stem) < 5 and not stem[-1:].isalnum()
    return f"{call_id} {message}" if is_count and message else call_id


def patched_file(cwd: str | None, patch: object) -> str | None:
    """Return the first file in the input of `apply_patch`, a tool of several hosts."""
    lines = patch.split("\n", 10)[:10] if isinstance(patch, str) else []
    for line in map(str.strip, lines):
        if line.startswith(_PATCH_HEADERS):
            return file_path(cwd, line.partition(": ")[2])
    return None


def without_file_lines(error: str) -> str:
    """Take out what an error of `apply_patch` quotes, since a file's content is never stored."""
    first = error.partition("\n")[0]
    if _LINES_FOLLOW in first:
        return first
    for opening, closing in _AROUND_A_LINE:
        before, _, rest = first.partition(opening)
        if closing in rest:
            return f"{before}{opening}…{closing}{rest.rpartition(closing)[2]}"
    return error


def exited(code: int, output: str, whole_result: str = "") -> Observation:
    """Return the end of a shell call, from its exit status and output.

    A host sees only a signal when the watchdog stops a command. The message or tip that says so is
    in `whole_result`, the text that the agent got.
    """
    if not isinstance(code, int) or abs(code) >= 1 << 31:
        raise ValueError("not an exit status")
    if code == 0:
        return {"status": "ok", "exit_code": 0, "output": output}
    was_stopped = code in _SIGNALLED and (_STOP_TIP in whole_result or TIMEOUT_SIGN in whole_result)
    if was_stopped or (code == TIMED_OUT and TIMEOUT_SIGN in output):
        return {"status": "timeout", "exit_code": TIMED_OUT, "error": output}
    return {"status": "failed", "exit_code": code, "error": output}


def ended_now(duration_ms: object) -> Observation:
    """Return the times of a call that a hook reports as over."""
    at = now()
    if not isinstance(duration_ms, int | float):
        return {"ended_at": at}
    took = round(duration_ms)
    return {"started_at": at - 1000 * took, "ended_at": at, "duration_ms": took}


def time_field(seen: Observation) -> Literal["started_at", "ended_at", "seen_at"]:
    """Return the field of an observation that is to hold the time of its line."""
    return "started_at" if "origin" in seen else "ended_at" if "status" in seen else "seen_at"


def unread_call(kind: object, call_id: object, at: int) -> Observation:
    """Return the observation of a call that an adapter met and cannot read, to have it reported.

    `kind` is the transcript's name for such a record. Add a `session_id` and a `cwd`, as to any
    other. A call counts once, and only while no source has given it a row.
    """
    return {"unread": str(kind), "host_call_id": str(call_id or f"unread {at}"), "seen_at": at}


def request_at(request: object, at: int) -> Observation:
    """Return the observation of a model request, under the name that its calls would have."""
    return {"host_call_id": f"request {request}", "request": str(request), "seen_at": at}


def compaction_at(at: int) -> Observation:
    return {"host_call_id": f"compaction {at}", "is_compaction": True, "seen_at": at}


def count(usage: Json, *names: str) -> int:
    """Add up some fields. One that is missing or no count must not cost the call its row."""
    total = 0
    for name in names:
        value = usage.get(name)
        if type(value) is int and 0 < value < _MAX_TOKENS:
            total += value
    return total


def token_counts(
    *,
    all_input: int,
    cache_read: int,
    output: int,
    cache_write: int = 0,
    cache_write_1h: int = 0,
    cost_usd: object = None,
) -> Observation:
    """Return a request's tokens, and its cost where the host gives one.

    `all_input` includes what was cached. Without it, the rest would pass for the whole.
    """
    if not all_input:
        return {}
    counts: Observation = {
        "input_tokens": max(all_input - cache_read - cache_write, 0),
        "cache_read_tokens": cache_read,
        "cache_write_tokens": cache_write,
        "output_tokens": output,
    }
    if cache_write_1h:
        counts["cache_write_1h_tokens"] = min(cache_write_1h, cache_write)
    # A host gives 0 for a model whose price it does not know, too.
    if isinstance(cost_usd, int | float) and 0 < cost_usd < _MAX_USD:
        counts["host_cost_usd"] = float(cost_usd)
    return counts


def service_tier(*names: object) -> str | None:
    """Return the first of some names of a speed or tier that is not the standard one."""
    return next((n for n in names if isinstance(n, str) and n not in _STANDARD_TIERS), None)
