"""Propose the person's corrections, each with the failure that it answers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from harnez.calls.context import MAX_SUMMARY_CHARS, ProjectContext
from harnez.core.errors import Instruction
from harnez.core.text import counted, quoted
from harnez.lessons.cases import key_of
from harnez.lessons.failures import shortened
from harnez.lessons.prompts import (
    Transcript,
    Transcripts,
    corrections,
    is_worded_as_one,
    read_prompts,
)
from harnez.lessons.proposals import Proposal
from harnez.lessons.sweep_scope import COMMAND, Scope
from harnez.store.sql import Connection, Row, put_rows, select, shipped_sql

_PROMPTS = {
    "number": "INTEGER",
    "session_id": "VARCHAR",
    "said_at": "TIMESTAMP",
    "turn_began_at": "TIMESTAMP",
}


@dataclass(frozen=True)
class Correction:
    proposal: Proposal
    is_worded: bool
    """If not, only an interruption marks it."""
    said_at: datetime | None
    turn_began_at: datetime | None


def find_corrections(
    context: ProjectContext, scope: Scope
) -> tuple[list[Correction], list[Instruction]]:
    """Return them and the warnings. This is slow, so the database must not be open."""
    transcripts = Transcripts(scope.since)
    found: list[Correction] = []
    missing = []
    for session in scope.sessions:
        if not session.has_transcript:
            continue
        paths = list(filter(None, map(transcripts.find, session.host_ids)))
        try:
            for transcript in paths:
                found += _in_transcript(context, session.id, transcript, scope.since)
        except (OSError, ValueError):  # The second is a damaged database.
            paths = []
        if not paths:
            missing.append(session.id)
    return found, [_no_transcript(missing, scope)] if missing else []


def _no_transcript(missing: list[str], scope: Scope) -> Instruction:
    if not scope.since:
        problem = (
            f"there is no transcript of {quoted(missing[0])} here, so the person's corrections "
            "in it are not swept. Check the id with `harnez stats --by session`."
        )
        return Instruction(COMMAND, "--session", problem)
    problem = (
        f"the person's corrections in {counted(len(missing), 'session')}, such as "
        f"{quoted(missing[0])}, are not swept: no transcript is in the host's own folder. If you "
        "imported them from elsewhere, copy them there."
    )
    return Instruction(COMMAND, "--since", problem)


def _in_transcript(
    context: ProjectContext, session_id: str, transcript: Transcript, since: datetime | None
) -> Iterator[Correction]:
    for prompt in corrections(read_prompts(transcript)):
        said_at = _utc(prompt.at)
        if since and said_at and said_at < since:
            continue
        text = context.redact(prompt.text.encode(errors="replace").decode(), MAX_SUMMARY_CHARS)
        how = "stopped the agent to say" if prompt.interrupts else "said"
        evidence = [f"The person {how} this in session {session_id} at {prompt.at}."]
        proposal = Proposal(key_of(text), "correction", text, session_id, evidence)
        yield Correction(proposal, is_worded_as_one(prompt), said_at, _utc(prompt.previous_at))


def _utc(timestamp: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(timestamp)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None


def tie_to_failures(db: Connection, found: list[Correction], project: str | None) -> None:
    """Give each proposal the signature of the failure that it answers, if there is one."""
    if not found:
        return
    prompts = [
        {
            "number": number,
            "session_id": correction.proposal.session_id,
            "said_at": correction.said_at,
            "turn_began_at": correction.turn_began_at,
        }
        for number, correction in enumerate(found)
    ]
    put_rows(db, "prompts", _PROMPTS, prompts)
    for call in select(db, shipped_sql("lessons/calls_before"), {"project": project}):
        proposal = found[call["number"]].proposal
        if not proposal.signature and _answers(proposal.text, call):
            proposal.signature = call["signature"]
            proposal.evidence += [
                f"It followed a failure with signature {call['signature']}: "
                f"{call['signature_text']}",
                f"That was call {call['id']}: {shortened(call['command'])}",
            ]


def without_steering(found: list[Correction]) -> tuple[list[Correction], list[Instruction]]:
    """Leave out the interruptions that do not look like corrections.

    Most interruptions only steer the task, and those of a week would bury the rest.
    """
    kept = [each for each in found if each.is_worded or each.proposal.signature]
    if len(kept) == len(found):
        return kept, []
    problem = (
        f"left out {counted(len(found) - len(kept), 'interruption')} with neither the wording of "
        "a correction nor a failure before it. A sweep of one --session lists those too."
    )
    return kept, [Instruction(COMMAND, "--since", problem)]


def _answers(text: str, call: Row) -> bool:
    """Tell whether a prompt is about a failed call.

    A failure that the agent has moved on from is seldom what the person speaks of.
    """
    if not call["command"]:
        return False  # A missed read or edit, which the agent mends unasked.
    names_it = call["program"] in re.findall(r"[\w-]{3,}", text)
    return names_it or not call["had_passed"]
