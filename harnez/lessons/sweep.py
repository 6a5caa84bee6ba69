"""Go through the buffer and some sessions, and propose the cases that the corpus lacks."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from harnez.calls.context import ProjectContext
from harnez.config.load import load_config
from harnez.core.errors import HarnezError, Instruction
from harnez.core.known_projects import stored_id
from harnez.core.text import counted, quoted
from harnez.failures.invocations import CODE_FAILURES
from harnez.hosts import HOSTS
from harnez.hosts.base import current_session
from harnez.ingest.access import reading
from harnez.lessons.buffer import read_buffer
from harnez.lessons.cases import (
    MAX_TEXT_CHARS,
    Proposal,
    clean_evidence,
    covered_ids,
    key_of,
    key_of_signature,
)
from harnez.lessons.corpus import Corpus
from harnez.lessons.corrections import (
    Correction,
    find_corrections,
    is_worded_as_correction,
    tie_to_failures,
)
from harnez.lessons.failures import Failure, known_failures
from harnez.reports.queries import former_signatures, full_session_id
from harnez.store.sql import Connection, Row, scalar, select, shipped_sql

_COMMAND = "harnez lessons sweep"
# Any week has these in several sessions, each time for another reason.
_ROUTINE_CLASSES = (*CODE_FAILURES, "edit_mismatch", "missing_file")
_ALL_TIME = datetime(1970, 1, 1)


class Findings(NamedTuple):
    session_ids: list[str]
    proposals: list[Proposal]
    warnings: list[Instruction]


def sweep(
    context: ProjectContext,
    corpus: Corpus,
    chosen: str | None,
    since: datetime | None = None,
    *,
    keep_all: bool = False,
) -> Findings:
    """Sweep one session, or all from `since` on. Nothing is written; `cases.accept` does it.

    Of many sessions only the likelier lessons are proposed, unless `keep_all` is set.
    """
    is_selective = since is not None and not keep_all
    load_config(context.project).refuse_broken_privacy()
    buffer = read_buffer(context.project.id, stored_id(context.project))
    with reading() as db:
        session_id = None if since else _one_session(db, context, chosen)
        sessions = _sessions(db, corpus, session_id, since)
    host_ids = {row["id"]: row["host_ids"] for row in sessions if row["has_transcript"]}
    corrected, missing = find_corrections(context, host_ids, since)
    warnings = [_no_transcript(missing, since)] if missing else []
    session_ids, project = [row["id"] for row in sessions], corpus.project_key
    scope = {"sessions": session_ids, "since": since, "project": project}
    with reading() as db:
        tie_to_failures(db, corrected, project)
        if is_selective:
            corrected, left_out = _without_steering(corrected)
            warnings += left_out
        recurring = select(db, shipped_sql("lessons/recurring"), scope)
        rated = list(_rated(select(db, shipped_sql("lessons/low_ratings"), scope)))
        said = [correction.proposal for correction in corrected]
        signatures = [row["signature"] for row in recurring]
        signatures += filter(None, (proposal.signature for proposal in [*said, *rated]))
        failures = known_failures(db, signatures, project)
        former = former_signatures(db)
    closed_ids = buffer.dismissed | covered_ids(corpus)
    # A case, a rule or a dismissal may know a failure by an id that an earlier harnez gave it.
    closed_ids |= {
        key_of_signature(now) for old, now in former if key_of_signature(old) in closed_ids
    }
    repeated = list(_recurring(recurring, failures, is_selective))
    # Over many sessions, what recurs says more than what was said once.
    found = [*buffer.observations, *(repeated + said if since else said + repeated), *rated]
    proposals = _merged((p for p in found if p.id not in closed_ids), failures, context)
    problems = [*buffer.problems, *corpus.cases.invalid.values()]
    return Findings(session_ids, proposals, problems + warnings)


def open_proposals(context: ProjectContext, corpus: Corpus, ids: Sequence[str]) -> list[Proposal]:
    """Find proposals by id, whichever sweep printed them. Unknown ids are left out."""
    missing = set(map(str.lower, ids))
    found = []
    for since in (None, _ALL_TIME):
        if missing:
            proposals = sweep(context, corpus, None, since, keep_all=True).proposals
            found += [proposal for proposal in proposals if proposal.id in missing]
            missing -= {proposal.id for proposal in found}
    return found


def _one_session(db: Connection, context: ProjectContext, chosen: str | None) -> str | None:
    """Return the id of the chosen session, else of the agent's own, else of the latest."""
    session = current_session(chosen)
    if chosen:
        return full_session_id(db, context.session_name(session))
    # A plain terminal is not where the agent was corrected.
    if session.agent or not session.id.startswith("terminal-"):
        return context.session_name(session)
    latest: str | None = scalar(db, shipped_sql("lessons/latest_session"), [context.project_key])
    return latest


