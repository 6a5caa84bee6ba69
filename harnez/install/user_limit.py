"""Set `exec.timeout` in the user's config, keeping the rest of the file."""

import os

import tomlkit
from tomlkit.exceptions import TOMLKitError

from harnez import places
from harnez.files import read_text, remove, write_atomically
from harnez.instruction import Instruction, Refusal


def _document() -> tomlkit.TOMLDocument:
    path = places.user_config()
    try:
        document = tomlkit.parse(read_text(path) if os.path.exists(path) else "")
        if isinstance(document.get("exec", {}), dict):
            return document
        reason = "exec is not a table"
    except TOMLKitError as error:
        reason = str(error)
    problem = f"it cannot be edited ({reason}). Fix that and run this again; nothing has changed."
    raise Refusal(Instruction(path, "syntax", problem))


def user_limit() -> str | None:
    value = _document().get("exec", {}).get("timeout")
    return None if value is None else str(value)


def set_user_limit(duration: str | None) -> None:
    """None removes the key, and the file too if that leaves nothing in it."""
    document, path = _document(), places.user_config()
    section = document.setdefault("exec", tomlkit.table())
    if duration is not None:
        section["timeout"] = duration
    elif section.pop("timeout", None) is not None and not section:
        del document["exec"]
    text = tomlkit.dumps(document).rstrip("\n")
    if text or os.path.islink(path):
        write_atomically(path, f"{text}\n")
    else:
        remove(path)
