"""Read and answer the hooks of Gemini CLI."""

import glob
import os
from collections.abc import Iterator
from typing import Any

from harnez.calls.context import ProjectContext
from harnez.calls.digest import digest
from harnez.calls.event import Observation
from harnez.core import platform
from harnez.core.durations import now
from harnez.core.errors import HarnezError
from harnez.core.platform import Process
from harnez.hosts.base import Json
from harnez.hosts.gemini import HOST, results
from harnez.hosts.hooks import HookEvent, hook_specific_output
from harnez.hosts.intents import as_written
from harnez.hosts.markers import split_markers, wildcard_rule
from harnez.hosts.reading import as_list, as_object, folder_within, text_of
from harnez.hosts.settings import read_settings, setting
from harnez.hosts.shells import inside_sandbox
from harnez.hosts.watched import ProbeCall, WatchedHooks, call_owner
from harnez.shell.programs import program_named

_SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")
_EXCLUDED = "run_shell_command("

_OPENING = """(\n  trap 'jobs -p > "$_bgpids_file"' EXIT\n"""
_CLOSING = "\n)\n__code=$?\nexit $__code"
_WITHOUT_QUOTES = str.maketrans("", "", "'\"\\")


class GeminiHooks(WatchedHooks):
    max_hook_text_bytes = 32_000

    def read_hook(self, payload: Json) -> HookEvent | None:
        event_name, session_id = payload.get("hook_event_name"), payload.get("session_id")
        if not session_id:
            return None
        if event_name == "SessionStart":
            return HookEvent(payload, "start", session_id)
        if event_name == "AfterAgent":
            return HookEvent(payload, "end", session_id)
        name, given = payload.get("tool_name"), as_object(payload.get("tool_input"))
        if event_name == "BeforeTool" and name == results.SHELL:
            hook = HookEvent(payload, "before", session_id)
            hook.command, hook.drops_tips = given["command"], True
        elif event_name == "AfterTool" and name:
            hook = HookEvent(payload, "after", session_id)
            hook.escaped_chars = "<>"
            hook.calls = [_call(payload, name, given)]
            hook.drops_tips = bool(as_object(payload.get("tool_response")).get("error"))
        else:
            return None
        if name == results.SHELL:
            hook.cwd = folder_within(hook.cwd, given.get("dir_path"))
            return hook
        return hook if hook.calls[0]["status"] == "failed" else None

    def restricting_rules(self, hook: HookEvent, context: ProjectContext) -> list[str]:
        return restricting_rules(HOST.home(), HOST.settings_path(context.project.root))

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        return find_shell(hook.command or "", [each for each in children if each.started >= asked])

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        fields = {"additionalContext": context, "tool_input": new_input}
        return hook_specific_output(hook, fields)

    def probe_watched(self, command: str, session_id: str, folder: str) -> ProbeCall:
        call = {"tool_name": results.SHELL, "tool_input": {"command": command}}
        payload = self.probe_payload(session_id, folder) | {"hook_event_name": "BeforeTool", **call}
        return ProbeCall(payload, script_for(command), {})


def _call(payload: Json, name: str, given: Json) -> Observation:
    response = as_object(payload.get("tool_response"))
    error = as_object(response.get("error"))
    text = text_of(response.get("llmContent")) or error.get("message") or ""
    ending = results.of_result(name, given, text, response.get("returnDisplay"), bool(error))
    seen = results.of_request(name, given, payload.get("cwd"))
    if (command := seen.get("command")) and (owner := call_owner()):
        seen["command"] = as_written(command, payload["session_id"], owner)
    # There is no call id. This one is the same if the user's and the project's hook both run.
    seen["ref"] = digest(str(payload))
    if ending:
        seen["ended_at"] = now()
    return {**seen, **ending}


HOOKS = GeminiHooks(HOST)


def restricting_rules(home: str, project_settings: str) -> list[str]:
    """Return them as regular expressions. Gemini ignores a project's policies and broken files."""
    paths = [project_settings]
    for folder in (home, *_SYSTEM_FOLDERS):
        for pattern in ("settings.json", "policies/*.toml", "extensions/*/policies/*.toml"):
            paths += glob.glob(os.path.join(glob.escape(folder), pattern))
    rules: list[str] = []
    for path in paths:
        try:
            rules += _rules_in(read_settings(path))
        except HarnezError:
            continue
    return rules


def _rules_in(settings: Any) -> Iterator[str]:
    for name in map(str, as_list(setting(settings, "tools", "exclude"))):
        if name.startswith(_EXCLUDED):
            yield wildcard_rule(f"{name[len(_EXCLUDED) : -1]} *")
    for rule in map(as_object, as_list(setting(settings, "rule"))):
        if rule.get("decision") == "allow":
            continue
        if given := rule.get("commandPrefix"):
            yield from (wildcard_rule(f"{prefix} *") for prefix in as_list(given) or [given])
        elif given := rule.get("commandRegex"):
            yield str(given)
        elif given := rule.get("argsPattern"):  # It is matched against the input as JSON.
            yield ".*(?:{})".format(str(given).replace('"command":"', "^"))


def script_for(command: str) -> str:
    return f"_bgpids_file=/dev/null\n{_OPENING}{command}{_CLOSING}"


def find_shell(command: str, children: list[Process]) -> Process | None:
    forms = {command.strip(), split_markers(command)[0].strip()}
    for child in children:
        shell = inside_sandbox(child, ("bwrap",))
        script = (platform.command_line(shell.id) or [""])[-1] if shell else ""
        inner = script.partition(_OPENING)[2].removesuffix(_CLOSING).strip()
        if inner and any(inner == form or _is_unwrapped(inner, form) for form in forms):
            return shell
    return None


def _is_unwrapped(inner: str, command: str) -> bool:
    """Of `bash -c '…'`, Gemini runs only what is in the quotes."""
    wrapper, _, quoted = command.partition(" -c ")
    is_shell = program_named(os.path.basename(wrapper.partition(" ")[0])).kind == "shell"
    return is_shell and (
        quoted.translate(_WITHOUT_QUOTES).strip() == inner.translate(_WITHOUT_QUOTES).strip()
    )
