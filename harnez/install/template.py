"""Fill in a host's template: `hooks/<host>.json`, or `hooks/<host>.js` for a shim.

In JSON, `@HOOK@` stands for the hook's command, and `@HOOK file…@` for the same behind a gate:
shell files in `hooks/` that end the hook early when Python is not needed. An entry with `@routes`
is for those routes only, and one with `@first` goes before the host's other hooks.

A shim is `hooks/shim/shared.js`, in which `"@INSTALL@"` stands for this install's values, and then
the host's own file.
"""

import json
import re
from typing import Any

from harnez.core import installation, paths
from harnez.core.files import read_text
from harnez.core.text import shell_quote
from harnez.hosts.shell_route import assignments, watchdog_variables

Json = dict[str, Any]
FIRST = "@first"
WATCHDOG_GATE = "shell/call.sh shell/before.sh"
SHIM_HEADER = "// Written by `harnez install`, which overwrites it; `harnez uninstall` removes it."


def _harnez_function(python: str | None) -> str:
    """Return a shell function `harnez` that runs this installation, or finds it when it moved."""
    script = shell_quote(installation.SCRIPT)
    text = (
        f'harnez() {{ if {installation.IS_INSTALLED}; then {installation.ISOLATED} "$@"; '
        f'elif [ -x {script} ]; then {script} "$@"; else command harnez "$@"; fi; }}; '
    )
    ours = installation.PYTHON
    return text.replace(f"{shell_quote(ours)} ", f"{shell_quote(python or ours)} ")


def hook_command(
    host_id: str, route: str, gate: str | None = None, python: str | None = None
) -> str:
    """Return a command that exits 0 whatever happens. `python` is another name for this one."""
    prefix = _harnez_function(python)
    if gate and gate.endswith("shell/before.sh"):
        script = {"harnez_watchdog": paths.shipped("hooks", "shell", "watchdog.sh")}
        prefix += f"{assignments(watchdog_variables(host_id, python) | script)}; "
    for name in (gate or "").split():
        path = shell_quote(paths.shipped("hooks", name))
        prefix += f"[ -r {path} ] && . {path}; "
    return f"{prefix}harnez hook {host_id} --route {route} 2>/dev/null || :"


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
        "hook": hook_command(host_id, route, None, python),
        "gatedHook": hook_command(host_id, route, "hidden.sh shim/after.sh pass.sh", python),
    }
    shared = _shipped("shim/shared.js").replace('"@INSTALL@"', json.dumps(values))
    return f"{SHIM_HEADER}\n{shared}\n{_shipped(f'{host_id}.js')}"


def _shipped(name: str) -> str:
    return read_text(paths.shipped("hooks", name))
