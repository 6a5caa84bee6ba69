"""Read Claude Code's transcripts."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from harnez.calls.event import Observation, Status
from harnez.hosts.base import Json
from harnez.hosts.claude_code import HOST, results
from harnez.hosts.history import History, Prompt
from harnez.hosts.observations import compaction_at, count, request_at, service_tier, token_counts
from harnez.hosts.reading import (
    SHAPE_ERRORS,
    as_list,
    as_object,
    file_path,
    last_lines,
    microseconds,
    remember,
    text_of,
    texts_in,
)

_NOTIFICATION = "<task-notification>"
_FILE_TOOLS = ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit")
_ASKING_TOOLS = ("AskUserQuestion", "ExitPlanMode")
_BLOCKING_TOOLS = ("TaskOutput", "AgentOutputTool")
_STILL_RUNNING = "<status>running</status>"
_QUIET_MICROSECONDS = 10_000_000
"""A command that runs this long has written a progress line."""
# Which time a line gives an observation: that of a call's start, of its end, or of neither.
_TIMES = {
    "origin": "started_at",
    "status": "ended_at",
    "request": "seen_at",
    "output_chars": "seen_at",
}
_INPUTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_FURTHER_WORK = ("advisor_message", "compaction")
"""The `iterations` of a request that its own counts leave out."""
_MAX_TURN_LINES = 100
_FLUSH_SECONDS = 0.3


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
        folders = (
            os.path.join(each.removesuffix(".jsonl"), "subagents") for each in (path, *moved)
        )
        below = (found for folder in folders for found in os.walk(folder))
        return moved + [
            os.path.join(top, name)
            for top, _, names in below
            for name in names
            if name[-6:] == ".jsonl"
        ]

    def version_in(self, transcript: str) -> str | None:
        versions = [
            as_object(line).get("version") for line in last_lines(transcript, '"version"', 1)
        ]
        return next((version for version in versions if isinstance(version, str)), None)

    def read(self, line: Json, state: Json) -> Iterator[Observation]:
        kind, timestamp = line.get("type"), line.get("timestamp")
        if not timestamp:
            return
        # A fork opens with lines of its own, which are newer than the history that it copies.
        born = state.setdefault("born", timestamp)
        if kind == "progress":
            yield from _progress(line, state)
            return
        if kind in ("assistant", "user"):
            content = line["message"].get("content")
        elif kind == "attachment":
            content = line["attachment"].get("prompt")
        elif kind == "queue-operation":
            content = line.get("content")
        else:
            return
        for seen in _observations(line, content):
            if key := next((time for sign, time in _TIMES.items() if sign in seen), None):
                seen[key] = microseconds(timestamp)  # type: ignore[literal-required]
                seen["session_id"], seen["cwd"] = line["sessionId"], line.get("cwd")
                seen["subagent_id"], seen["inherited"] = line.get("agentId"), timestamp < born
                _time_the_run(line, seen, state)
                yield seen

    def request_or_compaction(self, line: Json, state: Json) -> Observation | None:
        if line.get("subtype") == "compact_boundary":
            seen = compaction_at(microseconds(line["timestamp"]))
        elif line.get("type") == "assistant" and (request := _answer_in_words(line["message"])):
            seen = request_at(request, microseconds(line["timestamp"]))
        else:
            return None
        seen["session_id"], seen["cwd"] = line["sessionId"], line.get("cwd")
        return {**seen, "subagent_id": line.get("agentId")}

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


def _rejections(content: object) -> Iterator[str]:
    for block in content if isinstance(content, list) else [content]:
        match block:
            case {"type": "tool_result", "is_error": True, "content": str(text)}:
                if text.startswith(_REJECTION):
                    yield text


def _progress(line: Json, state: Json) -> Iterator[Observation]:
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
            yield from HISTORY.read(
                {**nested, "agentId": data.get("agentId")}, {"born": state["born"]}
            )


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
                "waited": results.was_approved_by_person(line),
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
    command = given.get("command") if block["name"] == "Bash" else None
    usage = as_object(message.get("usage"))
    steps = list(map(as_object, as_list(usage.get("iterations"))))
    request = _request_of(message)
    yield {
        "host_call_id": block["id"],
        "origin": f"{block['id']} {line['timestamp']}",
        "tool": block["name"],
        "command": command if isinstance(command, str) else None,
        "file": file_of(block["name"], given, line.get("cwd")),
        "waited": block["name"] in _ASKING_TOOLS,
        "polled": block["name"] in _BLOCKING_TOOLS and given.get("block") is not False,
        "model": message.get("model"),
        "service_tier": service_tier(usage.get("speed"), usage.get("service_tier")),
        "branch": line.get("gitBranch"),
        "request": request,
        **_tokens(usage),
    }
    for number, step in enumerate(steps):
        if request and step.get("type") in _FURTHER_WORK:
            own_id, model = f"{request} {number}", step.get("model") or message.get("model")
            yield {"host_call_id": own_id, "request": request, "model": model, **_tokens(step)}


def _request_of(message: Json) -> str | None:
    # A gateway may give every answer one id. But the input grows from each request to the next.
    usage = as_object(message.get("usage"))
    first = as_object((*as_list(usage.get("iterations")), usage)[0])
    return f"{message['id']} {count(first, *_INPUTS)}" if message.get("id") else None


def _answer_in_words(message: Json) -> str | None:
    """Return the request of a line of text, unless a call is known to follow."""
    if message.get("stop_reason") == "tool_use" or message.get("model") == "<synthetic>":
        return None
    return _request_of(message) if any(texts_in(message.get("content"))) else None


def file_of(tool: str, given: Json, cwd: str | None) -> str | None:
    if tool not in _FILE_TOOLS:
        return None
    return file_path(cwd, given.get("file_path") or given.get("notebook_path"))


def _tokens(usage: Json) -> Observation:
    return token_counts(
        all_input=count(usage, *_INPUTS),
        cache_read=count(usage, "cache_read_input_tokens"),
        cache_write=count(usage, "cache_creation_input_tokens"),
        cache_write_1h=count(as_object(usage.get("cache_creation")), "ephemeral_1h_input_tokens"),
        output=count(usage, "output_tokens"),
    )


def _result(line: Json, block: Json, text: str) -> Observation:
    if results.was_stopped(line):
        return {"status": "cancelled"}
    if block.get("is_error"):
        seen = results.failure(text)
        is_denied = results.is_refused(line) and seen["status"] not in ("cancelled", "denied")
        return {"status": "denied"} if is_denied else seen
    if "toolUseResult" in line:
        return results.success(line["toolUseResult"])
    # A subagent's lines may lack the structured result.
    if results.is_in_background(text):
        return {}
    return {"status": "ok", "output": text}


def _moved(path: str) -> list[str]:
    """A worktree lies in its repository, so the name of its folder of transcripts starts alike."""
    folder, name = os.path.split(path)
    projects, repository = os.path.split(folder)
    repository = repository.partition("--claude-worktrees-")[0]
    try:
        alike = [other for other in os.listdir(projects) if other.startswith(repository)]
    except OSError:
        return []
    return list(filter(os.path.exists, (os.path.join(projects, other, name) for other in alike)))


class ToolUse:
    """A call with its whole input, which an observation leaves out."""

    def __init__(self, block: Json, message: Json) -> None:
        self.id: str = block["id"]
        self.tool: str = block["name"]
        self.given = as_object(block.get("input"))
        self.command = str(self.given.get("command") or "")
        self.message_id: str | None = message.get("id")
        self.answered_at: int | None = None
        self.is_in_background = self.is_backgrounded_by_person = False


def recent_uses(path: str, max_lines: int) -> dict[str, ToolUse]:
    """Return the calls at the end of a transcript, by id."""
    uses: dict[str, ToolUse] = {}
    for line in last_lines(path, '"tool_use', max_lines):
        with suppress(*SHAPE_ERRORS):
            message = line["message"]
            for block in as_list(message["content"]):
                if block["type"] == "tool_use":
                    uses[block["id"]] = ToolUse(block, message)
                elif block["type"] == "tool_result" and (use := uses.get(block["tool_use_id"])):
                    use.answered_at = microseconds(line["timestamp"])
                    use.is_in_background = results.is_in_background(text_of(block.get("content")))
                    result = as_object(line.get("toolUseResult"))
                    use.is_backgrounded_by_person = bool(result.get("backgroundedByUser"))
    return uses


def same_turn(path: str, call_id: str) -> list[str] | None:
    """Return the other calls to the same tool in the model's message that made this one."""
    deadline = time.monotonic() + _FLUSH_SECONDS
    while os.path.exists(path):
        uses = recent_uses(path, _MAX_TURN_LINES)
        if (own := uses.pop(call_id, None)) and own.message_id:
            turn = own.message_id, own.tool
            return [use.id for use in uses.values() if (use.message_id, use.tool) == turn]
        if time.monotonic() > deadline:
            break
        time.sleep(0.02)  # The client writes its transcript about ten times a second.
    return None
