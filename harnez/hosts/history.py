"""How a host keeps its history, where that is not in files of JSON lines that only grow."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class History:
    rewritten_suffixes: tuple[str, ...] = ()
    """The endings of transcripts that it changes in place, such as a JSON document or a SQLite
    database. Whenever such a file or its `-wal` changes, `records` is asked what it holds."""

    has_one_history = False
    """Whether one such file holds all its sessions. Of those from before an install, or from
    other projects than the one that has it, only `harnez import` then takes any."""

    def is_rewritten(self, path: str) -> bool:
        """Tell whether a file is one of those. Ask its content if a copy may have another name."""
        return path.lower().endswith(self.rewritten_suffixes)

    def records(self, path: str, since: int) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield the records of such a file, which `read` then gets in place of lines.

        Each comes with a position above 0, such as the time of its last change, lowest first.
        Yield at least those from `since` on, which is the last position that was read, or 0.
        Raises ValueError for a file that is damaged, and OSError for one to be tried again.
        """
        raise NotImplementedError

    def session_records(
        self, path: str, session_id: str | None, limit: int, *, first: bool
    ) -> list[dict[str, Any]]:
        """With `has_one_history`: return a session's first or last records; for None, anyone's."""
        raise NotImplementedError

    def conversation(self, path: str, session_id: str) -> list[dict[str, Any]]:
        """With `has_one_history`: return what `prompts` is to read, each with a `timestamp`."""
        raise NotImplementedError


def parse_leniently(data: bytes) -> object:
    """Parse JSON with a byte-order mark, bytes that are no UTF-8, or half a surrogate pair."""
    import json

    try:
        parsed = json.loads(data.decode("utf-8-sig", errors="replace"))
        return json.loads(json.dumps(parsed, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
