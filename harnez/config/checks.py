"""The `[checks]` section: what the project accepts."""

import re
from typing import Annotated, Any

from msgspec import Meta, field

from harnez.config.fields import ProjectPath, Section
from harnez.core.text import quoted

_BUG_LISTS = [
    f"{stem}.{extension}"
    for stem in ("bugs", "bugs-*", "bug-list", "buglist", "issues", "todo-agent*", "agent-todo")
    for extension in ("md", "txt")
]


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


def _have_terms(vocabularies: dict[str, Any]) -> dict[str, Any]:
    for name, terms in vocabularies.items():
        is_list = isinstance(terms, list) and all(isinstance(t, str | int) for t in terms)
        if not terms or not (is_list or isinstance(terms, str)):
            raise ValueError(
                f'{quoted(name)} has no terms. Give it a list like ["draft", "final"] or a '
                "file's path, and put a nested field's name in quotes, like \"meta.status\""
            )
    return vocabularies


Pattern = Annotated[str, Meta(min_length=1, max_length=500), _regular_expression]
Name = Annotated[str, _one_word]
Glob = Annotated[str, Meta(max_length=500), _relative]


class Commit(Section, frozen=True):
    types: list[Name] = []
    """Types that a subject may start with, as in `fix: …`. Empty: it needs none."""
    scopes: list[Name] = []
    """Scopes that may follow the type, as in `fix(api): …`. Empty: any."""
    max_subject: Annotated[int, Meta(ge=0)] = 72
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

    def __post_init__(self) -> None:
        for name in self.arch_tag_types:
            if self.types and name not in self.types:
                raise ValueError(
                    f"{quoted(name)} is not in types. Add it there, or cut it from arch_tag_types"
                )


class Frontmatter(Section, frozen=True):
    glob: Glob
    """The files to check, from the project's root; `**` spans folders, `{a,b}` is a choice."""
    exclude: list[Glob] = []
    """Files to leave out."""
    schema_path: ProjectPath | None = field(default=None, name="schema")
    """A JSON Schema, as JSON or YAML, that the front matter must satisfy."""
    vocabularies: Annotated[dict[str, Any], _have_terms] = {}
    """For a field, the terms that it may hold: a list, or the path of a file that lists them."""


class Pairs(Section, frozen=True):
    exclude: list[Glob] = []
    """Notebooks whose pairing is not checked."""


class TrackingFiles(Section, frozen=True):
    names: list[Glob] = field(default_factory=_BUG_LISTS.copy)
    """Names of ad-hoc bug lists, in any letter case, with `_` read as `-`; `*` is a wildcard."""
    allow: list[Glob] = []
    """Names that the project keeps on purpose."""


class Checks(Section, frozen=True):
    commit: Commit = Commit()
    """What a commit message must look like."""
    frontmatter: list[Frontmatter] = []
    """What front matter must hold: one `[[checks.frontmatter]]` table for each set of files."""
    pairs: Pairs | None = None
    """With this table, even empty, `harnez check` checks paired notebooks."""
    tracking_files: TrackingFiles | None = None
    """With this table, even empty, or a feedback policy, `harnez check` looks for bug lists."""
