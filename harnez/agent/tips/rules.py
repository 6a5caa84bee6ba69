"""Find rules from a hook, and word the tip for one that names a failure's signature."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from harnez.calls.context import ProjectContext
from harnez.core.errors import HarnezError
from harnez.core.files import is_inside, read_bytes
from harnez.core.text import printable, quoted
from harnez.textfiles.lessons_folder import is_page, lessons_folder

if TYPE_CHECKING:  # It loads YAML, which most hooks do not need.
    from harnez.textfiles.rule_file import Rule

_MAX_RULES = 2
_MAX_RULE_CHARS = 400
# However large a cloned repository's corpus is, a failure waits for no more than this.
_MAX_FILES = 2_000
_MAX_PARSED = 10
_MAX_FILE_BYTES = 64 << 10


def corpus_folder(context: ProjectContext) -> str | None:
    settings = context.settings
    source = settings.sources.get("lessons.dir")
    return lessons_folder(context.project.root, settings["lessons.dir"], source)


def rule_tip(context: ProjectContext, signatures: list[str]) -> str | None:
    """Return the active rules that name any of a failure's ids, as one line."""
    if not (folder := corpus_folder(context)):
        return None
    lines = [
        f"Rule {quoted(rule.name)} covers this failure: {quoted(rule.sentence, _MAX_RULE_CHARS)}"
        for rule in rules_holding(signatures, folder, _MAX_PARSED)
        if rule.active and not set(signatures).isdisjoint(rule.signatures)
    ]
    return printable(" ".join(lines[:_MAX_RULES])) or None


def rules_holding(texts: list[str], folder: str, limit: int = _MAX_FILES) -> Iterator[Rule]:
    """Parse only the files that hold any of `texts`, in any letter case."""
    for path in list(_files_holding(texts, folder))[:limit]:
        from harnez.textfiles.rule_file import read_rule

        try:
            yield read_rule(path, path)
        except HarnezError:
            continue  # `harnez lessons check` reports it.


def _files_holding(texts: list[str], folder: str) -> Iterator[str]:
    """Search the bytes: it needs no parser, and no index that could be stale."""
    try:
        names = sorted(filter(is_page, os.listdir(f"{folder}/rules")))
    except OSError:
        return
    for name in names[:_MAX_FILES]:
        path = f"{folder}/rules/{name}"
        try:
            data = read_bytes(path, _MAX_FILE_BYTES)
        except (OSError, HarnezError):
            continue
        text = data.lower()
        if any(each.encode().lower() in text for each in texts) and is_inside(path, folder):
            yield path
