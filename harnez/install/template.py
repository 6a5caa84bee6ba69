"""Fill in a host's template: `hooks/<host>.json`, or `hooks/<host>.js` for a shim.

In JSON, `@HOOK@` stands for the hook's command, and `@HOOK gate@` for the same behind a gate; see
hooks/hook.sh. An entry with `@routes` is for those routes only.

A shim is `hooks/shim.js`, in which `"@INSTALL@"` stands for this install's values, and then the
host's own file.
"""

import json
import re

from harnez.core import launcher, paths
from harnez.core.files import read_text
from harnez.hosts import adapter
from harnez.hosts.base import Json

_HOOK = re.compile(r"@HOOK ?(\w*)@")
SHIM_HEADER = "// Written by `harnez install`, which overwrites it; `harnez uninstall` removes it."


def hook_command(host_id: str, route: str, gate: str = "") -> str:
    """Return a command that exits 0 whatever happens, and is the same on every machine.

    Where the launcher does not lead to harnez, the one on the PATH answers and repairs it.
    """
    given, entry = " ".join(filter(None, [host_id, route, gate])), launcher.HOOK_IN_SHELL
    on_path = f"command harnez hook {host_id} --route {route} {launcher.RELINK} || :"
    return f"set -- {given}; [ -r {entry} ] && . {entry}; {{ {on_path}; }} 2>/dev/null"


def is_ours(entry: object, host_id: str) -> bool:
    texts = entry.values() if isinstance(entry, dict) else ()
    return any(isinstance(text, str) and f"harnez hook {host_id}" in text for text in texts)


def template_for(host_id: str, route: str, choose_route: str = "") -> Json:
    """Return a host's settings with the hooks of a route.

    `choose_route` is shell code that may set `route` to another one when a hook fires.
    """

    def command(placeholder: re.Match[str]) -> str:
        if not choose_route:
            return hook_command(host_id, route, placeholder[1])
        return f"route={route}; {choose_route}; {hook_command(host_id, '$route', placeholder[1])}"

    def fill(entry: Json) -> Json:
        for key, value in entry.items():
            if isinstance(value, str):
                entry[key] = _HOOK.sub(command, value)
        return entry

    template: Json = json.loads(_shipped(f"{host_id}.json"), object_hook=fill)
    hooks = {
        event: [entry for entry in entries if route in entry.pop("@routes", [route])]
        for event, entries in template["hooks"].items()
    }
    return {**template, "hooks": {event: entries for event, entries in hooks.items() if entries}}


def shim_for(host_id: str, route: str) -> str:
    values = {
        "host": host_id,
        "route": route,
        "hook": hook_command(host_id, route),
        "gatedHook": hook_command(host_id, route, "after_shim_call"),
    }
    shared = _shipped("shim.js").replace('"@INSTALL@"', json.dumps(values))
    return f"{SHIM_HEADER}\n{shared}\n{_shipped(adapter(host_id).shim_file)}"


def _shipped(name: str) -> str:
    return read_text(paths.shipped("hooks", name))
