"""What to tell the agent when a call has failed."""

from __future__ import annotations

import os

from harnez.capture.events import is_true
from harnez.capture.markers import EXPECT, TICKET, markers_in_text
from harnez.capture.shell import quote
from harnez.hashing import short_hash
from harnez.hosts.launch import typed_name
from harnez.instruction import printable
from harnez.tips.recall import recall_tips
from harnez.tips.rules import rule_tip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from harnez.capture.events import Event, Place, Sighting
    from harnez.tips.state import SessionState

_PATIENCE = 3
"""Tips that may go unanswered before they thin out."""
_STILL_FAILING_CALLS = 20
_REMEMBERED = 50
_SAME_MOMENT = 1_000_000


class Failure:
    """A call that counts as failed. `event` is redacted, and is all that a tip may quote."""

    def __init__(self, event: Event, place: Place, program: str | None, ticket: str | None) -> None:
        self.event = event
        self.place = place
        self.program = program
        self.ticket = ticket
        self.passed_since: Callable[[int], bool] = lambda time: False
        """Whether the host's transcript shows a success of the same command after a time."""

    @property
    def signature(self) -> str:
        """The id that ingestion will give this failure."""
        from harnez.capture.signatures import sign

        event = self.event
        name, timed_out = self.program or event.get("tool"), event.get("status") == "timeout"
        return sign(name, event.get("error"), event.get("exit_code"), timed_out).id


def as_failure(seen: Sighting, event: Event, place: Place) -> Failure | None:
    """Apply the rules by which ingestion will decide the call's outcome."""
    if seen.get("status") not in ("failed", "timeout") or event.get("only_rates"):
        return None
    ticket = os.environ.get(TICKET)
    program = None
    if command := seen.get("command"):
        from harnez.capture.facts import facts_of

        facts = facts_of(command)
        is_benign = facts["one_is_answer"] and seen.get("exit_code") == 1
        if is_benign or facts["only_rates"] or facts["expected"] or is_true(os.environ.get(EXPECT)):
            return None
        # Alone, the last part of a secret URL would pass for a program's name.
        if (facts["program"] or "") in (event.get("program") or event.get("command") or ""):
            program = facts["program"] and place.clean_name(facts["program"])
        ticket = markers_in_text(command).ticket or ticket
    return Failure(event, place, program, ticket and place.ticket(ticket))


def failure_tips(
    failure: Failure, state: SessionState, same_turn: Callable[[], list[str] | None]
) -> list[str]:
    """Return the lines to say. `same_turn` gives the ids of like calls made alongside this one."""
    state.end_quiet()
    if not failure.place.settings["tips.enabled"]:
        return []
    signature = failure.signature
    lines = [rule] if (rule := rule_tip(failure.place, signature)) else []
    lines += recall_tips(failure, signature, state)
    if failure.place.tracked and not _keeps_failing(failure.event, state):
        lines += _ask_for_rating(failure, state, same_turn)
    return lines


def _keeps_failing(event: Event, state: SessionState) -> bool:
    key = event.get("digest") or short_hash(event.get("tool") or "", event.get("error") or "")
    last = state.failing.pop(key, None)
    state.failing = dict([*state.failing.items(), (key, state.calls)][-_REMEMBERED:])
    return last is not None and state.calls - last <= _STILL_FAILING_CALLS


def _ask_for_rating(
    failure: Failure, state: SessionState, same_turn: Callable[[], list[str] | None]
) -> list[str]:
    event, earlier = failure.event, state.unanswered
    if state.withheld_tips < 2 ** min(max(state.ignored_tips - _PATIENCE + 1, 0), 5) - 1:
        state.withheld_tips += 1
        return []
    siblings = same_turn()
    if earlier and siblings is None:
        # Without the host's word, two calls were parallel if they all but overlapped.
        is_close = earlier[2] > (event.get("started_at") or event["ts"]) - _SAME_MOMENT
        siblings = [earlier[0]] if is_close and earlier[1] == event["tool"] else []
    follows_sibling = earlier is not None and earlier[0] in (siblings or ())
    state.withheld_tips = 0
    state.ignored_tips += not follows_sibling
    state.unanswered = (event["ref"], event["tool"], event["ts"], bool(siblings))
    branch = failure.place.project.branch
    ticket = failure.ticket or (branch and failure.place.branch_ticket(branch)) or state.ticket
    words = [typed_name(), "rate", quote(event["tool"]), '<1-5> "<what went wrong>"']
    words += [quote(ticket)] if ticket else []
    words += ["--call", event["ref"]] if siblings else []
    lines = [printable(f"rate that failure (1 useless, 3 partial, 5 flawless): {' '.join(words)}")]
    if earlier and follows_sibling and not earlier[3]:
        lines.append(f"to rate the failure before it, add --call {earlier[0]} to its line.")
    return lines
