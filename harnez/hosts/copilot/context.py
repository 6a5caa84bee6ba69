"""Read the lines of Copilot CLI's transcripts that neither start nor end a call, into the state."""

from harnez.calls.event import Observation
from harnez.hosts.base import Json
from harnez.hosts.observations import count, token_counts
from harnez.hosts.reading import absolute_path, as_list, as_object, microseconds, remember


def _session(line: Json, data: Json, state: Json) -> None:
    context = data.get("context") or data
    state["cwd"] = absolute_path(None, context.get("cwd")) or state.get("cwd")
    state["branch"], state["remote"] = context.get("branch"), _remote(context)
    state["model"] = data.get("selectedModel") or state.get("model")
    if line["type"] == "session.start":
        state.setdefault("session", data["sessionId"])
        state.setdefault("began", data.get("startTime") or line["timestamp"])


def _remote(context: Json) -> str | None:
    """Only for GitHub does the name of a repository tell its URL."""
    if not context.get("repository") or context.get("hostType") not in (None, "github"):
        return None
    return f"https://{context.get('repositoryHost') or 'github.com'}/{context['repository']}"


def _model(line: Json, data: Json, state: Json) -> None:
    if not line.get("agentId"):
        state["model"] = data.get("newModel")


def _usage(line: Json, data: Json, state: Json) -> None:
    """It comes before the message of its request. Earlier versions count only the output."""
    usage = as_object(data.get("usage"))
    counts = token_counts(
        all_input=count(usage, "inputTokens"),
        cache_read=count(usage, "cacheReadTokens"),
        cache_write=count(usage, "cacheWriteTokens"),
        output=count(usage, "outputTokens"),
    )
    # One for each agent, since subagents make their requests side by side.
    remember(state, "usage", line.get("agentId"), {"id": usage.get("apiCallId"), "counts": counts})


def request_name(line: Json, data: Json) -> str:
    return str(data.get("apiCallId") or data.get("messageId") or line["timestamp"])


def _message(line: Json, data: Json, state: Json) -> None:
    request = {"request": request_name(line, data)}
    usage = state.get("usage", {}).pop(str(line.get("agentId")), None)
    if usage and usage["id"] == data.get("apiCallId"):
        request |= usage["counts"]
    for call in as_list(data.get("toolRequests")):
        remember(state, "requested", call["toolCallId"], request)


def request_of(call: str, state: Json) -> Observation:
    """Return the name and the tokens of the request that made a call."""
    request: Observation = state.get("requested", {}).pop(call, {})
    return request


def _permission(line: Json, data: Json, state: Json) -> None:
    if opened := state.get("open", {}).get(data.get("toolCallId")):
        opened["approved_at"] = microseconds(line["timestamp"])


READERS = {
    "session.start": _session,
    "session.resume": _session,
    "session.context_changed": _session,
    "session.model_change": _model,
    "session.usage_record": _usage,
    "assistant.message": _message,
    "permission.completed": _permission,
}
