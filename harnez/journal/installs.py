"""The record of where harnez is installed, since when, and what it added there."""

import json
from dataclasses import asdict, dataclass, field

from harnez.core import paths, store_files
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text, write_atomically

FORMAT = 1


@dataclass
class Install:
    host: str
    settings_path: str
    project_root: str | None
    """None for an install for the user."""
    route: str
    installed_at: int
    removed_at: int | None = None
    added_rules: list[list[str]] = field(default_factory=list)
    """Each is the path of a list in the settings, then the item that was added to it."""
    set_timeout: list[str | float | None] = field(default_factory=list)
    """The user's `exec.timeout` before and after, if the install set it."""
    added_files: list[str] = field(default_factory=list)
    """Files and folders that did not exist before."""
    was_empty: list[str] = field(default_factory=list)
    """Lists and objects that were in the settings already, empty, as dotted paths."""
    mcp_path: str | None = None
    """The file in which `harnez mcp` was registered."""
    mcp_found_empty: list[str] = field(default_factory=list)
    """The parts of that file that stay even when empty; "." is the file itself."""

    def covers(self, project_root: str, at: int) -> bool:
        is_here = self.project_root in (None, project_root)
        return is_here and self.installed_at <= at < (self.removed_at or at + 1)


def load_installs() -> list[Install]:
    path = paths.in_store(store_files.INSTALLS)
    try:
        saved = json.loads(read_text(path))
        if saved["version"] <= FORMAT:
            return [Install(**entry) for entry in saved["installs"]]
        problem = "a newer harnez wrote this file. Upgrade harnez; nothing has been changed."
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (ValueError, KeyError, TypeError):
        problem = "this file is damaged. Delete it and run `harnez install` again."
    raise HarnezError(Instruction(path, "version", problem))


def save_installs(installs: list[Install]) -> None:
    paths.make_private_dir(paths.store())
    saved = {"version": FORMAT, "installs": [asdict(install) for install in installs]}
    write_atomically(paths.in_store(store_files.INSTALLS), json.dumps(saved, indent=2) + "\n")


def active_installs() -> list[Install]:
    return [install for install in load_installs() if install.removed_at is None]


def active_install(path: str) -> Install | None:
    return next((install for install in active_installs() if install.settings_path == path), None)


def save_install(install: Install) -> None:
    earlier = active_install(install.settings_path)
    save_installs([*(other for other in load_installs() if other != earlier), install])
