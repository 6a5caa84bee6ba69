"""Turn a JSON Schema's errors into instructions."""

import re
from collections.abc import Iterator
from typing import Any

from jsonschema import ValidationError

from harnez.checks.data import as_text
from harnez.checks.wording import one_of
from harnez.core.text import counted, quoted

ProjectContext = tuple[str | int, ...]

_TYPES = {
    "string": 'text, in "double quotes"',
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list, like [a, b]",
    "object": "fields, like {name: value}",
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
_SIZES = {"Length": "character", "Items": "item", "Properties": "field"}
_MAX_WHY_CHARS = 160


def missing_fields(error: ValidationError) -> list[str]:
    """Return the names that `error` wants added."""
    rule: Any = error.validator_value
    fields: Any = error.instance
    if error.validator in ("dependentRequired", "dependencies"):
        lists = (names for key, names in rule.items() if key in fields and isinstance(names, list))
        rule = [name for names in lists for name in names]
    elif error.validator != "required" or not isinstance(rule, list):
        return []
    return [name for name in rule if name not in fields]


def explain(error: ValidationError) -> Iterator[tuple[ProjectContext, str]]:
    """Yield the place and the instruction for any error but a missing field."""
    place = tuple(error.absolute_path)
    if error.validator == "additionalProperties":
        yield from _unknown_fields(error, place)
    elif expected := expectation(error):
        yield place, f"{found(error.instance)}. Write {expected}{why(error)}."
    elif error.validator in ("not", None):
        yield place, f"{found(error.instance)}, which the schema rules out. Remove it{why(error)}."
    else:
        rule = quoted(as_text({error.validator: error.validator_value}), 200)[1:-1]
        yield place, f"{error.message[:200]}. Change it to satisfy {rule}{why(error)}."


def found(value: Any) -> str:
    if value is None or value == "":
        return "has no value"
    kind = {bool: "", str: "", list: "the list ", dict: "the fields "}.get(
        type(value), "the number "
    )
    shown = quoted(as_text(value))
    return f"has {kind}{shown if isinstance(value, str) else shown[1:-1]}"


def expectation(error: ValidationError) -> str | None:
    """Describe a value that would satisfy the keyword which failed."""
    keyword = str(error.validator)
    rule: Any = error.validator_value
    value: Any = error.instance
    if keyword == "enum":
        return one_of(map(as_text, rule), value if isinstance(value, str) else "")
    if keyword == "const":
        return quoted(rule) if isinstance(rule, str) else as_text(rule)
    if keyword == "type":
        if rule == "string" and (form := _FORMATS.get(_about(error).get("format", ""))):
            return form
        kinds = rule if isinstance(rule, list) else [rule]
        return " or ".join(_TYPES.get(str(kind), str(kind)) for kind in kinds) + _example(error)
    if keyword == "format":
        return _FORMATS.get(rule, f"a valid {rule}{_example(error)}")
    if keyword == "pattern":
        return f"text that matches {quoted(rule, 200)}{_example(error)}"
    if keyword == "uniqueItems":
        return "each item once"
    if keyword in _BOUNDS:
        exclusive = f"exclusive{keyword.title()}"  # A switch beside the bound, in draft 4.
        return _BOUNDS[exclusive if _about(error).get(exclusive) is True else keyword].format(rule)
    if keyword[3:] in _SIZES:
        side = "least" if keyword.startswith("min") else "most"
        return f"at {side} {counted(rule, _SIZES[keyword[3:]])}, not {len(value)}"
    if keyword in ("anyOf", "oneOf") and error.context:
        return _alternatives(error)
    return None


def _alternatives(error: ValidationError) -> str:
    branches: dict[object, dict[str, None]] = {}
    for inner in error.context or ():
        names = missing_fields(inner)
        wanted = f"the field {', '.join(names)}" if names else expectation(inner)
        inside = f"{field_name(tuple(inner.path))} as " if inner.path else ""
        needs = branches.setdefault(next(iter(inner.schema_path), None), {})
        needs[inside + (wanted or f"what avoids this: {inner.message[:100]}")] = None
    return ", or ".join(" and ".join(needs) for needs in list(branches.values())[:10])


def _unknown_fields(
    error: ValidationError, place: ProjectContext
) -> Iterator[tuple[ProjectContext, str]]:
    known = _about(error).get("properties", {})
    patterns = _about(error).get("patternProperties", {})
    fields: Any = error.instance
    unused = [name for name in known if name not in fields]
    for name in fields:
        if name not in known and not any(re.search(pattern, name) for pattern in patterns):
            rename = f" or rename it to {one_of(unused, name)}" if unused else ""
            text = f"has an unknown field. Remove it{rename}; nothing reads other fields."
            yield (*place, name), text


def _about(error: ValidationError) -> dict[str, Any]:
    return dict(error.schema) if isinstance(error.schema, dict) else {}


def _example(error: ValidationError) -> str:
    examples = _about(error).get("examples")
    return (
        f", like {quoted(as_text(examples[0]))}" if isinstance(examples, list) and examples else ""
    )


def why(error: ValidationError | None) -> str:
    """Give the field's `description` as the reason, where the schema has one."""
    description = " ".join(str(_about(error).get("description", "")).split()) if error else ""
    reason = quoted(description.rstrip("."), _MAX_WHY_CHARS)[1:-1]
    return f"; {reason or 'tools that read these files rely on it'}"


def field_name(place: ProjectContext) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in place)
    return "".join(parts).removeprefix(".") or "front matter"
