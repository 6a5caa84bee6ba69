"""What an adapter provides."""

from __future__ import annotations

import os
import time

from harnez import places
from harnez.files import read_text, remove, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Literal

    from harnez.capture.events import Sighting
    from harnez.instruction import Instruction

    Json = dict[str, Any]
    Moment = Literal["start", "before", "after"]


class Report:
    """What one hook payload says, in the same words for every host."""

    def __init__(self, payload: Json, moment: Moment, session_id: str) -> None:
        self.payload = payload
        self.moment = moment
        self.session_id = session_id
        self.cwd: str | None = payload.get("cwd")
        self.transcript: str | None = payload.get("transcript_path")
        self.command: str | None = None
        """Before a shell call: the agent's command."""
        self.calls: list[Sighting] = []
        """After a call: what is to be recorded."""
        self.drops_tips = False
        """Whether the host would throw an answer's text away, so that it must wait for the next."""
        self.ratings: list[tuple[int, list[str]]] = []
        """After a call: the time and arguments of each `harnez rate` that could store nothing."""


class Host:
    id: str
    title: str
    program: str
    routes: tuple[str, ...]
    """The default comes first."""
    after_install = ""
    """What the person must still do, such as trust the hooks."""

    # Hooks. These run on the hot path.

    def report(self, payload: Json) -> Report | None:
        """Read a payload. None means that it is of no interest, or another host's."""
        raise NotImplementedError

    def start_session(self, report: Report, route: str) -> None:
        """Prepare the host's shell for `route`."""

    def changed_input(self, report: Report, route: str) -> Json | None:
        """Return the whole input that a shell call is to run with, if `route` changes it."""
        return None

    def let_calls_pass(self, report: Report, count: int, seconds: float) -> None:
        """Allow the hook's gate, hooks/pass.sh, to skip Python for a while."""
        places.make_private_dir(places.store("sessions"))
        wake = places.session_file(report.session_id, "wake")
        write_atomically(wake, "", sync=False)
        os.utime(wake, (time.time() + seconds,) * 2)
        write_atomically(places.session_file(report.session_id, "pass"), f"0 {count}\n", sync=False)

    def calls_passed(self, report: Report) -> int:
        """Return how many calls the gate has let pass since it was last asked."""
        path = places.session_file(report.session_id, "pass")
        try:
            passed = int(read_text(path).split()[0])
        except (OSError, ValueError, IndexError):
            return 0
        remove(path)
        return passed

    def same_turn(self, report: Report, call: Sighting) -> list[str] | None:
        """Return the host's ids of the other calls to this tool in this turn; None if unknown."""
        return None

    def answer(self, report: Report, context: str | None, new_input: Json | None) -> Json:
        """Put text for the agent, and a changed input, in the shape that the host reads."""
        raise NotImplementedError

    # Transcripts.

    def history(self) -> Iterable[tuple[str, str]]:
        """Return the folders that hold transcripts, each with a glob for the files below it."""
        raise NotImplementedError

    def transcripts_beside(self, path: str) -> list[str]:
        """Return the transcripts that belong with a session's main one, such as its subagents'."""
        return []

    def first_state(self, path: str) -> Json:
        """Return the `state` to start a file with, for a host that keeps facts in its path."""
        return {}

    def read(self, record: Json, state: Json) -> Iterable[Sighting]:
        """Read one line of a transcript. Each sighting has a `session_id`, a `cwd` and a time.

        `state` lasts from line to line of one file and is stored, so it holds nothing but ids,
        times and names.
        """
        raise NotImplementedError

    # Installing.

    def home(self) -> str:
        """Return the host's own folder in the user's home."""
        raise NotImplementedError

    def settings_path(self, project_root: str | None) -> str:
        """Return the file that holds hooks: the project's, or without one the user's."""
        raise NotImplementedError

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json] | None:
        """Return the file that lists MCP servers, and what an entry needs beside its command."""
        return None

    def rate_rules(self, program: str) -> dict[tuple[str, ...], list[str]]:
        """Return what to add to which list of the settings so that `program rate` may run."""
        return {}

    def rate_rule_files(self, program: str) -> dict[str, str]:
        """As `rate_rules`, for a host that reads such rules from files: path and content."""
        return {}

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        """Return what keeps the host from running the hooks that `settings_path` holds."""
        return []


def hook_specific_output(report: Report, fields: Json) -> Json:
    """Return the shape of answer that several hosts share, without the fields that are unset."""
    given = {name: value for name, value in fields.items() if value}
    return {"hookSpecificOutput": {"hookEventName": report.payload["hook_event_name"], **given}}


def folder_from(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


def microseconds(timestamp: str) -> int:
    """Read an ISO 8601 time; one without a zone is UTC."""
    from datetime import UTC, datetime

    moment = datetime.fromisoformat(timestamp)
    return round((moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1e6)
