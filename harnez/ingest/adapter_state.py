"""Make what a reader remembers of a transcript safe to store."""

import os
from collections.abc import Callable
from typing import Any

from harnez.calls.context import HIDDEN_FOLDER, ProjectContext
from harnez.ingest.tombstones import texts_in

Json = dict[str, Any]

_NAMES_OF_A_PROJECT = ("branch", "remote")


def storable_state(state: Json, context_at: Callable[[str], ProjectContext]) -> Json | None:
    """Return `state` redacted, and without the names of projects that are not recorded.

    None means that reading could not go on from that, so that the file must be read anew.
    """
    texts = set(texts_in({**state, "path": None}))
    folders = {text: context_at(text) for text in texts if text.startswith(os.sep)}
    hidden = {folder for folder, context in folders.items() if not context.is_recorded}
    contexts = {context.settings.stamp: context for context in folders.values()}
    replacements = {folder: HIDDEN_FOLDER * folder.count(os.sep) for folder in hidden}
    for text in texts - hidden:
        masked = text
        for context in contexts.values() or [context_at(os.sep)]:
            masked = context.redact(masked, len(masked) + 100, is_name=True)
        if masked != text:
            if text in folders:  # Its project's settings could not be found by a masked path.
                return None
            replacements[text] = masked

    def replaced(value: object) -> Any:
        if isinstance(value, dict):
            return {
                replacements.get(key, key): replaced(item)
                if not (hidden and key in _NAMES_OF_A_PROJECT)
                else None
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [replaced(item) for item in value]
        return replacements.get(value, value) if isinstance(value, str) else value

    return dict(replaced(state)) if replacements else state
