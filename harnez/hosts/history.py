"""The interface to a host's transcripts."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from harnez.calls.event import Observation
from harnez.hosts.base import Host, Json
from harnez.hosts.reading import SHAPE_ERRORS, first_line, first_lines, last_lines

_MAX_SUBAGENTS = 3


class Prompt(NamedTuple):
    """Something in a transcript that the person said, or did to stop the agent."""

    text: str
    interrupts: bool = False


class History:
    version = 1
    """Raise it when `read` makes something else of the same lines. Stores then read the
    transcripts that still exist again."""
    rewritten_suffixes: tuple[str, ...] = ()
    """The endings of transcripts that it changes in place, such as a JSON document or a SQLite
    database. Whenever such a file or its `-wal` changes, `records` is asked what it holds."""

    has_one_history = False
    """Whether one such file holds all its sessions. Those from before the install, or from projects
    without one, are then read only by `harnez import`."""

    folder_setting: tuple[str, ...] = ()
    """The key by which its `settings.json` moves the transcripts."""

    format_owner: str | None = None
    """The host whose format it writes. A call that was imported as that one's is a copy."""

    why_not_read = ""
    """For a host whose transcripts give no calls: the reason, and what to do instead."""

    def __init__(self, host: Host) -> None:
        self.host = host

    def folders(self) -> Iterable[tuple[str, str]]:
        """Return the folders that hold transcripts, each with a glob for the files below it."""
        return ()

    def chosen_folders(self, chosen: str) -> Iterable[tuple[str, str]]:
        """Return the same as `folders`, for the folder that its `folder_setting` names."""
        return ()

    def transcripts_beside(self, path: str) -> list[str]:
        """Return the transcripts that belong with a session's main one, such as its subagents'."""
        return []

    def first_state(self, path: str) -> Json:
        """Return the `state` to start a file with, for a host that keeps facts in its path."""
        return {}

    def read(self, line: Json, state: Json) -> Iterable[Observation]:
        """Read one line of a transcript. Each observation has a `session_id`, a `cwd` and a time.

        `state` lasts from line to line of one file and is stored, so it holds nothing but ids,
        times and names. For a call of a form that is not known, yield `unread_call`.
        """
        return ()

    def request_or_compaction(self, line: Json, state: Json) -> Observation | None:
        """Read a line that shows a compaction, or a request that may have made no call.

        These tell for how long results are carried. It is asked before `read`, and returns what
        `request_at` or `compaction_at` does, with a `session_id` and a `cwd`.
        """
        return None

    def prompts(self, line: Json) -> Iterable[Prompt]:
        """Read what the person said in one line of a transcript."""
        return ()

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        """Tell whether `path` is the main transcript of a session."""
        return os.path.splitext(path)[0].endswith((f"/{session_id}", f"-{session_id}"))

    def version_in(self, transcript: str) -> str | None:
        """Return the version of the client that last wrote to a transcript, if that says."""
        return None

    # For those who cannot wait for the store, such as hooks.

    def latest_calls(self, path: str, max_lines: int, session_id: str | None = None) -> list[Json]:
        """Return the calls at the end of a transcript. They are not redacted."""
        return self.calls_in(path, (first_line(path), *last_lines(path, "{", max_lines)))

    def first_calls(self, path: str, session_id: str | None = None) -> list[Json]:
        """Return the calls at the start of a transcript. They are not redacted."""
        return self.calls_in(path, first_lines(path))

    def calls_in(self, path: str, lines: Iterable[Json]) -> list[Json]:
        """Return the calls in some lines of a transcript, each with its observations merged."""
        calls: dict[object, Json] = {}
        for seen in self.replay(lines, self.first_state(path)):
            known = calls.setdefault(seen.get("host_call_id"), {})
            known.update((name, value) for name, value in seen.items() if value is not None)
        return list(calls.values())

    def replay(self, lines: Iterable[Json], state: Json) -> Iterator[Observation]:
        """Read each of `lines`, and skip those of an unexpected shape."""
        for line in lines:
            with suppress(*SHAPE_ERRORS):
                yield from self.read(line, state)

    def is_answer(self, line: Json) -> bool:
        """Tell whether a line is a message of the model's that makes no call."""
        return False

    def transcript_of(self, path: str, subagent_id: str | None) -> str:
        """Return a subagent's own transcript, if there is one, and otherwise its session's."""
        beside = self.transcripts_beside(path) if subagent_id else []
        return next((each for each in beside if each.endswith(f"{subagent_id}.jsonl")), path)

    def with_subagents(self, path: str) -> list[str]:
        """Return a session's transcript, and those of the subagents that worked last."""
        return [path, *sorted(self.transcripts_beside(path), key=_changed_at)[-_MAX_SUBAGENTS:]]

    # For transcripts that are changed in place.

    def is_rewritten(self, path: str) -> bool:
        """Tell whether a file is one of those. Ask its content if a copy may have another name."""
        return path.lower().endswith(self.rewritten_suffixes)

    def records(self, path: str, since: int) -> Iterator[tuple[int, Json]]:
        """Yield the records of such a file, which `read` then gets in place of lines.

        Each comes with a position above 0, such as the time of its last change, lowest first.
        Yield at least those from `since` on, which is the last position that was read, or 0.
        Raises ValueError for a file that is damaged, and OSError for one to be tried again.
        """
        raise NotImplementedError

    def conversation(self, path: str, session_id: str) -> list[Json]:
        """Return what `prompts` is to read, each with a `timestamp`, if it `has_one_history`."""
        raise NotImplementedError


def _changed_at(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0
