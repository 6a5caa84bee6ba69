"""Describe the config as a JSON Schema, with the meanings that its fields' docstrings give."""

import ast
import inspect
import json
from itertools import pairwise
from typing import Any

import msgspec

from harnez.config.fields import Section
from harnez.config.schema import Config


def config_schema() -> dict[str, Any]:
    tables = json.loads(json.dumps(msgspec.json.schema(Config)["$defs"]), object_hook=_as_written)
    for section in Section.__subclasses__():
        meanings = _field_docstrings(section)
        for field in msgspec.structs.fields(section):
            about = tables[section.__name__]["properties"][field.encode_name]
            if field.name in meanings:
                about["description"] = meanings[field.name]
            if field.default_factory is not msgspec.NODEFAULT:
                about["default"] = field.default_factory()
    return {**tables.pop("Config"), "$defs": tables}


def _as_written(node: dict[str, Any]) -> dict[str, Any]:
    """Let a duration be text too. msgspec knows only the number that it becomes."""
    return node | {"type": ["string", "number"]} if node.get("title") == "Duration" else node


def _field_docstrings(section: type[Section]) -> dict[str, str]:
    (definition,) = ast.parse(inspect.getsource(section)).body
    return {
        ast.unparse(field.target): ast.literal_eval(after.value)
        for field, after in pairwise(ast.iter_child_nodes(definition))
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }
