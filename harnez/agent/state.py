"""What the hooks remember of one session: a few counters, however long it runs."""

from __future__ import annotations

import marshal
import os
import time

from harnez.core import paths
from harnez.core.files import try_lock
from harnez.core.hashing import short_hash

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict, TypeVar

    from harnez.agent.tips.on_failure import Streak
    from harnez.agent.tips.origin import FirstFailure

    T = TypeVar("T")

    class RatingTip(TypedDict):
        ref: str
        tool: str
        at: int
        named_the_call: bool


_LOCK_TIMEOUT = 1.0
_SAME_START_SECONDS = 5
MAX_REMEMBERED = 50


class SessionState:
    """A session's counters. A `with` block loads and saves them, and keeps parallel hooks apart.

    All of it may be lost at any time, at the price of one tip too many.
    """

    def __init__(self, session_id: str) -> None:
        self._path = paths.session_file(session_id, "tips")
        self._fd: int | None = None
        self.ticket: str | None = None
        self.calls = 0
        """Shell calls so far."""
        self.counts_before = False
        """Whether this host's calls are counted as they start, rather than as they end."""
        self.last_seen = 0.0
        self.quiet_calls = 0
        self.quiet_seconds = 0.0
        self.ignored_nudges = 0
        self.ignored_tips = 0
        self.withheld_tips = 0
        self.held_tips: list[str] = []
        """Tips that wait for an answer which the host will pass on."""
        self.waiting_request: str | None = None
        """The request to rate a failure that got another tip. It comes after a call without one."""
        self.last_failures: dict[str, dict[str, int]] = {}
        """By a command's keyed hash: the time (`at`) and the `calls` of its last failure."""
        self.streaks: dict[str, Streak] = {}
        """By program."""
        self.last_tip: RatingTip | None = None
        """The last request for a rating, until the agent rates."""
        self.first_failures: dict[str, FirstFailure | None] = {}
        """Of checks, by signature. None once the agent has been told its origin."""
        self.first_edit_at: int | None = None
        self.step_results: dict[str, str] = {}
        """What the shell reported of the latest calls that hide a status, by call id."""
        self.last_verdict: str | None = None
        """Which check the person was last told about, and why."""
        self.said_at_start: dict[str, float] = {}
        """When each text was last given at a start, by the hash of that text and the payload."""
        self.given_rules: list[str] = []
        """Hashes of the rules that the agent has been given."""
        self.turn_ended_at: float | None = None
        """On the monotonic clock."""

    def __enter__(self) -> SessionState:
        try:
            paths.make_private_dir(os.path.dirname(self._path))
            self._fd = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            try_lock(self._fd, timeout=_LOCK_TIMEOUT)
        except OSError:
            pass
        try:
            with open(self._path, "rb") as file:
                saved = marshal.load(file)
            vars(self).update({name: saved[name] for name in self._fields() if name in saved})
        except (OSError, ValueError, EOFError, TypeError):
            pass
        return self

    def __exit__(self, *_: object) -> None:
        if self._fd is None:
            return
        try:
            data = marshal.dumps(self._fields())
            os.ftruncate(self._fd, os.pwrite(self._fd, data, 0))
        except OSError:
            pass
        os.close(self._fd)

    def _fields(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def is_first_to_say(self, payload: object, text: str) -> bool:
        """Tell whether no other hook has said `text` for this start.

        The user's and the project's hook both run, and get the same payload. So may a later start.
        """
        now, key = time.time(), short_hash(str(payload), text)
        recent = {
            k: at for k, at in self.said_at_start.items() if abs(now - at) < _SAME_START_SECONDS
        }
        self.said_at_start = {key: now, **recent}
        return key not in recent

    def count_rating(self) -> None:
        """Note that the agent ran `harnez rate`, and so heeds the tips."""
        self.ignored_nudges = self.ignored_tips = self.withheld_tips = 0
        self.last_tip = self.waiting_request = None
        self.end_quiet()

    def end_quiet(self) -> None:
        self.quiet_calls, self.quiet_seconds = 0, 0.0


def remember(memory: dict[str, T], key: str, value: T) -> None:
    """Make `key` the newest entry, and drop the oldest if there are too many."""
    memory.pop(key, None)
    memory[key] = value
    if len(memory) > MAX_REMEMBERED:
        del memory[next(iter(memory))]
