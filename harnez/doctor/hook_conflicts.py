"""Find other tools' hooks that come before a shell call, and so may rewrite it."""

import glob
import os
import shlex
from collections.abc import Iterator
from contextlib import suppress

import regex

from harnez.core.errors import HarnezError
from harnez.core.files import read_text
from harnez.core.text import quoted
from harnez.doctor import Finding, problem, warning
from harnez.hosts.base import Host, Json
from harnez.hosts.reading import as_list, as_object
from harnez.hosts.settings import read_settings, setting
from harnez.install.template import is_ours, template_for
from harnez.redact import redact

_KNOWN_REWRITERS = r"(?:^|[\s/])rtk\b"


def check_hook_conflicts(host: Host, route: str, project_root: str) -> Iterator[Finding]:
    rewrites = regex.compile(f"{host.install.rewrite_sign}|{_KNOWN_REWRITERS}")
    for path, event, command in _other_hooks(host, project_root):
        name = f"another tool's hook, {quoted(redact(command), 200)},"
        does_rewrite = any(map(rewrites.search, _with_scripts(command, project_root)))
        verb = "rewrites" if does_rewrite else "may rewrite"
        if route == "observe":
            text = (
                f"{name} {verb} shell calls. Each is still one row. Only one rewrite counts, so "
                "a call with a marker can keep it, or lose that tool's change."
            )
        else:
            text = (
                f"{name} {verb} the same calls as harnez. Only one rewrite counts, so a call can "
                f"lose its time limit or that tool's change. If that is so, remove one of "
                f"them, or run `harnez install {host.id} --route observe`."
            )
        report = problem if does_rewrite and route != "observe" else warning
        yield report(path, f"hooks.{event}", text)


def _other_hooks(host: Host, project_root: str) -> Iterator[tuple[str, str, str]]:
    event = host.install.before_event
    tool = template_for(host.id, host.routes[-1])["hooks"][event][0]["matcher"].partition("|")[0]
    for path in _settings_files(host, project_root):
        for entry in _entries(path, event):
            for hook in as_list(entry.get("hooks")) or [entry]:
                command = _command_of(hook)
                if command and not is_ours(hook, host.id) and _matches(entry, tool):
                    yield path, event, command


def _settings_files(host: Host, project_root: str) -> list[str]:
    paths = []
    for path in map(host.settings_path, (None, project_root)):
        folder = os.path.dirname(path)
        paths += [path, f"{path.removesuffix('.json')}.local.json"]
        if os.path.basename(folder) == "hooks":
            paths += sorted(glob.glob(os.path.join(glob.escape(folder), "*.json")))
    return list(dict.fromkeys(paths))


def _entries(path: str, event: str) -> list[Json]:
    with suppress(HarnezError):  # Other checks report a file that cannot be read.
        return list(map(as_object, as_list(setting(read_settings(path), "hooks", event))))
    return []


def _command_of(hook: object) -> str | None:
    values = (setting(hook, key) for key in ("command", "bash", "url"))
    return next((value for value in values if isinstance(value, str)), None)


def _matches(entry: Json, tool: str) -> bool:
    matcher = str(entry.get("matcher") or "")
    # It may come from a cloned repository, and counted repeats can stall even its compiling.
    if len(matcher) < 1000 and "{" not in matcher:
        with suppress(regex.error, TimeoutError, RecursionError):
            return bool(regex.search(matcher, tool, timeout=0.1))
    return True


def _with_scripts(command: str, project_root: str) -> Iterator[str]:
    """Yield a command, and the text of each file that it names. Nothing is run."""
    yield command
    with suppress(ValueError):
        for word in shlex.split(command[:4000]):
            named = os.path.expandvars(regex.sub(r"^\$\{?\w+_PROJECT_DIR\}?", ".", word))
            path = os.path.join(project_root, os.path.expanduser(named))
            with suppress(OSError, HarnezError):
                if os.path.isfile(path):
                    yield read_text(path, errors="replace")
