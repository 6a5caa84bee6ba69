"""Read one config file into a table, unchecked."""

import os
import tomllib
from typing import Any

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text
from harnez.core.project import Project
from harnez.core.text import folded_key

Table = dict[str, Any]


def read_table(path: str) -> Table:
    """Return harnez's part of a TOML file, with section and key names in lower case."""
    table = _parse(path)
    if _is_pyproject(path):
        table = _tools(table).get("harnez", {})
    sections: Table = {}
    for key, value in table.items() if isinstance(table, dict) else ():
        name = folded_key(key)  # TOML lets `[Privacy]` and `[privacy]` stand in one file.
        is_table = isinstance(value, dict)
        sections[name] = _folded(sections.get(name)) | _folded(value) if is_table else value
    return sections


def nearest_config(project: Project) -> str | None:
    """Return the project's config file that counts most, which is the one to edit."""
    for path in reversed(project.config_paths):
        if not _is_pyproject(path) or "harnez" in _tools(_parse(path)):
            return path
    return None


def _is_pyproject(path: str) -> bool:
    return os.path.basename(path) == "pyproject.toml"


def _tools(pyproject: Table) -> Table:
    return _folded(_folded(pyproject).get("tool"))


def _parse(path: str) -> Table:
    try:
        return tomllib.loads(read_text(path))
    except FileNotFoundError:
        return {}
    except OSError as error:
        problem = f"it cannot be read ({error.strerror}). Fix that; until then it is ignored."
        raise HarnezError(Instruction(path, "file", problem)) from None
    except (ValueError, RecursionError) as error:
        problem = f"it is not valid TOML: {error}. Fix that; until then the file is ignored."
        raise HarnezError(Instruction(path, "syntax", problem)) from None


def _folded(table: object) -> Table:
    items = table.items() if isinstance(table, dict) else ()
    return {folded_key(key): value for key, value in items}
