"""Read Claude Code's transcripts."""

import glob
import os
import re
from collections.abc import Iterable, Iterator

from harnez.calls.event import Observation, Status
from harnez.hosts.base import Json
from harnez.hosts.claude_code import HOST, results
from harnez.hosts.history import History, Prompt
from harnez.hosts.observations import (
    compaction_at,
    count,
    request_at,
    service_tier,
    time_field,
    token_counts,
)
from harnez.hosts.reading import (
    as_list,
    as_object,
    last_lines,
    microseconds,
    remember,
    text_of,
    texts_in,
)

_NOTIFICATION = "<task-notification>"
_ASKING_TOOLS = ("AskUserQuestion", "ExitPlanMode")
_BLOCKING_TOOLS = ("TaskOutput", "AgentOutputTool")
_STILL_RUNNING = "<status>running</status>"
_QUIET_MICROSECONDS = 10_000_000
"""A command that runs this long has written a progress line."""
_INPUTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_FURTHER_WORK = ("advisor_message", "compaction")
"""The `iterations` of a request that its own counts leave out."""
_INTERRUPTION = "[Request interrupted by user"
_REJECTION = "The user doesn't want to proceed with this tool use."
_STOPPED_BY_HOOK = "Operation stopped by hook:"
_REASON_GIVEN = re.compile(r"the user said:\s*", re.IGNORECASE)


class ClaudeCodeHistory(History):
    version = 3

    def folders(self) -> Iterable[tuple[str, str]]:
        return [(os.path.join(HOST.home(), "projects"), "**/*.jsonl")]

    def transcripts_beside(self, path: str) -> list[str]:
        """Return a session's subagents' files, and its own if entering a worktree moved it."""
        moved = [] if os.path.exists(path) else _moved(path)
        stems = (glob.escape(each.removesuffix(".jsonl")) for each in (path, *moved))
        patterns = (f"{stem}/subagents/**/*.jsonl" for stem in stems)
        return moved + [found for each in patterns for found in glob.iglob(each, recursive=True)]

    def version_in(self, transcript: str) -> str | None:
        version = next(last_lines(transcript, '"version"', 1), {}).get("version")
        return version if isinstance(version, str) else None

    def read(self, line: Json, state: Json) -> Iterable[Observation]:
        kind, timestamp = line.get("type"), line.get("timestamp")
        if not timestamp:
            return ()
        # A fork opens with lines of its own, which are newer than the history that it copies.
        born = state.setdefault("born", timestamp)
        if kind == "progress":
            return _progress(line, state)
        if kind in ("assistant", "user"):
            content = line["message"].get("content")
        elif kind == "attachment":
            content = line["attachment"].get("prompt")
        elif kind == "queue-operation":
            content = line.get("content")
        else:
            return ()
        found = list(_observations(line, content))
        for seen in found:
            seen[time_field(seen)], seen["inherited"] = microseconds(timestamp), timestamp < born
            _time_the_run(line, _with_context(seen, line), state)
        return found

    def request_or_compaction(self, line: Json, state: Json) -> Observation | None:
        if line.get("subtype") == "compact_boundary":
            return _with_context(compaction_at(microseconds(line["timestamp"])), line)
        if self.is_answer(line):
            request = _request_of(line["message"])
            return _with_context(request_at(request, microseconds(line["timestamp"])), line)
        return None

    def is_answer(self, line: Json) -> bool:
        return line.get("type") == "assistant" and _is_answer_in_words(line["message"])

    def prompts(self, line: Json) -> Iterator[Prompt]:
        match line:
            case {"isSidechain": True} | {"isMeta": True} | {"isCompactSummary": True}:
                return
            case (
                {"type": "user", "message": {"content": content}}
                | {"attachment": {"type": "queued_command", "prompt": content}}  # Typed mid-turn.
            ):
                for text in (*_rejections(content), *texts_in(content)):
                    if text.startswith((_INTERRUPTION, _REJECTION)):
                        reason = "".join(_REASON_GIVEN.split(text, maxsplit=1)[1:])
                        yield Prompt(reason, interrupts=True)
                    elif not text.startswith(_STOPPED_BY_HOOK):
                        yield Prompt(text)


HISTORY = ClaudeCodeHistory(HOST)


def _with_context(seen: Observation, line: Json) -> Observation:
    seen["session_id"], seen["subagent_id"] = line["sessionId"], line.get("agentId")
    seen["cwd"] = line.get("cwd")
    return seen


def _rejections(content: object) -> Iterator[str]:
    for block in as_list(content):
        match block:
            case {"type": "tool_result", "is_error": True, "content": str(text)}:
                if text.startswith(_REJECTION):
                    yield text


def _progress(line: Json, state: Json) -> Iterable[Observation]:
    data = line["data"]
    if data.get("type") == "bash_progress":
        state["shows_progress"] = True
        run = state.get("runs", {}).get(line.get("parentToolUseID"))
        if run and not run[1]:
            run[1] = microseconds(line["timestamp"]) - int(data["elapsedTimeSeconds"] * 1e6)
    elif data.get("type") == "agent_progress":
        # Some versions keep a subagent's lines here, with or without a file of their own.
        shared = {key: line.get(key) for key in ("sessionId", "cwd", "gitBranch")}
        nested = {"timestamp": line["timestamp"], **data["message"], **shared}
        if nested.get("type") in ("assistant", "user"):
            return HISTORY.read({**nested, "agentId": data.get("agentId")}, {"born": state["born"]})
    return ()


