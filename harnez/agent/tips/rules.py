"""Find rules from a hook, and word the tip for one that covers a failure."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from harnez.advice import recall_file
from harnez.calls.context import ProjectContext
from harnez.core.errors import HarnezError
from harnez.core.files import is_inside, read_bytes
from harnez.core.text import printable, quoted
from harnez.textfiles.lessons_folder import SAMPLES_FIELD, is_page, lessons_folder

if TYPE_CHECKING:  # These load YAML and the shell parser, which most hooks do not need.
    from harnez.failures.signatures import Signature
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


def rule_tip(context: ProjectContext, signature: Signature) -> str | None:
    """Return the active rules that cover a failure, as one line."""
    if not (folder := corpus_folder(context)):
        return None
    ids = [signature.id, *recall_file.former_ids(context.project_key, signature.id)]
    files = dict(_rule_files(folder))
    paths = dict.fromkeys([*_holding(ids, files), *_with_like_sample(signature.text, files)])
    lines = [
        f"Rule {quoted(rule.name)} covers this failure: {quoted(rule.sentence, _MAX_RULE_CHARS)}"
        for rule in _parsed(list(paths)[:_MAX_PARSED], folder)
        if rule.active and _covers(rule, ids)
    ]
    return printable(" ".join(lines[:_MAX_RULES])) or None


def rules_holding(texts: list[str], folder: str) -> Iterator[Rule]:
    """Parse only the files that hold any of `texts`, in any letter case."""
    return _parsed(_holding(texts, dict(_rule_files(folder))), folder)


def _covers(rule: Rule, ids: list[str]) -> bool:
    from harnez.failures.samples import covered_signatures

    return not set(ids).isdisjoint(covered_signatures(rule))


def _holding(texts: list[str], files: dict[str, bytes]) -> list[str]:
    """Search the bytes: it needs no parser, and no index that could be stale."""
    wanted = [text.encode().lower() for text in texts]
    return [path for path, data in files.items() if any(each in data for each in wanted)]


def _with_like_sample(signature_text: str, files: dict[str, bytes]) -> list[str]:
    """Return the files whose samples hold half of a signature's text, the closest first.

    Such a rule may list the id that another release gave the failure.
    """
    words = set(re.findall(rb"(?<![<\w])\w+", signature_text.encode().lower()))
    found = {
        path: sum(len(word) for word in words if word in samples)
        for path, data in files.items()
        if (samples := data.partition(f"\n{SAMPLES_FIELD}:".encode())[2])
    }
    close = [path for path, count in found.items() if 2 * count >= sum(map(len, words))]
    return sorted(close, key=lambda path: -found[path])


def _parsed(paths: list[str], folder: str) -> Iterator[Rule]:
    for path in paths:
        from harnez.textfiles.rule_file import read_rule

        with suppress(HarnezError):  # `harnez lessons check` reports it.
            if is_inside(path, folder):
                yield read_rule(path, path)


def _rule_files(folder: str) -> Iterator[tuple[str, bytes]]:
    """Yield each rule's path, and its content in lower case."""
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
        yield path, data.lower()
