"""Find the rules that name a failure's signature, for the failure tip."""

from __future__ import annotations

import os

from harnez.core.errors import HarnezError
from harnez.core.files import is_inside, read_bytes
from harnez.core.text import printable, quoted
from harnez.textfiles.lessons_folder import is_page, lessons_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from harnez.journal.context import ProjectContext
    from harnez.textfiles.rule_file import Rule

_MAX_RULES = 2
_MAX_RULE_CHARS = 400
# However large a cloned repository's corpus is, a failure waits for no more than this.
_MAX_FILES = 2_000
_MAX_PARSED = 10
_MAX_FILE_BYTES = 64 << 10


def rule_tip(context: ProjectContext, signatures: list[str]) -> str | None:
    """Return the active rules that name any of a failure's ids, as one line."""
    settings = context.settings
    source = settings.sources.get("lessons.dir")
    folder = lessons_folder(context.project.root, settings["lessons.dir"], source)
    if not folder:
        return None
    lines = [
        f"Rule {quoted(rule.name)} covers this failure: {quoted(rule.sentence, _MAX_RULE_CHARS)}"
        for rule in _rules_naming(signatures, folder)
    ]
    return printable(" ".join(lines[:_MAX_RULES])) or None


def _rules_naming(signatures: list[str], folder: str) -> Iterator[Rule]:
    for path in list(_files_holding(signatures, folder))[:_MAX_PARSED]:
        from harnez.textfiles.rule_file import read_rule

        try:
            rule = read_rule(path, path)
        except HarnezError:
            continue  # `harnez lessons check` reports it.
        if rule.active and not set(signatures).isdisjoint(rule.signatures):
            yield rule


def _files_holding(signatures: list[str], folder: str) -> Iterator[str]:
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
        # Without its zero bytes, ASCII in UTF-16 is ASCII.
        text = data.replace(b"\0", b"").lower()
        if any(each.encode() in text for each in signatures) and is_inside(path, folder):
            yield path
