"""Read and answer the hooks of Claude Code."""

import json
import os

from harnez.calls.context import ProjectContext
from harnez.calls.event import Observation
from harnez.calls.sessions import call_file, client_pid, write_call_file
from harnez.config.cached import Settings
from harnez.core import platform
from harnez.core.durations import now
from harnez.core.environment import is_true
from harnez.core.files import read_text, write_atomically
from harnez.core.text import shell_quote
from harnez.failures.masked_results import may_drop_status
from harnez.hosts.base import Json
from harnez.hosts.claude_code import HOST, SHELL_TOOLS, before, results, running
from harnez.hosts.claude_code.script import (
    add_to_env_file,
    find_bash,
    remove_scripts,
    take_statuses,
)
from harnez.hosts.hooks import HookEvent, Hooks, RunningCall
from harnez.hosts.intents import as_written
from harnez.hosts.reading import as_object, text_of
from harnez.hosts.rewrite import unwrap


class ClaudeCodeHooks(Hooks):
    # A prompt may tell of the end of a background command.
    moments = Hooks.moments | {"PostToolBatch": "after", "UserPromptSubmit": "after"}
    shell_tools = SHELL_TOOLS
    keeps_context = True
    message_key = '"role":'

    def read_hook(self, payload: Json) -> HookEvent | None:
        # Copilot and Cursor run Claude Code's hooks too, with payloads of their own.
        is_native = "transcript_path" in payload or "tool_use_id" in payload
        if not is_native or "cursor_version" in payload or not (hook := super().read_hook(payload)):
            return None
        if payload["hook_event_name"] != "SessionStart" and _plugin_answers(hook.session_id):
            return None
        if hook.moment != "after":
            return hook
        hook.calls = _calls(payload)
        return hook if hook.calls else None

    def disable_notice(self, is_disabled: bool) -> str | None:
        # Background sessions have the environment of the first. `--settings` adds to that.
        if "CLAUDE_JOB_DIR" not in os.environ:
            return None
        if not is_disabled:  # Nothing here shows whether the person had set it.
            return f"harnez records this session. {HOST.install.after_install}"
        inherited = platform.environment(os.environ.get("CLAUDE_PID", "0"))
        if not is_true(inherited.get("HARNEZ_DISABLE")):
            return None
        return (
            "harnez is off in every background session, since the first had HARNEZ_DISABLE. To "
            f"turn it on, end them with `claude daemon stop --any`. {HOST.install.after_install}"
        )

    def start_session(self, hook: HookEvent, route: str) -> None:
        env_file = os.environ.get("CLAUDE_ENV_FILE")
        if route == "shell" and env_file and not hook.is_subagent:
            add_to_env_file(env_file, hook.session_id)
        if os.environ.get("CLAUDE_PLUGIN_ROOT") and not hook.is_subagent:
            write_call_file(hook.session_id, "plugin", str(client_pid(HOST.program)))

    def remove_scripts(self) -> None:
        remove_scripts()

    def before_call(self, hook: HookEvent, route: str, context: ProjectContext) -> Json | None:
        return before.before_call(hook, route, context)

    def usual_limit(self, route: str, settings: Settings) -> float | None:
        return None if route == "observe" else before.limit_of("Bash", {}, settings).own_seconds

    def running_call(
        self, script: str, session_id: str, began: int, context: ProjectContext
    ) -> RunningCall | None:
        return running.find_running(script, session_id, began, context)

    def is_in_background(self, session_id: str, call: RunningCall) -> bool:
        return running.is_backgrounded_by_person(session_id, call.call_ids)

    def has_caught_up(self, hook: HookEvent) -> bool:
        is_wordless = hook.moment == "end" and not hook.payload.get("last_assistant_message")
        return is_wordless or super().has_caught_up(hook)

    def same_turn(self, hook: HookEvent, call: Observation) -> list[str] | None:
        if batch := hook.payload.get("tool_calls"):
            alike = [other["tool_use_id"] for other in batch if other["tool_name"] == call["tool"]]
            return [other for other in alike if other != call["host_call_id"]]
        if not self.has_caught_up(hook):
            return None
        path = HOST.history.transcript_of(hook.transcript or "", call.get("subagent_id"))
        return running.same_turn(path, call["host_call_id"] or "")

    def probe_environment(self, folder: str) -> dict[str, str]:
        return {"CLAUDE_ENV_FILE": os.path.join(folder, "env.sh"), "CLAUDE_CONFIG_DIR": folder}

    def probe_call(self, command: str, session_id: str, folder: str) -> list[str] | None:
        env_file = self.probe_environment(folder)["CLAUDE_ENV_FILE"]
        if not (os.path.exists(env_file) and (bash := find_bash())):
            return None
        use = {"type": "tool_use", "id": "probe", "name": "Bash", "input": {"command": command}}
        line = {"timestamp": "2000-01-01T00:00:00Z", "message": {"content": [use]}}
        path = os.path.join(folder, "projects", "probe", f"{session_id}.jsonl")
        write_atomically(path, json.dumps(line) + "\n")
        ending = f"eval {shell_quote(command)} && pwd -P >| {shell_quote(folder)}/cwd"
        return [bash, "-c", f"{read_text(env_file)}: && {ending}"]


