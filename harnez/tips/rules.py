"""Find the rules that name a failure's signature, for the failure tip."""

from __future__ import annotations

import os

from harnez import places
from harnez.files import is_inside, read_bytes
from harnez.instruction import Refusal, printable, quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from harnez.capture.events import Place
    from harnez.rule_file import Rule

_MOST_RULES = 2
_LONGEST_SENTENCE = 400
# However large a cloned repository's corpus is, a failure waits for no more than this.
_MOST_FILES = 2_000
_MOST_PARSED = 10
_LARGEST_FILE = 64 << 10


def lessons_folder(root: str, setting: str, source: str | None) -> str | None:
    """Return the corpus's real path; None if a repository leads it out of the project."""
    folder = os.path.realpath(os.path.join(root, os.path.expanduser(setting)))
    return folder if source == places.user_config() or is_inside(folder, root) else None


def is_page(name: str) -> bool:
    """Tell a case or a rule from what else lies beside it."""
    return name.lower().endswith(".md") and name.lower() != "readme.md" and name[0] != "."


def rule_tip(place: Place, signature: str | None) -> str | None:
    """Word the active rules for this signature, as one line."""
    settings = place.settings
    source = settings.sources.get("lessons.dir")
    folder = lessons_folder(place.project.root, settings["lessons.dir"], source)
    if not folder or not signature:
        return None
    lines = [
        f"Rule {quoted(rule.name)} covers this failure: {quoted(rule.sentence, _LONGEST_SENTENCE)}"
        for rule in _rules_naming(signature, folder)
    ]
    return printable(" ".join(lines[:_MOST_RULES])) or None


def _rules_naming(signature: str, folder: str) -> Iterator[Rule]:
    for path in list(_files_holding(signature, folder))[:_MOST_PARSED]:
        from harnez.rule_file import read_rule

        try:
            rule = read_rule(path, path)
        except Refusal:
            continue  # `harnez lessons check` reports it.
        if rule.active and signature in rule.signatures:
            yield rule


def _files_holding(signature: str, folder: str) -> Iterator[str]:
    """Search the bytes: it needs no parser, and no index that could be stale."""
    try:
        names = sorted(filter(is_page, os.listdir(f"{folder}/rules")))
    except OSError:
        return
    wanted = signature.encode()
    for name in names[:_MOST_FILES]:
        path = f"{folder}/rules/{name}"
        try:
            data = read_bytes(path, _LARGEST_FILE)
        except (OSError, Refusal):
            continue
        # Without its zero bytes, ASCII in UTF-16 is ASCII.
        if wanted in data.replace(b"\0", b"").lower() and is_inside(path, folder):
            yield path
