"""Apply a repository's JSON Schema, which is not trusted, and word its errors as instructions."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from jsonschema import Draft202012Validator, SchemaError, ValidationError
from jsonschema.validators import validator_for
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from harnez.checks.cpu_timeout import CpuTimeout, cpu_timeout
from harnez.checks.data import FieldPath, as_text, read_data
from harnez.checks.reporter import one_of
from harnez.checks.tree import Tree
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import counted, quoted

CPU_TIMEOUT = 2.0
"""For one schema on one file."""

_TYPES = {
    "string": 'text, in "double quotes"',
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list, like [a, b]",
    "object": "fields, like {name: value}",
}
_TOML_TYPES = _TYPES | {
    "array": 'a list, like ["a", "b"]',
    "object": 'fields, like {name = "value"}',
}
_FORMATS = {
    "date": "a date, like 2025-01-31",
    "date-time": "a time, like 2025-01-31T09:00:00Z",
    "email": "an email address, like name@example.com",
}
_BOUNDS = {
    "minimum": "a number of at least {}",
    "maximum": "a number of at most {}",
    "exclusiveMinimum": "a number above {}",
    "exclusiveMaximum": "a number below {}",
    "multipleOf": "a multiple of {}",
}
_KINDS = {bool: "", list: "the list ", dict: "the fields "}
_SIZES = {"Length": "character", "Items": "item", "Properties": "field"}
_MAX_REASON_CHARS = 160


class Schema:
    """A schema file. Its `$ref` reaches the project's own files and nothing else."""

    def __init__(self, tree: Tree, path: str) -> None:
        self._tree = tree
        self.path = path
        uri = Path(os.path.abspath(os.path.join(tree.root, path))).as_uri()
        retrieve = cache(self._retrieve)
        root = retrieve(uri)
        kind = _dialect(root.contents)
        registry: Registry[Any] = Registry(retrieve=retrieve)  # type: ignore[call-arg]
        # Entering by the file's address resolves a relative $ref beside it, whatever its $id.
        self._validator = kind(
            {"$ref": uri},
            registry=registry.with_resource(uri, root),
            format_checker=kind.FORMAT_CHECKER,
        )

    def _retrieve(self, uri: str) -> Resource[Any]:
        parts = urlsplit(uri)
        if parts.scheme != "file" or parts.netloc:
            problem = (
                f"{quoted(uri, 200)} is not a file of this project. Save that schema beside this "
                "one and refer to it by a relative path; harnez fetches nothing."
            )
            raise HarnezError(Instruction(self.path, "$ref", problem))
        path = os.path.relpath(unquote(parts.path), self._tree.root)
        contents = read_data(self._tree, path)
        try:
            _dialect(contents).check_schema(contents)
            contents = _expand_false(contents)
        except (SchemaError, RecursionError, OverflowError) as error:
            field = ".".join(map(str, getattr(error, "absolute_path", ()))) or "schema"
            reason = getattr(error, "message", str(error))[:200]
            problem = f"this is not valid JSON Schema: {reason}. Correct it there."
            raise HarnezError(Instruction(path, field, problem)) from None
        return Resource.from_contents(contents, default_specification=DRAFT202012)

    def errors(self, fields: dict[str, Any], where: str) -> list[ValidationError]:
        """Return what is wrong with `fields`, or raise if the schema itself is at fault."""
        field = "$ref"
        try:
            with cpu_timeout(CPU_TIMEOUT):
                return list(self._validator.iter_errors(fields))
        except Unresolvable as error:
            cause: BaseException | None = error
            while cause := cause and cause.__cause__:
                if isinstance(cause, HarnezError):
                    raise cause from None
            problem = f"{quoted(error.ref)} leads nowhere. Define it, or correct the reference."
        except RecursionError:
            problem = "references lead round in a circle. Remove the one that closes it."
        except CpuTimeout:
            field = "schema"
            problem = (
                f"it was stopped after {CPU_TIMEOUT:g}s on {where}. Simplify patterns with a "
                'repeat inside a repeat, like "(a+)+", and references that multiply.'
            )
        except (ArithmeticError, AttributeError, TypeError, ValueError) as error:
            field = "schema"
            problem = (
                f"it cannot be applied to {where} ({error}). See that each $ref leads to a schema."
            )
        raise HarnezError(Instruction(self.path, field, problem))


