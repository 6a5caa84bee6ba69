"""Read schemas and vocabularies as plain JSON values."""

import json
from datetime import date
from typing import Any

import yaml

from harnez.checks.tree import Tree
from harnez.core.errors import HarnezError, Instruction
from harnez.textfiles.front_matter import is_unsafe_yaml, load_yaml

FieldPath = tuple[str | int, ...]
"""The keys and list indexes that lead to a value."""

_YAML = (".yaml", ".yml")


def as_json(value: Any) -> Any:
    """Convert YAML or TOML values for a JSON Schema: dates and keys become text."""
    if isinstance(value, dict):
        return {str(key): as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [as_json(item) for item in value]
    if isinstance(value, date):
        return value.isoformat()
    return value if isinstance(value, str | int | float | None) else str(value)


def read_data(tree: Tree, path: str) -> Any:
    text = tree.read(path)
    language = "YAML" if path.lower().endswith(_YAML) else "JSON"
    try:
        if language == "JSON":
            return json.loads(text)
        if not is_unsafe_yaml(text):
            return as_json(load_yaml(text))
        problem = "it uses YAML aliases or very deep nesting. Write the values out flat."
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        problem = f"it is not valid {language}: {' '.join(str(error).split())}. Correct it there."
    raise HarnezError(Instruction(path, "syntax", problem))


def read_terms(tree: Tree, path: str) -> list[str]:
    """Read a vocabulary: a JSON or YAML list, a map from term to meaning, or one term a line."""
    if path.lower().endswith((".json", *_YAML)):
        terms = read_data(tree, path)
    else:
        lines = map(str.strip, tree.read(path).splitlines())
        terms = [line for line in lines if line and not line.startswith("#")]
    if terms and isinstance(terms, list | dict) and all(isinstance(t, str | int) for t in terms):
        return [as_text(term) for term in terms]
    problem = "this is not a list of terms. List them, or map each term to its meaning."
    raise HarnezError(Instruction(path, "file", problem))


def as_text(value: Any) -> str:
    """Write a value as its author would in YAML."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
