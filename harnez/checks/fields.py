"""Judge one file's front matter by a schema and vocabularies."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import yaml

from harnez.checks.data import as_json, as_text, read_terms
from harnez.checks.explain import (
    ProjectContext,
    expectation,
    explain,
    field_name,
    found,
    missing_fields,
    why,
)
from harnez.checks.schemas import Schema
from harnez.checks.tree import Tree
from harnez.checks.wording import one_of
from harnez.config.checks import Frontmatter
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted
from harnez.textfiles.front_matter import parse_document

_NO_VALUE = object()


class FieldRule:
    """One `[[checks.frontmatter]]` table, with its files read."""

    def __init__(self, tree: Tree, settings: Frontmatter, source: str) -> None:
        self._tree = tree
        self._source = source
        self._schema_path = settings.schema_path or ""
        self._schema = Schema(tree, self._schema_path) if self._schema_path else None
        self._vocabularies = {
            tuple(field.split(".")): (
                (read_terms(tree, terms), terms)
                if isinstance(terms, str)
                else ([as_text(term) for term in terms], f"{source}.vocabularies.{field}")
            )
            for field, terms in settings.vocabularies.items()
        }

    def check(self, path: str) -> list[Instruction]:
        try:
            text = self._tree.read(path)
            document = parse_document(text, path)
        except HarnezError as refusal:
            return list(refusal.instructions)
        fields = as_json(document.fields or {})
        wrong, missing = self._by_schema(fields, path)
        wrong += self._by_vocabulary(fields)
        lines = _lines(text.removesuffix(document.body)) if wrong else {}
        violations = [
            Instruction(path, field_name(place), f"line {lines.get(place, 1)} {problem}", source)
            for place, problem, source in sorted(wrong, key=lambda item: lines.get(item[0], 1))
        ]
        if document.fields is None:
            problem = (
                'the file has none. Start it with a line "---", then one "name: value" a line, '
                'then "---" again; that is where tools look for its fields.'
            )
            violations.insert(0, Instruction(path, "front matter", problem, self._source))
        return violations + missing

    def _by_schema(
        self, fields: dict[str, Any], path: str
    ) -> tuple[list[tuple[ProjectContext, str, str]], list[Instruction]]:
        if not self._schema:
            return [], []
        errors = self._schema.errors(fields, path)
        wrong = [
            (place, problem, self._schema_path)
            for error in errors
            if not missing_fields(error)
            for place, problem in explain(error)
        ]
        absent = [(*e.absolute_path, name) for e in errors for name in missing_fields(e)]
        # What the schema says to a value that fits nothing is what it wants in that place.
        hints = self._schema.errors(_filled(fields, absent), path) if absent else []
        missing = []
        for place in dict.fromkeys(absent):
            own = [hint for hint in hints if tuple(hint.absolute_path) == place]
            hint = min(own, key=lambda h: h.validator not in ("enum", "const"), default=None)
            terms = self._vocabularies.get(tuple(p for p in place if isinstance(p, str)))
            wanted = hint and expectation(hint)
            if terms:
                is_list = hint and hint.validator_value == "array"
                wanted = ("a list, each item " if is_list else "") + one_of(terms[0])
            holder = field_name(place[:-1]) if place[:-1] else "the front matter"
            problem = (
                f"this field is missing. Add {quoted(f'{place[-1]}:')} to {holder}, with "
                f"{wanted or 'a value'}{why(hint)}."
            )
            missing.append(Instruction(path, field_name(place), problem, self._schema_path))
        return wrong, missing

    def _by_vocabulary(self, fields: dict[str, Any]) -> Iterator[tuple[ProjectContext, str, str]]:
        for names, (terms, source) in self._vocabularies.items():
            for place, value in _values_at(fields, names, ()):
                if as_text(value) not in terms:
                    problem = (
                        f"{found(value)}, which is not in the vocabulary. Write "
                        f"{one_of(terms, as_text(value))}; one spelling for each term lets a "
                        "search find every file."
                    )
                    yield place, problem, source


def _filled(fields: dict[str, Any], places: list[ProjectContext]) -> dict[str, Any]:
    filled = deepcopy(fields)
    for *parents, name in places:
        holder: Any = filled
        for parent in parents:
            holder = holder[parent]
        holder[name] = _NO_VALUE
    return filled


def _values_at(
    value: Any, names: tuple[str, ...], place: ProjectContext
) -> Iterator[tuple[ProjectContext, Any]]:
    """Follow `names` down, through every item of a list on the way."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _values_at(item, names, (*place, index))
    elif not names:
        if value is not None:
            yield place, value
    elif isinstance(value, dict) and names[0] in value:
        yield from _values_at(value[names[0]], names[1:], (*place, names[0]))


def _lines(head: str) -> dict[ProjectContext, int]:
    """Map each place in the front matter to its line in the file."""
    start = head.find("---")
    skipped = head.count("\n", 0, max(start, 0))
    lines: dict[ProjectContext, int] = {}

    def visit(node: yaml.Node | None, place: ProjectContext) -> None:
        children: list[tuple[Any, yaml.Node, yaml.Node]] = []
        if isinstance(node, yaml.MappingNode):
            children = [(str(key.value), key, value) for key, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            children = [(index, item, item) for index, item in enumerate(node.value)]
        for name, first, value in children:
            lines[(*place, name)] = first.start_mark.line + skipped + 1
            visit(value, (*place, name))

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    visit(next(yaml.compose_all(head[start:].rstrip(), loader), None), ())
    return lines