def _sessions(
    db: Connection, corpus: Corpus, session_id: str | None, since: datetime | None
) -> list[Row]:
    """Return the rows of sql/lessons/sessions.sql that are of the corpus's project."""
    wanted = {"session_id": session_id, "since": since, "project": corpus.project_key}
    rows = select(db, shipped_sql("lessons/sessions"), {**wanted, "hosts": list(HOSTS)})
    if session_id and not rows:  # The store lacks it, but its host may have a transcript.
        return [{"id": session_id, "host_ids": [session_id], "has_transcript": True}]
    if session_id and rows[0]["is_elsewhere"]:
        problem = (
            f"{quoted(session_id)} ran in another project. Sweep it there, so that its words stay "
            "out of this corpus."
        )
        raise HarnezError(Instruction(_COMMAND, "--session", problem), exit_code=2)
    return [row for row in rows if not row["is_elsewhere"]]


def _no_transcript(missing: list[str], since: datetime | None) -> Instruction:
    if not since:
        problem = (
            f"there is no transcript of {quoted(missing[0])} here, so the person's corrections "
            "in it are not swept. Check the id with `harnez stats --by session`."
        )
        return Instruction(_COMMAND, "--session", problem)
    problem = (
        f"the person's corrections in {counted(len(missing), 'session')}, such as "
        f"{quoted(missing[0])}, are not swept: no transcript is in the host's own folder. If you "
        "imported them from elsewhere, copy them there."
    )
    return Instruction(_COMMAND, "--since", problem)


def _without_steering(found: list[Correction]) -> tuple[list[Correction], list[Instruction]]:
    """Leave out the interruptions that do not look like corrections.

    Most interruptions only steer the task, and those of a week would bury the rest.
    """
    kept = [c for c in found if is_worded_as_correction(c.prompt) or c.proposal.signature]
    if len(kept) == len(found):
        return kept, []
    problem = (
        f"left out {counted(len(found) - len(kept), 'interruption')} with neither the wording of "
        "a correction nor a failure before it. A sweep of one --session lists those too."
    )
    return kept, [Instruction(_COMMAND, "--since", problem)]


def _merged(
    found: Iterable[Proposal], failures: dict[str, Failure], context: ProjectContext
) -> list[Proposal]:
    """Make one proposal of those with the same id, and redact it."""
    merged: dict[str, Proposal] = {}
    for proposal in found:
        if (first := merged.setdefault(proposal.id, proposal)) is not proposal:
            first.evidence += proposal.evidence
            first.signature = first.signature or proposal.signature
    for proposal in merged.values():
        # The patterns in force may have grown since the store took this text.
        proposal.text = context.redact(proposal.text, 2 * MAX_TEXT_CHARS)
        failure = failures.get(proposal.signature or "")
        fix = failure.fix_evidence() if failure else []
        proposal.evidence = clean_evidence(context, [*fix, *proposal.evidence])
    return list(merged.values())


def _recurring(
    rows: list[Row], failures: dict[str, Failure], is_selective: bool
) -> Iterator[Proposal]:
    """Propose the failures that recur. Those with a fix come first, as the nearest to a rule."""

    def rank(row: Row) -> tuple[bool, bool, int, str]:
        failure = failures[row["signature"]]
        is_routine = failure.failure_class in _ROUTINE_CLASSES
        return not failure.fix, is_routine, -failure.failure_count, failure.signature

    for row in sorted(rows, key=rank):
        failure = failures[row["signature"]]
        is_routine = failure.failure_class in _ROUTINE_CLASSES and not failure.fix
        is_stuck = row["is_repeated"] and failure.command
        if is_selective and is_routine and not is_stuck:
            continue
        yield Proposal(
            key_of_signature(failure.signature),
            "signature",
            f"Keeps failing: {failure.text}",
            row["session_id"],
            failure.evidence(),
            failure.signature,
        )


def _rated(rows: list[Row]) -> Iterator[Proposal]:
    for row in rows:
        session_id, signature = row["session_id"], row["signature"]
        text = f"{row['tool']}: {row['summary']}"
        evidence = [f"Rated {row['score']} of 5 in session {session_id}: {row['summary']}"]
        if row["call_id"]:
            evidence.append(f"The rated call was {row['call_id']}: {row['command']}")
        if signature:
            evidence.append(f"It failed with signature {signature}: {row['signature_text']}")
        key = key_of_signature(signature) if signature else key_of(text)
        yield Proposal(key, "rating", text, session_id, evidence, signature)
