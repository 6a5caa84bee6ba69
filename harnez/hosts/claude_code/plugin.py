"""harnez as a plugin of Claude Code, in a marketplace on this machine.

Settings hold only the plugin's id. Its path is in the client's own list of marketplaces, which
belongs to one home. The client loads such a plugin in place, so a change needs no update.
"""

import json
import os
import shlex
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from harnez.core import launcher, paths
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text, remove, write_atomically
from harnez.hosts.base import Json, folder_from
from harnez.hosts.claude_code import HOST
from harnez.hosts.install import Plugin
from harnez.hosts.settings import read_settings, setting

MARKETPLACE = "harnez-local"
SOURCE = Path(paths.shipped("hooks", "claude-code", "plugin"))
"""The plugin that the repository's marketplace offers. An install replaces only its hooks."""

# Walks up to a project with an install, and goes once from a worktree to its main checkout.
_FIND_PROJECT = """\
_at=${CLAUDE_PROJECT_DIR-} _main= _line=
while [ "$_at" != "${_at%/*}" ]; do
  case $_at in
@CASES@  esac
@MOVED@  if [ -z "$_main" ] && [ -f "$_at/.git" ] && read -r _line <"$_at/.git"; then
    case $_line in "gitdir: "*/.git/worktrees/*)
      _main=${_line#gitdir: }
      case $_main in /*) ;; *) _main=$_at/$_main ;; esac
      _at=${_main%/.git/worktrees/*}
      continue
    esac
  fi
  _at=${_at%/*}
done
"""
# An unknown folder that switches the plugin on may be a renamed project that chose `observe`.
_MOVED_PROJECT = """\
  if [ -r "$_at/.claude/settings.json" ] && ! [ "$_at" -ef "$HOME" ]; then
    while read -r _line || [ "$_line" ]; do
      case $_line in *'"harnez@harnez'*) route=observe ;; esac
    done <"$_at/.claude/settings.json"
  fi
"""


class ClaudeCodePlugin(Plugin):
    settings_key = "enabledPlugins"
    id = f"harnez@{MARKETPLACE}"
    published_id = "harnez@harnez"
    # The client loads either one of the two, so both read the routes that the user chose.
    choose_route = (
        f'set -- "${{CLAUDE_PLUGIN_DATA%/data/*}}/{MARKETPLACE}/route.sh"; [ -r "$1" ] && . "$1"'
    )

    def folder(self) -> str:
        return _in_plugins(MARKETPLACE, "harnez")

    def files(self, hooks: Json, routes: dict[str | None, str]) -> dict[str, str]:
        shipped = (path for path in SOURCE.rglob("*") if path.is_file())
        files = {f"harnez/{path.relative_to(SOURCE)}": read_text(path) for path in shipped}
        files["harnez/hooks/hooks.json"] = _as_text(hooks)
        files["route.sh"] = _route_script(routes)
        plugins = [{"name": "harnez", "source": "./harnez"}]
        listing = {"name": MARKETPLACE, "owner": {"name": "harnez"}, "plugins": plugins}
        files[".claude-plugin/marketplace.json"] = _as_text(listing)
        return {_in_plugins(MARKETPLACE, name): text for name, text in files.items()}

    def is_registered(self) -> bool:
        location: object = setting(_read(_known()), MARKETPLACE, "installLocation")
        return location == _in_plugins(MARKETPLACE)

    def register(self, *, with_program: bool) -> None:
        # The client adds this folder to the end of the agent's PATH, if it exists.
        shutil.rmtree(programs := os.path.join(self.folder(), "bin"), ignore_errors=True)
        if with_program:
            os.mkdir(programs)
            os.symlink(launcher.program_path(), os.path.join(programs, "harnez"))
        if not self.is_registered():
            entry = {
                "source": {"source": "directory", "path": _in_plugins(MARKETPLACE)},
                "installLocation": _in_plugins(MARKETPLACE),
                "lastUpdated": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z"),
            }
            write_atomically(_known(), _as_text({**_read(_known()), MARKETPLACE: entry}))

    def remove(self) -> None:
        known = _read(_known())
        if known.pop(MARKETPLACE, None):
            write_atomically(_known(), _as_text(known)) if known else remove(_known())
        for folder in (MARKETPLACE, f"cache/{MARKETPLACE}", f"data/harnez-{MARKETPLACE}"):
            shutil.rmtree(_in_plugins(folder), ignore_errors=True)
        installed = _read(path := _in_plugins("installed_plugins.json"))
        if setting(installed, "plugins", self.id):  # The client has loaded it.
            del installed["plugins"][self.id]
            write_atomically(path, _as_text(installed))
            # Without the folder, a session that is still open would show an error for each call.
            os.makedirs(self.folder())
        with suppress(OSError):
            os.rmdir(_in_plugins())


def _route_script(routes: dict[str | None, str]) -> str:
    """Return shell code that sets `route` to that of the project, or else of the user."""
    script = f"route={routes.get(None, '$route')}\n"
    if projects := {root: routes[root] for root in sorted(filter(None, routes))}:
        cases = (
            f"  {shlex.quote(root)}) route={route}; break ;;\n" for root, route in projects.items()
        )
        moved = _MOVED_PROJECT if "observe" in projects.values() else ""
        script += _FIND_PROJECT.replace("@MOVED@", moved).replace("@CASES@", "".join(cases))
    return script


def _in_plugins(*below: str) -> str:
    top = folder_from("CLAUDE_CODE_PLUGIN_CACHE_DIR", os.path.join(HOST.home(), "plugins"))
    return os.path.join(top, *below)


def _known() -> str:
    return _in_plugins("known_marketplaces.json")


def _read(path: str) -> Json:
    if not isinstance(value := read_settings(path), dict):
        problem = "it must be an object. Fix that, since the agent needs it too."
        raise HarnezError(Instruction(path, "top", problem))
    return value


def _as_text(value: Json) -> str:
    return json.dumps(value, indent=2) + "\n"


PLUGIN = ClaudeCodePlugin()
