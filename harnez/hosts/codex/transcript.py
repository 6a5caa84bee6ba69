"""Read Codex's transcripts, which it calls rollouts."""

import os
from collections.abc import Iterable, Iterator

from harnez.calls.event import Observation
from harnez.hosts.base import Json
from harnez.hosts.codex import HOST, tokens
from harnez.hosts.codex.calls import READERS
from harnez.hosts.history import History, Prompt
from harnez.hosts.observations import compaction_at, request_at, service_tier, unread_call
from harnez.hosts.reading import absolute_path, as_object, is_below, microseconds, texts_in

_TURN_EDGES = ("task_started", "task_complete", "turn_aborted")
_COPYING_MICROSECONDS = 500_000


class CodexHistory(History):
    version = 3

    def folders(self) -> Iterable[tuple[str, str]]:
        folders = ("sessions", "archived_sessions")
        return [(os.path.join(HOST.home(), name), "**/rollout-*") for name in folders]

    def read(self, line: Json, state: Json) -> Iterator[Observation]:
        kind, payload = line.get("type"), line.get("payload")
        if not isinstance(payload, dict):
            return
        if kind == "session_meta":
            if "session" not in state:
                state.update(read_header(payload))
            elif state["subagent"] not in (None, payload["id"]):
                # A copy of the parent's lines begins.
                state["copied_at"] = microseconds(line["timestamp"])
        elif kind == "turn_context":
            state["model"], state["turn"] = payload.get("model"), payload.get("turn_id")
            state["cwd"] = absolute_path(None, payload.get("cwd")) or state.get("cwd")
            tokens.end_request(state)
        elif kind == "event_msg" and payload["type"] == "thread_settings_applied":
            settings = as_object(payload.get("thread_settings"))
            state["tier"] = service_tier(settings.get("service_tier"))
            state["provider"] = settings.get("model_provider_id") or state.get("provider")
        elif kind == "event_msg" and payload["type"] in _TURN_EDGES:
            state["is_idle"] = payload["type"] != "task_started"
            tokens.end_request(state)
        elif kind in ("response_item", "event_msg") and (reader := READERS.get(payload["type"])):
            if line.get("ordinal", 0) < state.get("own_from", 0):
                return
            at = microseconds(line["timestamp"])
            for seen in reader(payload, state, at):
                yield _with_context(seen, state, at)
        elif kind == "response_item" and str(payload.get("type")).endswith("_call"):
            at, call = microseconds(line["timestamp"]), payload.get("call_id") or payload.get("id")
            yield _with_context(unread_call(payload["type"], call, at), state, at)

    def request_or_compaction(self, line: Json, state: Json) -> Observation | None:
        is_compaction = line.get("type") == "compacted"
        if not (is_compaction or tokens.is_without_calls(line.get("payload"), state)):
            return None
        at = microseconds(line["timestamp"])
        return _with_context(compaction_at(at) if is_compaction else request_at(at, at), state, at)

    def prompts(self, line: Json) -> Iterable[Prompt]:
        match line.get("payload"):
            case (
                {"item": {"type": "UserMessage", "content": content}}
                | {"type": "user_message", "message": content}  # Older versions.
            ):
                return map(Prompt, texts_in(content))
        return ()

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        return super().is_transcript_of(session_id, path.removesuffix(".zst"))


HISTORY = CodexHistory(HOST)


def read_header(meta: Json) -> Json:
    """Return the state with which a transcript begins."""
    spawn = as_object(as_object(as_object(meta.get("source")).get("subagent")).get("thread_spawn"))
    session = meta.get("session_id") or spawn.get("parent_thread_id") or meta["id"]
    git, cwd = as_object(meta.get("git")), absolute_path(None, meta.get("cwd"))
    return {
        "session": session,
        "subagent": meta["id"] if meta["id"] != session else None,
        "own_from": meta.get("subagent_history_start_ordinal") or 0,
        "is_fork": bool(meta.get("forked_from_id")),
        "has_items": meta.get("history_mode") == "paginated",
        "provider": meta.get("model_provider"),
        "cwd": cwd,
        "first_cwd": cwd,
        "branch": git.get("branch"),
        "remote": _without_credentials(git.get("repository_url")),
    }


def _without_credentials(url: object) -> str | None:
    if not isinstance(url, str):
        return None
    scheme, has_scheme, rest = url.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}" if has_scheme else url


def _with_context(seen: Observation, state: Json, at: int) -> Observation:
    seen["session_id"], seen["subagent_id"] = state["session"], state["subagent"]
    if "copied_at" in state and _is_copied(state, at):
        # As in any fork, a copy gives way to its original. In one session the two would merge.
        seen["session_id"], seen["subagent_id"] = state["subagent"], None
    seen["cwd"] = seen.get("cwd") or state["cwd"]
    if "tool" in seen:
        seen["model"], seen["branch"] = state.get("model"), state["branch"]
        seen["provider"], seen["service_tier"] = state.get("provider"), state.get("tier")
        seen["inherited"] = state["is_fork"]
    if is_below(seen["cwd"], state["first_cwd"]):
        seen["remote"] = state["remote"]
    return seen


def _is_copied(state: Json, at: int) -> bool:
    """Tell whether a line is still part of the copy, whose end nothing marks."""
    turn, thread = str(state.get("turn")), str(state["subagent"])
    if turn[13:15] == thread[13:15] == "-7":  # A UUID of version 7 begins with its time.
        return turn < thread
    return bool(at < state["copied_at"] + _COPYING_MICROSECONDS)
