"""Markdown files with YAML front matter: feedback entries, cases and rules."""

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from harnez.files import remove, write_atomically
from harnez.hashing import random_id
from harnez.instruction import Instruction, Refusal

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE)
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_LARGEST_FRONT_MATTER = 256 << 10
_DEEPEST = 32


@dataclass(frozen=True)
class Document:
    fields: dict[str, Any] | None
    """None when the file has no front matter."""
    body: str


def parse_document(text: str, where: str) -> Document:
    """Split text from `files.read_text`. `where` names the file in a refusal."""

    def refuse(problem: str) -> Refusal:
        return Refusal(Instruction(where, "front matter", problem))

    opening = _OPENING.match(text)
    if not opening:
        return Document(None, text)
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise refuse('it is never closed. Add a line "---" after the last field.')
    head = text[opening.end() : closing.start()]
    if len(head) > _LARGEST_FRONT_MATTER:
        raise refuse("it is larger than 256 KB. Move the long text into the body.")
    try:
        if can_blow_up(head):
            raise refuse("it uses YAML aliases or very deep nesting. Write the values out flat.")
        fields = yaml.load(head, _LOADER)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + opening.group().count(chr(10)) + 1}" if mark else "it"
        reason = getattr(error, "problem", None) or error
        raise refuse(
            f'{place} is not valid YAML ({reason}). Put the value in "double quotes".'
        ) from None
    if not isinstance(fields, dict | None):
        raise refuse('it is not a list of fields. Write one "name: value" a line.')
    return Document({str(k): v for k, v in (fields or {}).items()}, text[closing.end() :])


def can_blow_up(head: str) -> bool:
    """Aliases can multiply a small file without end, and nesting overflows the parser's stack."""
    if "*" not in head and sum(map(head.count, "[{-?:")) <= _DEEPEST:
        return False
    depth = 0
    for event in yaml.parse(head, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST or isinstance(event, yaml.AliasEvent):
            return True
    return False


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def render_document(fields: Mapping[str, Any], body: str) -> str:
    head = yaml.dump(dict(fields), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
    body = body.strip("\n")
    return f"---\n{head}---\n" + (f"\n{body}\n" if body else "")


def slugify(text: str, fallback: str, limit: int = 60) -> str:
    """Make a file name of lower-case ASCII words."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    slug = "-".join(re.findall(r"[a-z0-9]+", plain))
    return (slug if len(slug) <= limit else slug[: limit + 1].rsplit("-", 1)[0][:limit]) or fallback


def create_document(folder: Path, slug: str, text: str) -> Path:
    """Write `<slug>.md`, or `<slug>-2.md` and so on. Never overwrites, under a race either."""
    draft = folder / f".{random_id()}.draft"
    write_atomically(draft, text)
    try:
        numbers = count(2)
        path = folder / f"{slug}.md"
        while True:
            try:
                os.link(draft, path)
            except FileExistsError:
                path = folder / f"{slug}-{next(numbers)}.md"
            else:
                return path
    finally:
        remove(draft)
