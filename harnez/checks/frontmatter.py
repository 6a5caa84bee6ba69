"""`harnez check frontmatter`: check each page's fields against a schema and vocabularies."""

import os
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from jsonschema import ValidationError

from harnez.checks.data import FieldPath, FrontMatter, as_text, read_front_matter, read_terms
from harnez.checks.globs import closest_glob, matches
from harnez.checks.reporter import one_of
from harnez.checks.schemas import (
    Schema,
    describe_value,
    expectation,
    explain,
    field_name,
    missing_fields,
    reason_clause,
)
from harnez.checks.settings import CheckResult, CheckSettings
from harnez.checks.tree import Index, Tree
from harnez.config.checks import Frontmatter
from harnez.config.document import nearest_config
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_inside
from harnez.core.project import CONFIG_FILE
from harnez.core.text import counted, quoted


def check_frontmatter(
    tree: Tree, settings: CheckSettings, chosen: Sequence[str] = ()
) -> CheckResult:
    """Check the files that a table covers; with `chosen`, only those files and folders."""
    violations = settings.problems("frontmatter")
    if not violations and not settings.checks.frontmatter:
        problem = (
            'no files are covered. Add a [[checks.frontmatter]] table with a glob, like "docs/**/'
            '*.md", and a schema; without one there is nothing to check.'
        )
        config = nearest_config(tree.project)
        where = os.path.relpath(config, tree.root) if config else CONFIG_FILE
        return CheckResult([Instruction(where, "checks.frontmatter", problem)])
    paths = _expand(tree, chosen) if chosen else tree.paths
    if isinstance(tree, Index):
        paths = [path for path in paths if path in tree.staged]
    checked: set[str] = set()
    for table in settings.checks.frontmatter:
        try:
            checker = _PageChecker(tree, table, settings.source("frontmatter"))
            covered = [path for path in paths if _covers(table, path, settings)]
            if not covered:
                violations += _glob_problems(tree, table, settings)
            checked.update(covered)
            for path in covered:
                if found := list(checker.check(path)):
                    violations += found + _staging_hint(tree, path)
        except HarnezError as error:
            violations += error.instructions
    unique = {str(violation): violation for violation in violations}
    return CheckResult(list(unique.values()), counted(len(checked), "file"))


def _covers(table: Frontmatter, path: str, settings: CheckSettings) -> bool:
    if not matches(path, [table.glob]) or matches(path, table.exclude):
        return False
    # harnez writes these files in a form of its own, so a broad glob must not refuse them.
    config = settings.loaded.config
    for folder in (config.feedback.dir, config.lessons.dir):
        prefix = f"{os.path.normpath(folder)}/"
        if path.startswith(prefix):
            return table.glob.startswith((prefix, ".harnez/"))
    return True


def _glob_problems(tree: Tree, table: Frontmatter, settings: CheckSettings) -> list[Instruction]:
    """Report a table that covers no file of the whole project, staged or not."""
    paths = Tree(tree.project).paths if isinstance(tree, Index) else tree.paths
    if any(_covers(table, path, settings) for path in paths):
        return []
    if any(matches(path, [table.glob]) for path in paths):
        wrong = "matches only files that are excluded or harnez's own. Correct it or `exclude`"
    elif suggestion := closest_glob(table.glob, paths):
        wrong = f"matches no file. Write one like {quoted(suggestion, 200)}"
    else:
        wrong = "matches no file, or only ones that git ignores. Correct it"
    problem = (
        f"{quoted(table.glob, 200)} {wrong}, or remove the table; as it is, it checks nothing."
    )
    where = settings.loaded.sources["checks.frontmatter"]
    source = settings.source("frontmatter.glob")
    return [Instruction(where, "checks.frontmatter.glob", problem, source)]


def _staging_hint(tree: Tree, path: str) -> list[Instruction]:
    """Say so if the file on disk differs from the staged one.

    Without this, a fix that was saved and not staged would get the same message for ever.
    """
    if not isinstance(tree, Index) or path not in tree.unstaged:
        return []
    problem = (
        f"the file on disk differs from the staged one. Once it is right, run `git add "
        f"{tree.shell_path(path)}`; the staged one is what was checked."
    )
    return [Instruction(path, "staged", problem)]


