"""Fill in a host's hook template, `hooks/<host>.json`.

`@HOOK@` stands for the hook's command, and `@HOOK file…@` for the same behind a gate: shell files
in `hooks/` that end the hook early when Python is not needed. An entry with `@routes` is for
those routes only, and one with `@first` goes before the host's other hooks.
"""

import json
import re
from typing import Any

from harnez.core import installation, paths
from harnez.core.files import read_text
from harnez.core.text import shell_quote

Json = dict[str, Any]
FIRST = "@first"


def hook_command(host_id: str, route: str, gate: str | None = None) -> str:
    """Return a command that exits 0 whatever happens, and finds harnez after a reinstall."""
    script = shell_quote(installation.SCRIPT)
    prefix = (
        f'harnez() {{ if {installation.IS_INSTALLED}; then {installation.ISOLATED} "$@"; '
        f'elif [ -x {script} ]; then {script} "$@"; else command harnez "$@"; fi; }}; '
    )
    for name in (gate or "").split():
        path = shell_quote(paths.shipped("hooks", name))
        prefix += f"[ -r {path} ] && . {path}; "
    return f"{prefix}harnez hook {host_id} --route {route} 2>/dev/null || :"


def is_ours(entry: object, host_id: str) -> bool:
    texts = entry.values() if isinstance(entry, dict) else ()
    return any(isinstance(text, str) and f"harnez hook {host_id}" in text for text in texts)


def template_for(host_id: str, route: str) -> Json:
    def fill(entry: Json) -> Json:
        for key, value in entry.items():
            if isinstance(value, str) and (found := re.fullmatch(r"@HOOK ?(.*)@", value)):
                entry[key] = hook_command(host_id, route, found[1])
        return entry

    text = read_text(paths.shipped("hooks", f"{host_id}.json"))
    template: Json = json.loads(text, object_hook=fill)
    hooks = {
        event: [entry for entry in entries if route in entry.pop("@routes", [route])]
        for event, entries in template["hooks"].items()
    }
    return {**template, "hooks": {event: entries for event, entries in hooks.items() if entries}}
