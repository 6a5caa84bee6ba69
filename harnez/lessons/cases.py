"""Write cases: those that someone typed, and those that a sweep proposes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from harnez.calls.context import ProjectContext
from harnez.config.load import load_config
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.hashing import short_hash
from harnez.core.text import printable, quoted
from harnez.failures.samples import covered_signatures
from harnez.lessons.corpus import Case, Corpus
from harnez.redact import redaction_warnings
from harnez.textfiles.documents import create_document, slugify
from harnez.textfiles.front_matter import FORMAT, quote_conflicts, render_document
from harnez.textfiles.lessons_folder import is_page
from harnez.textfiles.rule_file import SIGNATURE, SIGNATURE_HELP

MAX_TEXT_CHARS = 50_000
_MAX_EVIDENCE_LINES = 10
_MAX_EVIDENCE_CHARS = 400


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


def accept(corpus: Corpus, proposals: Sequence[Proposal]) -> dict[str, str]:
    """Write the cases that a locked corpus lacks, and return their ids by proposal."""
    done = covered_ids(corpus)
    return {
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


def clean_text(context: ProjectContext, text: str, command: str, argument: str) -> str:
    """Return what someone typed, redacted. Warn them if that has changed it."""
    load_config(context.project).refuse_broken_privacy()
    where = f"harnez lessons {command}"
    if not text.strip():
        problem = "it is empty. Say what went wrong, and what is right."
        raise HarnezError(Instruction(where, argument, problem), exit_code=2)
    if len(text) > MAX_TEXT_CHARS:
        problem = f"it is longer than {MAX_TEXT_CHARS:,} characters. Shorten it."
        raise HarnezError(Instruction(where, argument, problem), exit_code=2)
    plain = text.encode(errors="replace").decode().removeprefix("\ufeff")
    plain = plain.replace("\r\n", "\n").replace("\r", "\n").strip()
    redacted = context.redact(plain, 2 * MAX_TEXT_CHARS)
    for warning in redaction_warnings(where, argument, plain, redacted):
        warn(warning)
    return redacted


def clean_evidence(context: ProjectContext, evidence: Iterable[str]) -> list[str]:
    """Shorten and redact evidence. The patterns may have grown since the store took this text."""
    lines = list(dict.fromkeys(evidence))[:_MAX_EVIDENCE_LINES]
    return [
        printable(" ".join(context.redact(line, _MAX_EVIDENCE_CHARS).split())) for line in lines
    ]


def clean_signatures(signatures: Sequence[str], command: str) -> list[str]:
    for signature in signatures:
        if not SIGNATURE.fullmatch(signature.lower()):
            problem = f"{quoted(signature)} {SIGNATURE_HELP}"
            where = f"harnez lessons {command}"
            raise HarnezError(Instruction(where, "--signature", problem), exit_code=2)
    return list(dict.fromkeys(signature.lower() for signature in signatures))


def key_of(text: str) -> str:
    """Return the id of the proposal for some redacted words, whatever their case and spacing."""
    return short_hash("text", " ".join(text.casefold().split()).rstrip(".!"))


def add_case(corpus: Corpus, text: str, *, evidence: Sequence[str] = (), **fields: object) -> str:
    """Write a case from redacted text, and return its id. `fields` go in its front matter."""
    today = datetime.now(UTC).date()
    month = f"{today:%Y-%m}"
    head = {
        "version": FORMAT,
        "date": today,
        "project": corpus.project.name,
        "proposal": key_of(text),
    }
    head |= {name: value for name, value in fields.items() if value}
    if evidence:
        text += "\n\n## Evidence\n\n" + "\n".join(f"- {line}" for line in evidence)
    slug = slugify(text.partition("\n")[0], "case")
    path = create_document(
        Path(corpus.writable("cases", month)),
        slug if is_page(f"{slug}.md") else f"{slug}-case",
        render_document(head, quote_conflicts(text)),
    )
    corpus.forget_files()
    return f"{month}/{path.stem}"
