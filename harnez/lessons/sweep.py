"""Go through the buffer and a session, and propose the cases that the corpus lacks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from harnez.config.load import load_config
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import counted, printable, quoted
from harnez.hosts.base import Host
from harnez.hosts.sessions import current_session
from harnez.journal.context import MAX_SUMMARY_CHARS, ProjectContext
from harnez.lessons.buffer import Buffer, read_buffer
from harnez.lessons.cases import MAX_TEXT_CHARS, key_of
from harnez.lessons.corpus import Corpus
from harnez.lessons.corrections import corrections
from harnez.lessons.prompts import find_transcript, read_prompts
from harnez.lessons.proposals import Proposal, covered_ids, key_of_signature
from harnez.store.access import reading
from harnez.store.queries import former_signatures
from harnez.store.sql import scalar, shipped_sql

_COMMAND = "harnez lessons sweep"
_MAX_EVIDENCE = 10
_MAX_EVIDENCE_CHARS = 400

Rows = list[tuple[Any, ...]]


@dataclass
class Findings:
    session_id: str | None
    proposals: list[Proposal]
    warnings: list[Instruction]


def sweep(context: ProjectContext, corpus: Corpus, chosen: str | None) -> Findings:
    """Nothing is written; `proposals.accept` does that."""
    load_config(context.project).refuse_broken_privacy()
    buffer = read_buffer(context.project.id)
    warnings = [*buffer.problems, *corpus.cases.invalid.values()]
    found = list(_observed(buffer))
    session = current_session(chosen)
    with reading() as db:
        # A plain terminal is not where the agent was corrected.
        is_named = chosen or session.agent or not session.id.startswith("terminal-")
        latest = shipped_sql("lessons/latest_session")
        session_id = session.id if is_named else scalar(db, latest, [context.project.id])
        project_id = None if corpus.is_shared else context.project.id
        scope = {"session_id": session_id, "project_id": project_id}
        (about_session,) = db.execute(shipped_sql("lessons/session"), scope).fetchall()
        is_elsewhere, is_terminal, host_ids = about_session
        recurring = db.execute(shipped_sql("lessons/recurring"), scope).fetchall()
        rated = db.execute(shipped_sql("lessons/low_ratings"), scope).fetchall()
        former = former_signatures(db)
    if is_elsewhere:
        problem = (
            f"{quoted(session_id)} ran in another project. Sweep it there, so that its words stay "
            "out of this corpus."
        )
        raise HarnezError(Instruction(_COMMAND, "--session", problem), exit_code=2)
    if session_id:
        paths = list(filter(None, map(find_transcript, host_ids or [session_id])))
        found += _corrected(paths, context, session_id)
        if not paths and not is_terminal:
            problem = (
                f"there is no transcript of {quoted(session_id)} here, so the person's corrections "
                "in it are not swept. Check the id with `harnez stats --by session`."
            )
            warnings.append(Instruction(_COMMAND, "--session", problem))
    found += [*_recurring(recurring, session_id), *_rated(rated, session_id)]
    closed_ids = buffer.dismissed | covered_ids(corpus)
    # A case, a rule or a dismissal may know a failure by an id that an earlier harnez gave it.
    closed_ids |= {
        key_of_signature(now) for old, now in former if key_of_signature(old) in closed_ids
    }
    return Findings(
        session_id, _merged((p for p in found if p.id not in closed_ids), context), warnings
    )


def _merged(found: Iterable[Proposal], context: ProjectContext) -> list[Proposal]:
    merged: dict[str, Proposal] = {}
    for proposal in found:
        if merged.setdefault(proposal.id, proposal) is not proposal:
            merged[proposal.id].evidence += proposal.evidence
    for proposal in merged.values():
        # The patterns in force may have grown since the store took this text.
        proposal.text = context.redact(proposal.text, 2 * MAX_TEXT_CHARS)
        lines = list(dict.fromkeys(proposal.evidence))[:_MAX_EVIDENCE]
        proposal.evidence = [
            printable(" ".join(context.redact(line, _MAX_EVIDENCE_CHARS).split())) for line in lines
        ]
    return list(merged.values())


def _observed(buffer: Buffer) -> Iterator[Proposal]:
    for seen in buffer.observations:
        when = f"{datetime.fromtimestamp(seen.ts / 1e6, UTC):%Y-%m-%dT%H:%M:%SZ}"
        evidence = [f"Noted in session {seen.session_id} at {when}."]
        yield Proposal(key_of(seen.text), "observation", seen.text, seen.session_id, evidence)


def _corrected(
    transcripts: list[tuple[Host, str]], context: ProjectContext, session_id: str
) -> Iterator[Proposal]:
    for host, path in transcripts:
        for prompt in corrections(read_prompts(host, path)):
            text = context.redact(prompt.text.encode(errors="replace").decode(), MAX_SUMMARY_CHARS)
            how = "stopped the agent to say" if prompt.interrupts else "said"
            evidence = [f"The person {how} this in session {session_id} at {prompt.at}."]
            yield Proposal(key_of(text), "correction", text, session_id, evidence)


def _recurring(rows: Rows, session_id: str) -> Iterator[Proposal]:
    for signature, text, here, total, sessions, call, command in rows:
        evidence = [
            f"Failures with signature {signature}: {here} in session {session_id}; "
            f"in all, {total} in {counted(sessions, 'session')}.",
            f"The last here was call {call}: {command}",
        ]
        key = key_of_signature(signature)
        yield Proposal(key, "signature", f"Keeps failing: {text}", session_id, evidence, signature)


def _rated(rows: Rows, session_id: str) -> Iterator[Proposal]:
    for tool, score, summary, call, command, signature, error in rows:
        text = f"{tool}: {summary}"
        evidence = [f"Rated {score} of 5 in session {session_id}: {summary}"]
        if call:
            evidence.append(f"The rated call was {call}: {command}")
        if signature:
            evidence.append(f"It failed with signature {signature}: {error}")
        key = key_of_signature(signature) if signature else key_of(text)
        yield Proposal(key, "rating", text, session_id, evidence, signature)
