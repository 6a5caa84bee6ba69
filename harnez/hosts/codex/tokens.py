"""Tell which model request made a call, and how many tokens that request took.

A `token_count` line follows the calls of its request. In early versions it comes before them.
"""

from collections.abc import Iterator

from harnez.calls.event import Observation
from harnez.hosts.base import Json
from harnez.hosts.observations import count, token_counts
from harnez.hosts.reading import as_object, remember

_MAX_SCRIPTS = 20
"""A command that ends after more scripts than these gets no tokens."""


def note_call(state: Json, seen: Observation) -> Observation:
    """Return the request of a call that the model has just made."""
    request = _request(state, seen["host_call_id"])
    counts: Observation = state.get("early_counts", {})
    if counts:
        return {"request": request, **counts}
    # Its tokens are an observation of their own, which must name the same folder.
    folder = seen.get("cwd") if seen.get("cwd") != state["cwd"] else None
    remember(state, "uncounted", seen["host_call_id"], folder)
    return {"request": request}


def _request(state: Json, call: str | None) -> str:
    """Return the present request's name. It has no id, so it takes that of its first call."""
    request: str = state.setdefault("request", str(call))
    return request


def note_script(state: Json, call: str, at: int) -> None:
    script = {"at": at, "request": _request(state, call), "counts": {}}
    state["scripts"] = [*state.get("scripts", ()), script][-_MAX_SCRIPTS:]


def note_script_call(state: Json, seen: Observation) -> Observation:
    """Return the request whose script made a call, which may have ended many requests later."""
    if seen["tool"] == "web_search":  # The provider runs it, within the request.
        return note_call(state, seen)
    earlier = [script for script in state.get("scripts", ()) if script["at"] <= seen["started_at"]]
    if not earlier:
        return {}
    if earlier[-1]["request"] == state.get("request"):
        return note_call(state, seen)
    counts: Observation = earlier[-1]["counts"]
    return {"request": earlier[-1]["request"], **counts}


def is_without_calls(payload: object, state: Json) -> bool:
    """Tell whether a line counts the tokens of a request that has made no call."""
    if not isinstance(payload, dict) or payload.get("type") != "token_count":
        return False
    return bool(state.get("turn")) and "request" not in state and _is_new(payload, state)


def _total(payload: Json) -> object:
    return as_object(as_object(payload.get("info")).get("total_token_usage")).get("total_tokens")


def _is_new(payload: Json, state: Json) -> bool:
    # The last count is repeated whenever the rate limits change.
    total = _total(payload)
    return bool(payload.get("info")) and not (total and total == state.get("total_tokens"))


def read_count(payload: Json, state: Json, at: int) -> Iterator[Observation]:
    """End the present request, and yield its tokens for each of its calls."""
    if not _is_new(payload, state):
        return
    info, state["total_tokens"] = as_object(payload["info"]), _total(payload)
    usage = as_object(info.get("last_token_usage"))
    counts = token_counts(
        all_input=count(usage, "input_tokens"),
        cache_read=count(usage, "cached_input_tokens"),
        cache_write=count(usage, "cache_write_input_tokens"),
        output=count(usage, "output_tokens"),
    )
    request, uncounted = state.get("request"), state.get("uncounted", {})
    end_request(state)
    if not uncounted and not state.get("turn"):
        state["early_counts"] = counts
    for script in state.get("scripts", ()):
        if script["request"] == request:
            script["counts"] = counts
    if counts:
        for call, folder in uncounted.items():
            yield {"host_call_id": call, "seen_at": at, "cwd": folder, "request": request, **counts}


def end_request(state: Json) -> None:
    for key in ("request", "uncounted", "early_counts"):
        state.pop(key, None)
