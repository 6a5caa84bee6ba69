"""The settings that the hot path needs, without parsing TOML on every call."""

from __future__ import annotations

import marshal
import os

from harnez import __version__
from harnez.config import DEFAULTS
from harnez.core import paths, store_files
from harnez.core.errors import HarnezError
from harnez.core.files import read_bytes, write_atomically
from harnez.core.hashing import short_hash
from harnez.core.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypedDict

    class CommandLimit(TypedDict):
        """An entry of `[exec.limits]`."""

        words: list[str]
        sign: str  # Text that a command must hold for the entry to fit.
        seconds: float
        path: str


class Settings:
    """`settings["exec.timeout"]`, for the keys of `DEFAULTS`."""

    def __init__(self, project: Project) -> None:
        self._paths = [paths.user_config(), *project.config_paths]
        entry = _entry(project, self._paths)
        self._values: dict[str, Any] = {**DEFAULTS, **entry.get("values", {})}
        self._pattern_indexes: dict[str, list[int]] = entry.get("pattern_indexes", {})
        self._patterns: list[str] | None = None
        self.sources: dict[str, str] = entry.get("sources", {})
        self.command_limits: list[CommandLimit] = entry.get("command_limits", [])
        """Those in force, the one that counts most first."""
        self.has_problems = bool(entry.get("problems"))
        self.stamp: str = entry.get("stamp", "")
        """Changes whenever a config file does."""

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def withhold_text(self) -> None:
        """Store no commands, errors or file names, whatever the config says."""
        self._values["privacy.store_commands"] = False

    @property
    def patterns(self) -> list[str]:
        """Return the patterns to redact. One may spell out a secret, so none is ever cached."""
        if self._patterns is None:
            self._patterns = [
                pattern
                for path, valid in self._pattern_indexes.items()
                for at, pattern in enumerate(_patterns_in(path))
                if at in valid
            ]
        return self._patterns


def _patterns_in(path: str) -> list[str]:
    from harnez.config.document import read_table

    return list(read_table(path).get("privacy", {}).get("patterns", []))


def _stamp(path: str) -> str:
    try:
        found = os.stat(path)
    except OSError:
        return ""
    return f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"


def _entry(project: Project, files: list[str]) -> dict[str, Any]:
    stamps = [_stamp(path) for path in files]
    if not any(stamps):
        return {}
    name = f"{store_files.CACHE.name}/config-{short_hash(project.root, *files)}"
    stamp = short_hash(__version__, *DEFAULTS, *stamps)
    if entry := _read(os.path.join(paths.store(), name), stamp):
        return entry
    for spool in paths.spools():
        if entry := _read(os.path.join(spool, name), stamp):
            return entry
    entry = {"stamp": stamp, **_load(project, files)}
    for folder in paths.store_then_spools():
        try:
            paths.make_private_dir(os.path.join(folder, store_files.CACHE.name))
            write_atomically(os.path.join(folder, name), marshal.dumps(entry), sync=False)
        except OSError:
            continue
        break
    return entry


def _read(path: str, stamp: str) -> dict[str, Any]:
    try:
        entry = marshal.loads(read_bytes(path))
    except (OSError, HarnezError, ValueError, EOFError, TypeError):
        return {}
    return entry if isinstance(entry, dict) and entry.get("stamp") == stamp else {}


def _load(project: Project, files: list[str]) -> dict[str, Any]:
    from harnez.config.load import load_config

    loaded = load_config(project)
    values = loaded.values()
    valid = {path: _indexes_of(loaded.config.privacy.patterns, path) for path in files}
    return {
        "values": {key: values[key] for key in DEFAULTS},
        "sources": loaded.sources,
        "command_limits": [
            _command_limit(command, limits[command], path)
            for path, limits in loaded.limits
            for command in sorted(limits, key=lambda command: -len(command.split()))
        ],
        # A message may quote a secret that was put in the wrong place, so none is kept.
        "problems": len(loaded.problems),
        "pattern_indexes": {path: found for path, found in valid.items() if found},
    }


def _command_limit(command: str, seconds: float, path: str) -> CommandLimit:
    first, *rest = command.split()
    sign = max([first.rpartition("/")[2], *rest], key=len)
    return {"words": [first, *rest], "sign": sign, "seconds": seconds, "path": path}


def _indexes_of(valid: list[str], path: str) -> list[int]:
    try:
        return [at for at, pattern in enumerate(_patterns_in(path)) if pattern in valid]
    except (HarnezError, AttributeError, TypeError):
        return []
