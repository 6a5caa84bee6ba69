"""Go through the buffer and some sessions, and propose the cases that the corpus lacks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from harnez.calls.context import ProjectContext
from harnez.config.load import load_config
from harnez.core.errors import Instruction
from harnez.core.known_projects import stored_id
from harnez.failures.invocations import CODE_FAILURES
from harnez.ingest.access import reading
from harnez.lessons.buffer import Buffer, read_buffer
from harnez.lessons.cases import MAX_TEXT_CHARS, clean_evidence, key_of
from harnez.lessons.corpus import Corpus
from harnez.lessons.failures import Failure, known_failures
from harnez.lessons.proposals import Proposal, covered_ids, key_of_signature
from harnez.lessons.sweep_corrections import find_corrections, tie_to_failures, without_steering
from harnez.lessons.sweep_scope import find_scope
from harnez.reports.queries import former_signatures
from harnez.store.sql import Row, select, shipped_sql

# Any week has these in several sessions, each time for another reason.
_ROUTINE_CLASSES = (*CODE_FAILURES, "edit_mismatch", "missing_file")
_ALL_TIME = datetime(1970, 1, 1)


@dataclass
class Findings:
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
    """Sweep one session, or all from `since` on. Nothing is written; `proposals.accept` does it.

    Of many sessions only the likelier lessons are proposed, unless `keep_all` is set.
    """
    is_selective = since is not None and not keep_all
    load_config(context.project).refuse_broken_privacy()
    buffer = read_buffer(context.project.id, stored_id(context.project))
    with reading() as db:
        scope = find_scope(db, context, corpus, chosen, since)
    corrected, warnings = find_corrections(context, scope)
    with reading() as db:
        tie_to_failures(db, corrected, scope.project)
        if is_selective:
            corrected, left_out = without_steering(corrected)
            warnings += left_out
        recurring = select(db, shipped_sql("lessons/recurring"), scope.parameters)
        rated = list(_rated(select(db, shipped_sql("lessons/low_ratings"), scope.parameters)))
        said = [correction.proposal for correction in corrected]
        signatures = [row["signature"] for row in recurring]
        signatures += filter(None, (proposal.signature for proposal in [*said, *rated]))
        failures = known_failures(db, signatures, scope.project)
        former = former_signatures(db)
    closed_ids = buffer.dismissed | covered_ids(corpus)
    # A case, a rule or a dismissal may know a failure by an id that an earlier harnez gave it.
    closed_ids |= {
        key_of_signature(now) for old, now in former if key_of_signature(old) in closed_ids
    }
    repeated = list(_recurring(recurring, failures, is_selective))
    # Over many sessions, what recurs says more than what was said once.
    found = [*_observed(buffer), *(repeated + said if since else said + repeated), *rated]
    proposals = _merged((p for p in found if p.id not in closed_ids), failures, context)
    return Findings(
        [session.id for session in scope.sessions],
        proposals,
        [*buffer.problems, *corpus.cases.invalid.values(), *warnings],
    )


def open_proposals(context: ProjectContext, corpus: Corpus, ids: Sequence[str]) -> list[Proposal]:
    """Find proposals by id, whichever sweep printed them. Ids that are none are left out."""
    missing = set(map(str.lower, ids))
    found = []
    for since in (None, _ALL_TIME):
        if missing:
            proposals = sweep(context, corpus, None, since, keep_all=True).proposals
            found += [proposal for proposal in proposals if proposal.id in missing]
            missing -= {proposal.id for proposal in found}
    return found


def _merged(
    found: Iterable[Proposal], failures: dict[str, Failure], context: ProjectContext
) -> list[Proposal]:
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


def _observed(buffer: Buffer) -> Iterator[Proposal]:
    for seen in buffer.observations:
        when = f"{datetime.fromtimestamp(seen.ts / 1e6, UTC):%Y-%m-%dT%H:%M:%SZ}"
        evidence = [f"Noted in session {seen.session_id} at {when}."]
        yield Proposal(key_of(seen.text), "observation", seen.text, seen.session_id, evidence)


def _recurring(
    rows: list[Row], failures: dict[str, Failure], is_selective: bool
) -> Iterator[Proposal]:
    """Propose the failures that recur.

    Those with a known fix come first, since they are the nearest to a rule.
    """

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
