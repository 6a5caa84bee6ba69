"""Apply a JSON Schema that came with a repository, and so is not trusted."""

import os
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
from harnez.checks.data import read_data
from harnez.checks.tree import Tree
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import quoted

CPU_TIMEOUT = 2.0
"""For one schema on one file."""


class Schema:
    """A `$ref` reaches the project's own files and nothing else."""

    def __init__(self, tree: Tree, path: str) -> None:
        self._tree = tree
        self._path = path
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
            raise HarnezError(Instruction(self._path, "$ref", problem))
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
        raise HarnezError(Instruction(self._path, field, problem))


def _expand_false(schema: Any) -> Any:
    """Write a field's schema `false` as `{"not": {}}`, whose error keeps the field's name."""
    if isinstance(schema, list):
        return [_expand_false(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {key: _expand_false(value) for key, value in schema.items()}
    if isinstance(fields := schema.get("properties"), dict):
        fields.update(
            {name: {"not": {}} for name, field_schema in fields.items() if field_schema is False}
        )
    return schema


def _dialect(contents: Any) -> Any:
    if isinstance(contents, dict) and isinstance(contents.get("$schema"), str):
        return validator_for(contents, default=Draft202012Validator)
    return Draft202012Validator