def _expand(tree: Tree, chosen: Sequence[str]) -> list[str]:
    paths = []
    for given in chosen:
        folder, name = os.path.split(os.path.abspath(given))
        folder = os.path.realpath(given if os.path.isdir(given) else folder)
        if not os.path.lexists(given) or not is_inside(folder, tree.root):
            problem = f"{quoted(given)} is not a file or folder of this project. Correct the path."
            raise HarnezError(Instruction("harnez check frontmatter", "PATH", problem), exit_code=2)
        top = os.path.relpath(folder, tree.root)
        if os.path.isdir(given):
            paths += [path for path in tree.paths if top == "." or path.startswith(f"{top}/")]
        else:
            paths.append(os.path.normpath(os.path.join(top, name)))
    return list(dict.fromkeys(paths))


class _Vocabulary(NamedTuple):
    terms: list[str]
    source: str


class _PageChecker:
    """One `[[checks.frontmatter]]` table, with its files read."""

    def __init__(self, tree: Tree, table: Frontmatter, source: str) -> None:
        self._tree = tree
        self._source = source
        self._schema = Schema(tree, table.schema_path) if table.schema_path else None
        self._vocabularies = {
            tuple(field.split(".")): (
                _Vocabulary(read_terms(tree, terms), terms)
                if isinstance(terms, str)
                else _Vocabulary(list(map(as_text, terms)), f"{source}.vocabularies.{field}")
            )
            for field, terms in table.vocabularies.items()
        }

    def check(self, path: str) -> Iterator[Instruction]:
        """Report the wrong values in the order of their lines, and then the missing fields."""
        try:
            page = read_front_matter(self._tree, path)
        except HarnezError as error:
            yield from error.instructions
            return
        if not page:
            problem = (
                'the file has none. Start it with a line "---", then one "name: value" a line, '
                'then "---" again; that is where tools look for its fields.'
            )
            yield Instruction(path, "front matter", problem, self._source)
            page = FrontMatter({})
        errors = self._schema.errors(page.fields, path) if self._schema else []
        if wrong := list(self._wrong_values(page, errors)):
            lines = page.line_numbers()
            for field, problem, source in sorted(wrong, key=lambda each: lines.get(each[0], 1)):
                text = f"line {lines.get(field, 1)} {problem}"
                yield Instruction(path, field_name(field), text, source)
        absent = [(*e.absolute_path, name) for e in errors for name in missing_fields(e)]
        if self._schema and absent:
            # A placeholder fits no schema, so its errors tell what the missing field should hold.
            hints = self._schema.errors(_with_placeholders(page.fields, absent), path)
            for field in dict.fromkeys(absent):
                problem = self._how_to_add(field, hints, page.is_toml)
                yield Instruction(path, field_name(field), problem, self._schema.path)

    def _wrong_values(
        self, page: FrontMatter, errors: list[ValidationError]
    ) -> Iterator[tuple[FieldPath, str, str]]:
        """Yield each field with a wrong value, the instruction, and where the rule is set."""
        for error in errors:
            if self._schema and not missing_fields(error):
                for field, problem in explain(error, page.is_toml):
                    yield field, problem, self._schema.path
        for names, (terms, source) in self._vocabularies.items():
            for field, value in _values_at(page.fields, names, ()):
                if as_text(value) not in terms:
                    problem = (
                        f"{describe_value(value)}, which is not in the vocabulary. Write "
                        f"{one_of(terms, as_text(value))}; one spelling for each term lets a "
                        "search find every file."
                    )
                    yield field, problem, source

    def _how_to_add(self, field: FieldPath, hints: list[ValidationError], is_toml: bool) -> str:
        own = [hint for hint in hints if tuple(hint.absolute_path) == field]
        hint = min(own, key=lambda h: h.validator not in ("enum", "const"), default=None)
        wanted = hint and expectation(hint, is_toml)
        if vocabulary := self._vocabularies.get(tuple(p for p in field if isinstance(p, str))):
            is_list = hint and hint.validator_value == "array"
            wanted = ("a list, each item " if is_list else "") + one_of(vocabulary.terms)
        start = quoted(f"{field[-1]} =" if is_toml else f"{field[-1]}:")
        parent = field_name(field[:-1]) if field[:-1] else "the front matter"
        return (
            f"this field is missing. Add {start} to {parent}, with "
            f"{wanted or 'a value'}{reason_clause(hint)}."
        )


def _with_placeholders(fields: dict[str, Any], field_paths: list[FieldPath]) -> dict[str, Any]:
    filled = deepcopy(fields)
    for *parents, name in field_paths:
        parent_value: Any = filled
        for parent in parents:
            parent_value = parent_value[parent]
        parent_value[name] = object()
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
