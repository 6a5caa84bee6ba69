"""Fill in a host's template: `hooks/<host>.json`, or `hooks/<host>.js` for a shim.

In JSON, `@HOOK@` stands for the hook's command, and `@HOOK gate@` for the same behind a gate; see
hooks/hook.sh. An entry with `@routes` is for those routes only, and one with `@first` goes before
the host's other hooks.

A shim is `hooks/shim.js`, in which `"@INSTALL@"` stands for this install's values, and then the
host's own file.
"""

import json
import re
import shlex
from contextlib import suppress
from typing import Any

from harnez.core import installation, paths
from harnez.core.files import read_text

Json = dict[str, Any]
FIRST = "@first"
HOOKS_FOLDER = paths.shipped("hooks")
SHIM_HEADER = "// Written by `harnez install`, which overwrites it; `harnez uninstall` removes it."


def hook_command(host_id: str, route: str, gate: str = "", python: str | None = None) -> str:
    """Return a command that exits 0 whatever happens. `python` is another name for this one.

    Where this installation has moved, it runs whichever harnez it can find, without the gate.
    """
    given = filter(None, [python or installation.PYTHON, HOOKS_FOLDER, host_id, route, gate])
    entry, hook = shlex.quote(f"{HOOKS_FOLDER}/hook.sh"), f"hook {host_id} --route {route}"
    moved = f"{shlex.quote(installation.SCRIPT)} {hook} || command harnez {hook} || :"
    return f"set -- {shlex.join(given)}; [ -r {entry} ] && . {entry}; {{ {moved}; }} 2>/dev/null"


def installations_in(commands: str) -> set[tuple[str, str]]:
    """Return the Python and the folder of hooks that each of some hooks' commands names."""
    found = set()
    for arguments in re.findall(r"set -- (.+?); \[ -r ", commands):
        with suppress(ValueError):
            python, folder, *_ = shlex.split(arguments)
            found.add((python, folder))
    return found


def is_ours(entry: object, host_id: str) -> bool:
    texts = entry.values() if isinstance(entry, dict) else ()
    return any(isinstance(text, str) and f"harnez hook {host_id}" in text for text in texts)


def template_for(host_id: str, route: str, python: str | None = None) -> Json:
    def fill(entry: Json) -> Json:
        for key, value in entry.items():
            if isinstance(value, str) and (found := re.fullmatch(r"@HOOK ?(.*)@", value)):
                entry[key] = hook_command(host_id, route, found[1], python)
        return entry

    template: Json = json.loads(_shipped(f"{host_id}.json"), object_hook=fill)
    hooks = {
        event: [entry for entry in entries if route in entry.pop("@routes", [route])]
        for event, entries in template["hooks"].items()
    }
    return {**template, "hooks": {event: entries for event, entries in hooks.items() if entries}}


def shim_for(host_id: str, route: str, python: str | None = None) -> str:
    values = {
        "route": route,
        "hook": hook_command(host_id, route, "", python),
        "gatedHook": hook_command(host_id, route, "after_shim_call", python),
    }
    shared = _shipped("shim.js").replace('"@INSTALL@"', json.dumps(values))
    return f"{SHIM_HEADER}\n{shared}\n{_shipped(f'{host_id}.js')}"


def _shipped(name: str) -> str:
    return read_text(paths.shipped("hooks", name))
