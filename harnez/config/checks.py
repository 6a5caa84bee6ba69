"""The `[checks]` section: what the project accepts."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from harnez.config.fields import ProjectPath, Section
from harnez.core.text import quoted


def _one_word(name: str) -> str:
    if not name or any(c.isspace() or c in "():,!" for c in name):
        raise ValueError(f"{quoted(name)} cannot be a name. Use one word, without ( ) : , or !")
    return name


def _relative(glob: str) -> str:
    glob = glob.replace("\\", "/").removeprefix("./")
    if not glob or glob.startswith(("/", "~")) or ".." in glob.split("/"):
        raise ValueError(
            f'{quoted(glob)} is not a pattern inside the project. Use a form like "docs/**/*.md"'
        )
    return glob + "**" if glob.endswith("/") else glob


def _regular_expression(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"{quoted(pattern)} is not a regular expression ({error}). Use a form like '^Bump '"
        ) from None
    return pattern


Pattern = Annotated[str, Field(min_length=1, max_length=500), AfterValidator(_regular_expression)]
Name = Annotated[str, AfterValidator(_one_word)]
Glob = Annotated[str, Field(max_length=500), AfterValidator(_relative)]


class _Table(Section):
    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, table: Any) -> Any:
        """Read `Max-Subject` as `max_subject`, as the levels above this one are read."""
        if not isinstance(table, dict):
            return table
        return {key.strip().lower().replace("-", "_"): value for key, value in table.items()}


class Commit(_Table):
    types: list[Name] = []
    """Types that a subject may start with, as in `fix: …`. Empty: it needs none."""
    scopes: list[Name] = []
    """Scopes that may follow the type, as in `fix(api): …`. Empty: any."""
    max_subject: int = Field(default=72, ge=0)
    """The longest subject line, in characters; 0 is no limit."""
    imperative: bool = True
    """Whether the subject must say "add", not "added", "adds" or "adding"."""
    arch_tag_types: list[Name] = []
    """Types whose body must start with `ArchTag:NAME`."""
    arch_tags: list[Name] = []
    """The names that may follow `ArchTag:`. Empty: any."""
    ignore: list[Pattern] = []
    """Regular expressions. A commit is not checked if one of them is found in its subject."""
    ignore_releases: bool = True
    """Whether release commits, such as `v1.2.3` or `chore(release): 1.2.3`, are not checked."""

    @field_validator("arch_tag_types")
    @classmethod
    def _are_types(cls, names: list[str], info: ValidationInfo) -> list[str]:
        types = info.data.get("types")
        for name in names:
            if types and name not in types:
                raise ValueError(f"{quoted(name)} is not in types. Add it there, or remove it here")
        return names


class Frontmatter(_Table):
    glob: Glob
    """The files to check, from the project's root; `**` spans folders, `{a,b}` is a choice."""
    exclude: list[Glob] = []
    """Files to leave out."""
    schema_path: ProjectPath | None = Field(default=None, alias="schema")
    """A JSON Schema, as JSON or YAML, that the front matter must satisfy."""
    vocabularies: dict[str, Any] = {}
    """For a field, the terms that it may hold: a list, or the path of a file that lists them."""

    @field_validator("vocabularies")
    @classmethod
    def _are_terms(cls, vocabularies: dict[str, Any]) -> dict[str, Any]:
        for field, terms in vocabularies.items():
            is_list = isinstance(terms, list) and all(isinstance(t, str | int) for t in terms)
            if not terms or not (is_list or isinstance(terms, str)):
                raise ValueError(
                    f'{quoted(field)} has no terms. Give it a list like ["draft", "final"] or a '
                    "file's path, and put a nested field's name in quotes, like \"meta.status\""
                )
        return vocabularies


class Pairs(_Table):
    exclude: list[Glob] = []
    """Notebooks whose pairing is not checked."""


class TrackingFiles(_Table):
    names: list[Glob] = [
        f"{stem}.{extension}"
        for stem in ("bugs", "bugs-*", "bug-list", "buglist", "issues", "todo-agent*", "agent-todo")
        for extension in ("md", "txt")
    ]
    """Names of ad-hoc bug lists, in any letter case, with `_` read as `-`; `*` is a wildcard."""
    allow: list[Glob] = []
    """Names that the project keeps on purpose."""


class Checks(Section):
    commit: Commit = Commit()
    """What a commit message must look like."""
    frontmatter: list[Frontmatter] = []
    """What front matter must hold: one `[[checks.frontmatter]]` table for each set of files."""
    pairs: Pairs | None = None
    """With this table, even empty, `harnez check` checks paired notebooks."""
    tracking_files: TrackingFiles | None = None
    """With this table, even empty, or a feedback policy, `harnez check` looks for bug lists."""

    @field_validator("frontmatter", mode="before")
    @classmethod
    def _one_or_many(cls, tables: Any) -> Any:
        return [tables] if isinstance(tables, dict) else tables
