"""Turn a JSON Schema's errors into instructions."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from jsonschema import ValidationError

from harnez.checks.data import FieldPath, as_text
from harnez.checks.reporter import one_of
from harnez.core.text import counted, quoted


class Syntax(NamedTuple):
    """How an instruction's examples are written, so that they are valid in the page."""

    after_name: str
    examples: dict[str, str]


YAML = Syntax(":", {"array": "a list, like [a, b]", "object": "fields, like {name: value}"})
TOML = Syntax(" =", {"array": 'a list, like ["a", "b"]', "object": 'fields, like {name = "value"}'})

_TYPES = {
    "string": 'text, in "double quotes"',
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "null",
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


def explain(error: ValidationError, syntax: Syntax) -> Iterator[tuple[FieldPath, str]]:
    """Yield the field's path and the instruction for any error but a missing field."""
    field_path = tuple(error.absolute_path)
    found, reason = describe_value(error.instance), reason_clause(error)
    if error.validator == "additionalProperties":
        yield from _unknown_fields(error, field_path)
    elif expected := expectation(error, syntax):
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


def expectation(error: ValidationError, syntax: Syntax) -> str | None:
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
        names = _TYPES | syntax.examples
        return " or ".join(names.get(str(kind), str(kind)) for kind in kinds) + _example(error)
    if keyword == "format":
        return _FORMATS.get(constraint, f"a valid {constraint}{_example(error)}")
    if keyword == "pattern":
        return f"text that matches {quoted(constraint, 200)}{_example(error)}"
    if keyword == "uniqueItems":
        return "each item once"
    if keyword in _BOUNDS:
        exclusive = f"exclusive{keyword.title()}"  # A switch beside the bound, in draft 4.
        return _BOUNDS[exclusive if _subschema(error).get(exclusive) is True else keyword].format(
            constraint
        )
    if unit := _SIZES.get(keyword.removeprefix("min").removeprefix("max")):
        side = "least" if keyword.startswith("min") else "most"
        return f"at {side} {counted(constraint, unit)}, not {len(value)}"
    if keyword in ("anyOf", "oneOf") and error.context:
        return _alternatives(error, syntax)
    return None


def _alternatives(error: ValidationError, syntax: Syntax) -> str:
    branches: dict[object, dict[str, None]] = {}
    for inner in error.context or ():
        names = missing_fields(inner)
        wanted = f"the field {', '.join(names)}" if names else expectation(inner, syntax)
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
