"""Check one file's front matter against a schema and vocabularies."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from harnez.checks.data import FieldPath, as_text, read_terms
from harnez.checks.explain import (
    YAML,
    Syntax,
    describe_value,
    expectation,
    explain,
    field_name,
    missing_fields,
    reason_clause,
)
from harnez.checks.front_matter_formats import read_front_matter
from harnez.checks.reporter import one_of
from harnez.checks.schemas import Schema
from harnez.checks.tree import Tree
from harnez.config.checks import Frontmatter
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted

_NO_VALUE = object()


class _WrongValue(NamedTuple):
    field_path: FieldPath
    problem: str
    source: str


class _Vocabulary(NamedTuple):
    terms: list[str]
    source: str


class FieldChecker:
    """One `[[checks.frontmatter]]` table, with its files read."""

    def __init__(self, tree: Tree, table: Frontmatter, source: str) -> None:
        self._tree = tree
        self._source = source
        self._schema_path = table.schema_path or ""
        self._schema = Schema(tree, self._schema_path) if self._schema_path else None
        self._vocabularies = {
            tuple(field.split(".")): (
                _Vocabulary(read_terms(tree, terms), terms)
                if isinstance(terms, str)
                else _Vocabulary(list(map(as_text, terms)), f"{source}.vocabularies.{field}")
            )
            for field, terms in table.vocabularies.items()
        }

    def check(self, path: str) -> list[Instruction]:
        try:
            front_matter = read_front_matter(self._tree.read(path), path)
        except HarnezError as error:
            return list(error.instructions)
        fields = front_matter.fields if front_matter else {}
        syntax = front_matter.syntax if front_matter else YAML
        wrong, missing = self._by_schema(fields, path, syntax)
        wrong += self._by_vocabulary(fields)
        lines = front_matter.line_numbers() if front_matter and wrong else {}
        wrong.sort(key=lambda value: lines.get(value.field_path, 1))
        violations = [
            Instruction(
                path, field_name(field_path), f"line {lines.get(field_path, 1)} {problem}", source
            )
            for field_path, problem, source in wrong
        ]
        if not front_matter:
            problem = (
                'the file has none. Start it with a line "---", then one "name: value" a line, '
                'then "---" again; that is where tools look for its fields.'
            )
            violations.insert(0, Instruction(path, "front matter", problem, self._source))
        return violations + missing

    def _by_schema(
        self, fields: dict[str, Any], path: str, syntax: Syntax
    ) -> tuple[list[_WrongValue], list[Instruction]]:
        if not self._schema:
            return [], []
        errors = self._schema.errors(fields, path)
        wrong = [
            _WrongValue(field_path, problem, self._schema_path)
            for error in errors
            if not missing_fields(error)
            for field_path, problem in explain(error, syntax)
        ]
        absent = [(*e.absolute_path, name) for e in errors for name in missing_fields(e)]
        # A placeholder fits no schema, so its errors tell what the missing field should hold.
        hints = self._schema.errors(_with_placeholders(fields, absent), path) if absent else []
        missing = []
        for field_path in dict.fromkeys(absent):
            own = [hint for hint in hints if tuple(hint.absolute_path) == field_path]
            hint = min(own, key=lambda h: h.validator not in ("enum", "const"), default=None)
            vocabulary = self._vocabularies.get(tuple(p for p in field_path if isinstance(p, str)))
            wanted = hint and expectation(hint, syntax)
            if vocabulary:
                is_list = hint and hint.validator_value == "array"
                wanted = ("a list, each item " if is_list else "") + one_of(vocabulary.terms)
            parent = field_name(field_path[:-1]) if field_path[:-1] else "the front matter"
            start = quoted(f"{field_path[-1]}{syntax.after_name}")
            problem = (
                f"this field is missing. Add {start} to {parent}, with "
                f"{wanted or 'a value'}{reason_clause(hint)}."
            )
            missing.append(Instruction(path, field_name(field_path), problem, self._schema_path))
        return wrong, missing

    def _by_vocabulary(self, fields: dict[str, Any]) -> Iterator[_WrongValue]:
        for names, (terms, source) in self._vocabularies.items():
            for field_path, value in _values_at(fields, names, ()):
                if as_text(value) not in terms:
                    problem = (
                        f"{describe_value(value)}, which is not in the vocabulary. Write "
                        f"{one_of(terms, as_text(value))}; one spelling for each term lets a "
                        "search find every file."
                    )
                    yield _WrongValue(field_path, problem, source)


def _with_placeholders(fields: dict[str, Any], field_paths: list[FieldPath]) -> dict[str, Any]:
    filled = deepcopy(fields)
    for *parents, name in field_paths:
        parent_value: Any = filled
        for parent in parents:
            parent_value = parent_value[parent]
        parent_value[name] = _NO_VALUE
    return filled


def _values_at(
    value: Any, names: tuple[str, ...], field_path: FieldPath
) -> Iterator[tuple[FieldPath, Any]]:
    """Follow `names` down, through every item of a list on the way."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _values_at(item, names, (*field_path, index))
    elif not names:
        if value is not None:
            yield field_path, value
    elif isinstance(value, dict) and names[0] in value:
        yield from _values_at(value[names[0]], names[1:], (*field_path, names[0]))
