"""Read front matter, schemas and vocabularies as JSON values, and find each field's line."""

import json
import re
import tomllib
from datetime import date
from typing import Any, NamedTuple

import yaml

from harnez.checks.cpu_timeout import CpuTimeout, cpu_timeout
from harnez.checks.tree import Tree
from harnez.core.errors import HarnezError, Instruction
from harnez.textfiles.front_matter import MAX_DEPTH, load_yaml, split_front_matter, yaml_fields

CPU_TIMEOUT = 2.0

FieldPath = tuple[str | int, ...]
"""The keys and list indexes that lead to a value."""

_YAML_SUFFIXES = (".yaml", ".yml")

_TOML_STRING = r""" " (?: \\. | [^"\\] )*+ " | ' [^']*+ ' """
_TOML_KEY = rf"(?P<key> (?: {_TOML_STRING} | [\w. \t-] )++ )"
_TOML_HEADER = re.compile(rf"(?P<header> \[\[? {_TOML_KEY} \]\]? )", re.VERBOSE)
_TOML_TOKEN = re.compile(
    rf"""
      [\s,]+ | \# [^\n]*
    | (?! "{{3}} | '{{3}} ) {_TOML_KEY} =
    | (?P<end> [\]}}] )
    | (?P<value> [\[{{] | "{{3}} (?: \\. | [^\\] )*? "{{3,5}} | '{{3}} .*? '{{3,5}}
               | {_TOML_STRING} | [^\n,\]}}\#]+ )
    """,
    re.VERBOSE | re.DOTALL,
)


class FrontMatter(NamedTuple):
    fields: dict[str, Any]
    is_toml: bool = False
    text: str = ""

    def line_numbers(self) -> dict[FieldPath, int]:
        if self.is_toml:
            return toml_line_numbers(self.text)
        return _yaml_line_numbers(yaml.compose(self.text, yaml.CSafeLoader), ())


def read_front_matter(tree: Tree, path: str) -> FrontMatter | None:
    """Read the YAML (`---`) or TOML (`+++`) at the top of a page; None if it has neither."""
    page = tree.read(path)
    if text := split_front_matter(page, path, "+++")[0]:
        return FrontMatter(_as_json(_toml_fields(text, path)), True, text)
    if text := split_front_matter(page, path)[0]:
        return FrontMatter(_as_json(yaml_fields(text, path)), False, text)
    return None


def read_data(tree: Tree, path: str) -> Any:
    """Read a JSON or YAML file."""
    text = tree.read(path)
    if path.lower().endswith(_YAML_SUFFIXES):
        return _as_json(load_yaml(text, path, "syntax"))
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        problem = f"it is not valid JSON: {error}. Correct it there."
        raise HarnezError(Instruction(path, "syntax", problem)) from None


def read_terms(tree: Tree, path: str) -> list[str]:
    """Read a vocabulary: a JSON or YAML list, a map from term to meaning, or one term a line."""
    if path.lower().endswith((".json", *_YAML_SUFFIXES)):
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


def _as_json(value: Any) -> Any:
    """Convert YAML or TOML values for a JSON Schema: dates and keys become text."""
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_as_json(item) for item in value]
    if isinstance(value, date):
        return value.isoformat()
    return value if isinstance(value, str | int | float | None) else str(value)


def _toml_fields(text: str, where: str) -> dict[str, Any]:
    problem = "it is nested too deeply. Write the values out flat."
    try:
        with cpu_timeout(CPU_TIMEOUT):  # tomllib takes quadratic time on a long dotted key.
            fields = tomllib.loads(text)
        if _depth(fields) <= MAX_DEPTH:
            return fields
    except ValueError as error:
        reason = str(error)[:200]
        problem = f'it is not valid TOML: {reason}. Write each field once, as name = "value".'
    except (RecursionError, CpuTimeout):
        pass
    raise HarnezError(Instruction(where, "front matter", problem))


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _yaml_line_numbers(node: yaml.Node | None, path: FieldPath) -> dict[FieldPath, int]:
    children: list[tuple[str | int, yaml.Node, yaml.Node]] = []
    if isinstance(node, yaml.MappingNode):
        children = [(str(key.value), key, value) for key, value in node.value]
    elif isinstance(node, yaml.SequenceNode):
        children = [(index, item, item) for index, item in enumerate(node.value)]
    lines = {}
    for name, first, value in children:
        lines[(*path, name)] = first.start_mark.line + 1
        lines |= _yaml_line_numbers(value, (*path, name))
    return lines


def toml_line_numbers(text: str) -> dict[FieldPath, int]:
    """Return the line of each key and list item in valid TOML. No library for Python tells it."""
    lines: dict[FieldPath, int] = {}
    last_index: dict[FieldPath, int] = {}  # Of each list and each `[[array of tables]]`.
    parents: list[FieldPath] = [()]  # The table, then each list and inline table that is open.
    key: FieldPath = ()  # Set between a key and its value.
    at, line = 0, 1

    def add_key(path: FieldPath, dotted: str) -> FieldPath:
        table = tomllib.loads(f"{dotted} = 0")
        while isinstance(table, dict):
            name, table = table.popitem()
            path = (*path, last_index[path], name) if path in last_index else (*path, name)
            lines.setdefault(path, line)
        return path

    def add_item(path: FieldPath) -> FieldPath:
        last_index[path] = index = last_index.get(path, -1) + 1
        lines[(*path, index)] = line
        return (*path, index)

    # Inside a value, `[1]` is a list and not a table's header.
    while token := (
        (len(parents) == 1 and not key and _TOML_HEADER.match(text, at))
        or _TOML_TOKEN.match(text, at)
    ):
        if token.lastgroup == "header":
            path = add_key((), token["key"])
            parents = [add_item(path) if token[0].startswith("[[") else path]
        elif token.lastgroup == "key":
            key = add_key(parents[-1], token["key"])
        elif token.lastgroup == "value":
            path, key = key or add_item(parents[-1]), ()
            if token[0] in ("[", "{"):
                parents.append(path)
        elif token.lastgroup == "end":
            parents.pop()
        at, line = token.end(), line + token[0].count("\n")
    return lines