def _plugin_answers(session_id: str) -> bool:
    """Tell whether this hook comes from a settings file, in a client that has the plugin too."""
    path = call_file(session_id, "plugin")
    if os.environ.get("CLAUDE_PLUGIN_ROOT") or not os.path.exists(path):
        return False
    return read_text(path) == str(client_pid(HOST.program))  # Another may have resumed the session.


def _has_transcript(payload: Json) -> bool:
    return os.path.exists(payload.get("transcript_path") or "")


def _calls(payload: Json) -> list[Observation]:
    match payload["hook_event_name"]:
        case "PostToolUse":
            return [_call(payload, payload, results.success(payload.get("tool_response")))]
        case "PostToolUseFailure":
            ending = results.failure(str(payload.get("error", "")))
            if payload.get("is_interrupt"):
                ending["status"] = "cancelled"
            return [_call(payload, payload, ending)]
        case "PostToolBatch":
            return _batch(payload)
    end = None if _has_transcript(payload) else results.background_end(str(payload.get("prompt")))
    return [{**end, "ended_at": now()}] if end else []


def _batch(payload: Json) -> list[Observation]:
    """Return what no other source sees of a turn's calls."""
    calls: list[Observation] = []
    commands = [_command_of(call) for call in payload["tool_calls"]]
    statuses = take_statuses(payload["session_id"], list(filter(None, commands)))
    for call, command in zip(payload["tool_calls"], commands, strict=True):
        text = text_of(call.get("tool_response"))
        if text.startswith("<tool_use_error>"):  # It failed validation, and fired no other hook.
            calls.append(_call(payload, call, results.failure(text)))
        elif text.startswith(results.BACKGROUNDED_BY_PERSON):
            calls.append({"host_call_id": call["tool_use_id"], "timeout_source": "native"})
        elif command:
            ending = results.from_text(text)
            if _has_transcript(payload):  # That knows better when and how the call ended.
                if "output" not in ending or not may_drop_status(command):
                    continue
                seen = _call(payload, call, {}) | {"output": ending["output"]}
            else:
                seen = _call(payload, call, ending)
            del seen["started_at"]  # PreToolUse or the transcript has the true one.
            calls.append({**seen, "statuses": statuses.get(command)})
    return calls


def _command_of(call: Json) -> str | None:
    command = as_object(call.get("tool_input")).get("command")
    return command if call["tool_name"] == "Bash" and isinstance(command, str) else None


def _call(payload: Json, call: Json, ending: Observation) -> Observation:
    ended_at, duration_ms = now(), call.get("duration_ms")
    duration_ms = round(duration_ms) if isinstance(duration_ms, int | float) else None
    seen: Observation = {
        "host_call_id": call.get("tool_use_id"),
        **results.TOOLS.call(call["tool_name"], as_object(call["tool_input"]), payload.get("cwd")),
        "subagent_id": payload.get("agent_id"),
        "model": payload.get("model"),
        "started_at": ended_at - 1000 * (duration_ms or 0),
    }
    if ending:
        seen["ended_at"], seen["duration_ms"] = ended_at, duration_ms
    if command := seen.get("command"):
        seen["command"] = command = unwrap(command)
        if payload["hook_event_name"] != "PostToolBatch":  # That has the call as it was written.
            seen["command"] = as_written(command, payload["session_id"], seen["host_call_id"])
    return {**seen, **ending}


HOOKS = ClaudeCodeHooks(HOST)
