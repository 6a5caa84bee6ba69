"""Read one config file into a table, unchecked."""

import os
import tomllib
from typing import Any

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text

Table = dict[str, Any]


def read_table(path: str) -> Table:
    """Return harnez's part of a TOML file, with section and key names in lower case."""
    try:
        table = tomllib.loads(read_text(path))
    except FileNotFoundError:
        return {}
    except OSError as error:
        problem = f"it cannot be read ({error.strerror}). Fix that; until then it is ignored."
        raise HarnezError(Instruction(path, "file", problem)) from None
    except (ValueError, RecursionError) as error:
        problem = f"it is not valid TOML: {error}. Fix that; until then the file is ignored."
        raise HarnezError(Instruction(path, "syntax", problem)) from None
    if os.path.basename(path) == "pyproject.toml":
        table = _folded(_folded(table).get("tool")).get("harnez", {})
    return {k: _folded(v) if isinstance(v, dict) else v for k, v in _folded(table).items()}


def _folded(table: object) -> Table:
    items = table.items() if isinstance(table, dict) else ()
    return {key.strip().lower().replace("-", "_"): value for key, value in items}