def _expand_false(schema: Any) -> Any:
    """Write a field's schema `false` as `{"not": {}}`, whose error keeps the field's name."""
    if isinstance(schema, list):
        return [_expand_false(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {key: _expand_false(value) for key, value in schema.items()}
    if isinstance(fields := schema.get("properties"), dict):
        fields |= {name: {"not": {}} for name in fields if fields[name] is False}
    return schema


def _dialect(contents: Any) -> Any:
    if isinstance(contents, dict) and isinstance(contents.get("$schema"), str):
        return validator_for(contents, default=Draft202012Validator)
    return Draft202012Validator


def missing_fields(error: ValidationError) -> list[str]:
    """Return the names that `error` wants added."""
    constraint: Any = error.validator_value
    fields: Any = error.instance
    if error.validator in ("dependentRequired", "dependencies"):
        lists = (
            names for key, names in constraint.items() if key in fields and isinstance(names, list)
        )
        constraint = [name for names in lists for name in names]
    elif error.validator != "required" or not isinstance(constraint, list):
        return []
    return [name for name in constraint if name not in fields]


def explain(error: ValidationError, is_toml: bool) -> Iterator[tuple[FieldPath, str]]:
    """Yield the field's path and the instruction for any error but a missing field."""
    field_path = tuple(error.absolute_path)
    found, reason = describe_value(error.instance), reason_clause(error)
    if error.validator == "additionalProperties":
        yield from _unknown_fields(error, field_path)
    elif expected := expectation(error, is_toml):
        yield field_path, f"{found}. Write {expected}{reason}."
    elif error.validator in ("not", None):
        yield field_path, f"{found}, which the schema forbids. Remove it{reason}."
    else:
        constraint = _clipped(as_text({error.validator: error.validator_value}), 200)
        yield field_path, f"{error.message[:200]}. Change it to satisfy {constraint}{reason}."


def describe_value(value: Any) -> str:
    if value is None or value == "":
        return "has no value"
    if isinstance(value, str):
        return f"has {quoted(value)}"
    kind = _KINDS.get(type(value), "the number ")
    return f"has {kind}{_clipped(as_text(value))}"


def _clipped(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def expectation(error: ValidationError, is_toml: bool) -> str | None:
    """Describe a value that would satisfy the keyword which failed."""
    keyword = str(error.validator)
    constraint: Any = error.validator_value
    value: Any = error.instance
    if keyword == "enum":
        return one_of(map(as_text, constraint), value if isinstance(value, str) else "")
    if keyword == "const":
        return quoted(constraint) if isinstance(constraint, str) else as_text(constraint)
    if keyword == "type":
        if constraint == "string" and (form := _FORMATS.get(_subschema(error).get("format", ""))):
            return form
        kinds = constraint if isinstance(constraint, list) else [constraint]
        names = _TOML_TYPES if is_toml else _TYPES
        return " or ".join(names.get(str(kind), str(kind)) for kind in kinds) + _example(error)
    if keyword == "format":
        return _FORMATS.get(constraint, f"a valid {constraint}{_example(error)}")
    if keyword == "pattern":
        return f"text that matches {quoted(constraint, 200)}{_example(error)}"
    if keyword == "uniqueItems":
        return "each item once"
    if keyword in _BOUNDS:
        exclusive = f"exclusive{keyword.title()}"  # A switch beside the bound, in draft 4.
        bound = exclusive if _subschema(error).get(exclusive) is True else keyword
        return _BOUNDS[bound].format(constraint)
    if unit := _SIZES.get(keyword.removeprefix("min").removeprefix("max")):
        side = "least" if keyword.startswith("min") else "most"
        return f"at {side} {counted(constraint, unit)}, not {len(value)}"
    if keyword in ("anyOf", "oneOf") and error.context:
        return _alternatives(error, is_toml)
    return None


def _alternatives(error: ValidationError, is_toml: bool) -> str:
    branches: dict[object, dict[str, None]] = {}
    for inner in error.context or ():
        names = missing_fields(inner)
        wanted = f"the field {', '.join(names)}" if names else expectation(inner, is_toml)
        inside = f"{field_name(tuple(inner.path))} as " if inner.path else ""
        needs = branches.setdefault(next(iter(inner.schema_path), None), {})
        needs[inside + (wanted or f"what avoids this: {inner.message[:100]}")] = None
    return ", or ".join(" and ".join(needs) for needs in list(branches.values())[:10])


def _unknown_fields(
    error: ValidationError, field_path: FieldPath
) -> Iterator[tuple[FieldPath, str]]:
    known = _subschema(error).get("properties", {})
    patterns = _subschema(error).get("patternProperties", {})
    fields: Any = error.instance
    unused = [name for name in known if name not in fields]
    for name in fields:
        if name not in known and not any(re.search(pattern, name) for pattern in patterns):
            rename = f" or rename it to {one_of(unused, name)}" if unused else ""
            text = f"has an unknown field. Remove it{rename}; nothing reads other fields."
            yield (*field_path, name), text


def _subschema(error: ValidationError) -> dict[str, Any]:
    return dict(error.schema) if isinstance(error.schema, dict) else {}


def _example(error: ValidationError) -> str:
    examples = _subschema(error).get("examples")
    return (
        f", like {quoted(as_text(examples[0]))}" if isinstance(examples, list) and examples else ""
    )


def reason_clause(error: ValidationError | None) -> str:
    """Give the field's `description` as the reason, where the schema has one."""
    description = " ".join(str(_subschema(error).get("description", "")).split()) if error else ""
    reason = _clipped(description.rstrip("."), _MAX_REASON_CHARS)
    return f"; {reason or 'tools that read these files rely on it'}"


def field_name(field_path: FieldPath) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in field_path)
    return "".join(parts).removeprefix(".") or "front matter"
