"""Read a page's front matter, as YAML (`---`) or TOML (`+++`), and find each field's line."""

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import yaml

from harnez.checks.cpu_timeout import CpuTimeout, cpu_timeout
from harnez.checks.data import FieldPath, as_json
from harnez.checks.explain import TOML, YAML, Syntax
from harnez.checks.toml_lines import toml_line_numbers
from harnez.core.errors import HarnezError, Instruction
from harnez.textfiles.front_matter import MAX_DEPTH, MAX_FRONT_MATTER_CHARS, parse_document

CPU_TIMEOUT = 2.0

_TOML_OPENING = re.compile(r"\s*\+\+\+[ \t]*\n")
_TOML_CLOSING = re.compile(r"^\+\+\+[ \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class FrontMatter:
    fields: dict[str, Any]
    """As JSON values."""
    syntax: Syntax
    line_numbers: Callable[[], dict[FieldPath, int]]
    """A function, since only a page with a violation needs them."""


def read_front_matter(text: str, where: str) -> FrontMatter | None:
    """Return None for a page that has none. `where` names the page in an error."""
    if opening := _TOML_OPENING.match(text):
        return _read_toml(text, opening.end(), where)
    document = parse_document(text, where)
    if document.fields is None:
        return None
    head = text.removesuffix(document.body)
    return FrontMatter(as_json(document.fields), YAML, partial(_yaml_line_numbers, head))


def _read_toml(text: str, start: int, where: str) -> FrontMatter:
    def invalid(problem: str) -> HarnezError:
        return HarnezError(Instruction(where, "front matter", problem))

    closing = _TOML_CLOSING.search(text, start)
    if not closing:
        raise invalid('it is never closed. Add a line "+++" after the last field.')
    if closing.start() - start > MAX_FRONT_MATTER_CHARS:
        raise invalid("it is larger than 256 KB. Move the long text into the body.")
    # The padding makes the parser's line numbers those of the file.
    source = "\n" * text.count("\n", 0, start) + text[start : closing.start()]
    too_deep = invalid("it is nested too deeply. Write the values out flat.")
    try:
        with cpu_timeout(CPU_TIMEOUT):  # tomllib takes quadratic time on a long dotted key.
            fields = tomllib.loads(source)
        if _depth(fields) > MAX_DEPTH:
            raise too_deep
    except ValueError as error:
        raise invalid(
            f'it is not valid TOML: {str(error)[:200]}. Write each field once, as name = "value".'
        ) from None
    except (RecursionError, CpuTimeout):
        raise too_deep from None
    return FrontMatter(as_json(fields), TOML, partial(toml_line_numbers, source))


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _yaml_line_numbers(head: str) -> dict[FieldPath, int]:
    start = head.find("---")
    skipped = head.count("\n", 0, max(start, 0))
    lines: dict[FieldPath, int] = {}

    def visit(node: yaml.Node | None, field_path: FieldPath) -> None:
        children: list[tuple[Any, yaml.Node, yaml.Node]] = []
        if isinstance(node, yaml.MappingNode):
            children = [(str(key.value), key, value) for key, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            children = [(index, item, item) for index, item in enumerate(node.value)]
        for name, first, value in children:
            lines[(*field_path, name)] = first.start_mark.line + skipped + 1
            visit(value, (*field_path, name))

    visit(next(yaml.compose_all(head[start:].rstrip(), yaml.CSafeLoader), None), ())
    return lines