def _time_the_run(line: Json, seen: Observation, state: Json) -> None:
    """Tell a command's run from the wait for approval, where progress lines show when it began."""
    call = seen["host_call_id"]
    if seen.get("command"):
        remember(state, "runs", call, [seen["started_at"], None])
    elif "status" in seen and (run := state.get("runs", {}).pop(call, None)):
        (asked_at, began_at), ended_at = run, seen["ended_at"] or 0
        if began_at:
            seen["duration_ms"] = max(ended_at - max(asked_at, began_at), 0) // 1000
        elif state.get("shows_progress") and "toolUseResult" in line and "tool" not in seen:
            seen["waited"] = seen.get("waited") or ended_at - asked_at > _QUIET_MICROSECONDS


def _observations(line: Json, content: object) -> Iterator[Observation]:
    if isinstance(content, str) and content.startswith(_NOTIFICATION):
        yield from filter(None, [results.background_end(content)])
    for block in as_list(content):
        kind = str(block.get("type"))
        if kind.endswith("tool_use"):  # The provider itself runs a `server_tool_use`.
            yield from _use(line, block)
        elif kind == "tool_result":
            text = text_of(block.get("content"))
            yield {
                "host_call_id": block["tool_use_id"],
                "waited": _was_approved_by_person(line),
                "output_chars": len(text),
                "polled": text.startswith("<") and _STILL_RUNNING in text[:300],
                **_result(line, block, text),
            }
        elif kind.endswith("_tool_result"):
            error = as_object(block.get("content")).get("error_code")
            has_failed = error or block.get("is_error")
            status: Status = "failed" if has_failed else "ok"
            yield {"host_call_id": block["tool_use_id"], "status": status, "error": text_of(error)}


def _use(line: Json, block: Json) -> Iterator[Observation]:
    """Yield a call's start, and the tokens of each further model that worked within its request."""
    given, message = as_object(block.get("input")), line["message"]
    usage = as_object(message.get("usage"))
    request = _request_of(message)
    yield {
        "host_call_id": block["id"],
        "origin": f"{block['id']} {line['timestamp']}",
        **results.TOOLS.call(block["name"], given, line.get("cwd")),
        "waited": block["name"] in _ASKING_TOOLS,
        "polled": block["name"] in _BLOCKING_TOOLS and given.get("block") is not False,
        "model": message.get("model"),
        "service_tier": service_tier(usage.get("speed"), usage.get("service_tier")),
        "branch": line.get("gitBranch"),
        "request": request,
        **_tokens(usage),
    }
    for number, step in enumerate(map(as_object, as_list(usage.get("iterations")))):
        if request and step.get("type") in _FURTHER_WORK:
            own_id, model = f"{request} {number}", step.get("model") or message.get("model")
            yield {"host_call_id": own_id, "request": request, "model": model, **_tokens(step)}


def _request_of(message: Json) -> str | None:
    # A gateway may give every answer one id. But the input grows from each request to the next.
    usage = as_object(message.get("usage"))
    first = as_object((*as_list(usage.get("iterations")), usage)[0])
    return f"{message['id']} {count(first, *_INPUTS)}" if message.get("id") else None


def _is_answer_in_words(message: Json) -> bool:
    """Tell whether a line has text of the model's, and no call is known to follow."""
    if message.get("stop_reason") == "tool_use" or message.get("model") == "<synthetic>":
        return False
    return bool(message.get("id")) and any(texts_in(message.get("content")))


def _tokens(usage: Json) -> Observation:
    return token_counts(
        all_input=count(usage, *_INPUTS),
        cache_read=count(usage, "cache_read_input_tokens"),
        cache_write=count(usage, "cache_creation_input_tokens"),
        cache_write_1h=count(as_object(usage.get("cache_creation")), "ephemeral_1h_input_tokens"),
        output=count(usage, "output_tokens"),
    )


def _result(line: Json, block: Json, text: str) -> Observation:
    if line.get("toolCallEnded") == "stopped_during_run":  # Esc, which is worded as a rejection.
        return {"status": "cancelled"}
    if block.get("is_error"):
        seen = results.failure(text)
        is_rejected = as_object(line.get("permissionDecision")).get("decision") == "reject"
        is_denied = is_rejected or line.get("toolDenialKind")
        is_known = seen["status"] in ("cancelled", "denied")
        return {"status": "denied"} if is_denied and not is_known else seen
    if "toolUseResult" in line:
        return results.success(line["toolUseResult"])
    # A subagent's lines may lack the structured result.
    return {} if text.startswith(results.IN_BACKGROUND) else {"status": "ok", "output": text}


def _was_approved_by_person(line: Json) -> bool:
    decision = line.get("permissionDecision")
    # A rule of the user's has the same source as an answer of theirs.
    if not isinstance(decision, dict) or decision.get("reasonType") == "rule":
        return False
    return str(decision.get("source")).startswith("user")


def _moved(path: str) -> list[str]:
    """Find a transcript in the folders of its repository and worktrees, whose names start alike."""
    folder, name = os.path.split(path)
    projects, own = os.path.split(folder)
    repository = os.path.join(projects, own.partition("--claude-worktrees-")[0])
    return glob.glob(f"{glob.escape(repository)}*/{glob.escape(name)}") if projects else []
