"""A case that a sweep proposes, and accepting it exactly once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harnez.core.errors import HarnezError, Instruction
from harnez.core.hashing import short_hash
from harnez.core.text import quoted
from harnez.failures.samples import covered_signatures
from harnez.lessons.cases import add_case
from harnez.lessons.corpus import Case, Corpus

PROPOSAL_ID = re.compile(r"[0-9a-z]{12}")


@dataclass
class Proposal:
    id: str
    """The same for the same lesson, in whichever session or source it is found."""
    source: str
    text: str
    session_id: str
    evidence: list[str]
    signature: str | None = None


def key_of_signature(signature: str) -> str:
    return short_hash("signature", signature)


def proposal_ids(case: Case) -> set[str]:
    """Return the ids of the proposals that a case stands for."""
    return {case.key, *map(key_of_signature, case.signatures)}


def covered_ids(corpus: Corpus) -> set[str]:
    """Return the ids of the proposals that the corpus already covers."""
    signatures = [signature for rule in corpus.rules for signature in covered_signatures(rule)]
    return set(map(key_of_signature, signatures)).union(*map(proposal_ids, corpus.cases))


def choose(proposals: list[Proposal], ids: Sequence[str]) -> list[Proposal]:
    """Return the proposals that `ids` name; all of them, for no ids."""
    by_id = {proposal.id: proposal for proposal in proposals}
    fix = "is not an open proposal. Sweep without ids to see those that are."
    if problems := [
        Instruction("harnez lessons sweep", "ID", f"{quoted(name)} {fix}")
        for name in ids
        if name.lower() not in by_id
    ]:
        raise HarnezError(*problems, exit_code=2)
    return [by_id[name] for name in dict.fromkeys(map(str.lower, ids))] or proposals


def accept(corpus: Corpus, proposals: list[Proposal]) -> dict[str, str]:
    """Write a case for each, unless another sweep just did; return the case's id by proposal."""
    if not proposals:
        return {}
    with corpus.locked():
        return write_cases(corpus, proposals)


def write_cases(corpus: Corpus, proposals: Sequence[Proposal]) -> dict[str, str]:
    """Write the cases that a locked corpus lacks, and return their ids by proposal."""
    done = covered_ids(corpus)
    cases = {
        proposal.id: add_case(
            corpus,
            proposal.text,
            evidence=proposal.evidence,
            proposal=proposal.id,
            source=proposal.source,
            signatures=[proposal.signature] if proposal.signature else [],
        )
        for proposal in proposals
        if proposal.id not in done
    }
    corpus.forget_files()
    return cases
