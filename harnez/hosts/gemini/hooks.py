"""Read and answer the hooks of Gemini CLI."""

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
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
from harnez.hosts.hooks import HookEvent
from harnez.hosts.intents import as_written
from harnez.hosts.markers import split_markers, wildcard_rule
from harnez.hosts.reading import as_list, as_object, folder_within, text_of
from harnez.hosts.settings import read_settings, setting
from harnez.hosts.watched import WatchedHooks, call_owner, inside_sandbox
from harnez.shell.programs import program_named

_SYSTEM_FOLDERS = ("/etc/gemini-cli", "/Library/Application Support/GeminiCli")
_EXCLUDED = "run_shell_command("

_OPENING = """(\n  trap 'jobs -p > "$_bgpids_file"' EXIT\n"""
_CLOSING = "\n)\n__code=$?\nexit $__code"
_WITHOUT_QUOTES = str.maketrans("", "", "'\"\\")


class GeminiHooks(WatchedHooks):
    moments = {
        "SessionStart": "start",
        "BeforeTool": "before",
        "AfterTool": "after",
        "AfterAgent": "end",
    }
    shell_tools = results.TOOLS.shells
    call_id_field = ""
    new_input_field = "tool_input"
    max_hook_text_bytes = 32_000

    def read_hook(self, payload: Json) -> HookEvent | None:
        hook = super().read_hook(payload)
        if not hook or hook.moment in ("start", "end"):
            return hook
        name, given = payload["tool_name"], as_object(payload.get("tool_input"))
        has_error = bool(as_object(payload.get("tool_response")).get("error"))
        hook.drops_tips = has_error or hook.moment == "before"
        if hook.moment == "after":
            hook.escaped_chars, hook.calls = "<>", [_call(payload, name, given)]
        if name == results.SHELL:
            hook.cwd = folder_within(hook.cwd, given.get("dir_path"))
            return hook
        return hook if hook.calls[0]["status"] == "failed" else None

    def restricting_rules(self, hook: HookEvent, context: ProjectContext) -> list[str]:
        # Gemini ignores a project's policies, and broken files.
        paths = [HOST.settings_path(context.project.root)]
        for folder in (HOST.home(), *_SYSTEM_FOLDERS):
            for pattern in ("settings.json", "policies/*.toml", "extensions/*/policies/*.toml"):
                paths += glob.glob(os.path.join(glob.escape(folder), pattern))
        rules: list[str] = []
        for path in paths:
            with suppress(HarnezError):
                rules += _rules_in(read_settings(path))
        return rules

    def shell_of(self, hook: HookEvent, children: list[Process], asked: float) -> Process | None:
        command = hook.command or ""
        forms = {command.strip(), split_markers(command)[0].strip()}
        for child in (each for each in children if each.started >= asked):
            shell = inside_sandbox(child, ("bwrap",))
            script = (platform.command_line(shell.id) or [""])[-1] if shell else ""
            inner = script.partition(_OPENING)[2].removesuffix(_CLOSING).strip()
            if inner and any(inner == form or _is_unwrapped(inner, form) for form in forms):
                return shell
        return None

    def script_for(self, command: str) -> str:
        return f"_bgpids_file=/dev/null\n{_OPENING}{command}{_CLOSING}"


HOOKS = GeminiHooks(HOST)


def _call(payload: Json, name: str, given: Json) -> Observation:
    response = as_object(payload.get("tool_response"))
    error = as_object(response.get("error"))
    text = text_of(response.get("llmContent")) or error.get("message") or ""
    ending = results.of_result(name, given, text, response.get("returnDisplay"), bool(error))
    seen = results.TOOLS.call(name, given, payload.get("cwd"))
    if (command := seen.get("command")) and (owner := call_owner()):
        seen["command"] = as_written(command, payload["session_id"], owner)
    # There is no call id. This one is the same if the user's and the project's hook both run.
    seen["ref"] = digest(str(payload))
    if ending:
        seen["ended_at"] = now()
    return {**seen, **ending}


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


def _is_unwrapped(inner: str, command: str) -> bool:
    """Tell whether `command` is `bash -c 'inner'`, of which Gemini runs only the quoted part."""
    wrapper, _, quoted = command.partition(" -c ")
    is_shell = program_named(os.path.basename(wrapper.partition(" ")[0])).kind == "shell"
    return is_shell and (
        quoted.translate(_WITHOUT_QUOTES).strip() == inner.translate(_WITHOUT_QUOTES).strip()
    )
