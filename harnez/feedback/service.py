"""Report, list and triage a project's feedback: what the command line and the MCP server share."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from pydantic import ValidationError

from harnez.core.errors import HarnezError, Instruction
from harnez.core.project import Project
from harnez.core.text import quoted
from harnez.core.tickets import resolve_ticket
from harnez.feedback.constants import MAX_SUMMARY_CHARS, one_line
from harnez.feedback.drafts import delete_draft, read_drafts, save_draft
from harnez.feedback.entry import (
    FeedbackEntry,
    FrontMatter,
    redacted,
    unredacted_entry,
    validation_problems,
)
from harnez.feedback.folder import Folder, StoredEntry
from harnez.feedback.promote import Promotion, to_github, to_ticket
from harnez.feedback.settings import FeedbackSettings
from harnez.hosts.sessions import current_session
from harnez.redact import redact
from harnez.textfiles.documents import locked
from harnez.textfiles.redaction_warning import redaction_warnings

_NOT_LISTED = ("type", "version", "github_pending")
COLUMNS = (*(name for name in FrontMatter.model_fields if name not in _NOT_LISTED), "path")
DRAFT_FIELDS = ("kind", "severity", "summary", "body", "call", "ticket")

_COMMAND = "harnez feedback triage"

MAX_SIMILAR = 3
MIN_SIMILARITY = 0.65

# Chinese and Japanese have no spaces, so each character counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_\u3040-\u30ff\u4e00-\u9fff]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")
_DOUBLED_LETTER = re.compile(r"([a-z])\1$")
_STOP_WORDS = """
    a an and are as at be by do does for from has if in is it its of on or s should that the this
    to was when with
"""


@dataclass
class ReportResult:
    entry: FeedbackEntry
    similar: list[StoredEntry]
    """The open entries that it is like."""
    stored: StoredEntry | None = None
    """None for a draft."""
    draft_id: str | None = None
    """Set if the draft was kept for `approve`."""
    redacted: list[str] = field(default_factory=list)
    """The names of the fields that redaction changed."""
    warnings: list[Instruction] = field(default_factory=list)
    problems: tuple[Instruction, ...] = ()
    """Why a stored entry did not reach GitHub."""


class FeedbackService:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.settings = FeedbackSettings(project)
        self.folder = Folder(self.settings.folder, self.settings.display_path(self.settings.folder))

    def report(self, *, approved: bool = False, **fields: str | None) -> ReportResult:
        """File an entry as the policy says. `fields` are those of a `FeedbackEntry`."""
        self.settings.refuse_broken_privacy()
        fields |= {name: None for name in ("call", "ticket") if not fields.get(name)}
        if ticket := fields.get("ticket"):
            fields["ticket"] = resolve_ticket(ticket, self.project) or ticket
        fields["reported_by"] = fields.get("reported_by") or _reporter()
        try:
            entry = unredacted_entry(**fields)
        except ValidationError as invalid:
            problems = validation_problems(invalid, "harnez feedback report", "--")
            raise HarnezError(*problems, exit_code=2) from None
        result = self._prepare(entry, "report")
        if self.settings.policy == "human-gate" and not approved:
            result.draft_id = entry.id if save_draft(self.project, result.entry) else None
            return result
        return self._finish(result, self.folder.add(result.entry))

    def drafts(self) -> list[FeedbackEntry]:
        # A sandboxed agent can file a draft and be unable to delete it.
        filed = {stored.entry.id for stored in self.folder.read().entries}
        return [draft for draft in read_drafts(self.project) if draft.id not in filed]

    def find_draft(self, draft_id: str) -> FeedbackEntry:
        for draft in self.drafts():
            if draft.id == draft_id.strip().lower():
                return draft
        problem = (
            f"this project has no draft {quoted(draft_id)}; it may have been filed, discarded or "
            "expired. See `harnez feedback drafts` and `harnez feedback list`."
        )
        raise HarnezError(Instruction("harnez feedback", "DRAFT_ID", problem))

    def approve(self, draft_id: str) -> ReportResult:
        """File a draft under its own id."""
        self.settings.refuse_broken_privacy()
        # The lock keeps two approvals from filing it twice. The feedback folder may not exist yet.
        with locked(self.project.root):
            # The patterns in force may have grown since the draft was made.
            result = self._prepare(self.find_draft(draft_id), "approve")
            stored = self.folder.add(result.entry)
        return self._finish(result, stored)

    def discard(self, draft_id: str) -> None:
        delete_draft(self.project, self.find_draft(draft_id))

    def _prepare(self, written: FeedbackEntry, command: str) -> ReportResult:
        """Redact an entry, and collect what its writer should be told."""
        entry = redacted(written, self.settings.patterns)
        result = ReportResult(entry, _similar_entries(entry, self.folder.read().entries))
        for name, before in written:
            if (after := getattr(entry, name)) != before:
                result.redacted.append(name)
                where = f"harnez feedback {command}"
                result.warnings += redaction_warnings(where, name, before, after)
        for other in result.similar:
            problem = (
                f"this report is like {other.entry.id}, {quoted(other.entry.summary, 200)}, which "
                f"is {other.entry.status}. If they are the same, keep only one."
            )
            result.warnings.append(Instruction(self.folder.name(other.path), "summary", problem))
        return result

    def _finish(self, result: ReportResult, stored: StoredEntry) -> ReportResult:
        delete_draft(self.project, stored.entry)
        if self.settings.policy == "direct-to-github":
            try:
                stored = self.promote(stored.entry.id, "github").stored
            except HarnezError as error:
                result.problems = error.instructions
        result.entry, result.stored = stored.entry, stored
        return result

    def rows(self, **wanted: str | None) -> tuple[list[dict[str, Any]], list[Instruction]]:
        """Return the entries whose fields have the `wanted` values, and what could not be read."""
        listing = self.folder.read()
        rows = [self.row(stored) for stored in listing.entries]
        matching = [r for r in rows if all(value in (None, r[k]) for k, value in wanted.items())]
        return matching, listing.problems

    def row(self, stored: StoredEntry) -> dict[str, Any]:
        fields = {**dict(stored.entry), "path": self.folder.name(stored.path)}
        return {name: fields[name] for name in COLUMNS}

    def outcome(self, report: ReportResult) -> dict[str, Any]:
        """Describe a report for a program."""
        if report.stored:
            fields = self.row(report.stored)
        else:
            fields = {**draft_fields(report.entry), "draft_id": report.draft_id}
        return {
            "written": bool(report.stored),
            "policy": self.settings.policy,
            **fields,
            "similar": [stored.entry.id for stored in report.similar],
            "redacted": report.redacted,
        }

    def promote(self, wanted: str, target: str) -> Promotion:
        self.settings.refuse_broken_privacy()
        return (to_github if target == "github" else to_ticket)(self.settings, self.folder, wanted)


def draft_fields(entry: FeedbackEntry) -> dict[str, Any]:
    """Return what the person is asked to approve."""
    return {name: value for name in DRAFT_FIELDS if (value := getattr(entry, name))}


def _reporter() -> str:
    return (
        current_session().agent or os.environ.get("USER") or os.environ.get("LOGNAME") or "unknown"
    )


def clean_reason(settings: FeedbackSettings, reason: str) -> tuple[str, list[Instruction]]:
    """Return the reason, redacted and on one line, and the warnings for its writer."""
    reason = one_line(reason.encode(errors="replace").decode())
    if not reason:
        return "", []
    settings.refuse_broken_privacy()
    if len(reason) > MAX_SUMMARY_CHARS:
        problem = f"it is longer than {MAX_SUMMARY_CHARS} characters. Shorten it."
        raise HarnezError(Instruction(_COMMAND, "--reason", problem), exit_code=2)
    redacted = redact(reason, settings.patterns)
    return redacted, redaction_warnings(_COMMAND, "--reason", reason, redacted)


def set_status(folder: Folder, names: Sequence[str], status: str, reason: str) -> list[StoredEntry]:
    """Change every entry, or none if one cannot change. `reason` is from `clean_reason`."""
    with folder.editing(*names) as entries:
        unexamined = [stored.entry.id for stored in entries if stored.entry.status == "open"]
        if unexamined and status == "wontfix" and not reason:
            problem = (
                f"{', '.join(unexamined)} would go from open to wontfix with no reason. Add "
                '--reason "…", so that the reporter learns why.'
            )
            raise HarnezError(Instruction(_COMMAND, "--reason", problem))
        # An earlier reason explained the earlier status, so it goes when there is no new one.
        return [
            folder.change(stored.path, status=status, status_reason=reason or None)
            if reason or stored.entry.status != status
            else stored
            for stored in entries
        ]


def _similar_entries(entry: FeedbackEntry, entries: Iterable[StoredEntry]) -> list[StoredEntry]:
    """Return the most alike first. Closed entries are left out."""
    scores = [
        (similarity(entry.summary, stored.entry.summary), stored)
        for stored in entries
        if stored.entry.status in ("open", "acknowledged") and stored.entry.id != entry.id
    ]
    scores.sort(key=itemgetter(0), reverse=True)
    return [stored for score, stored in scores[:MAX_SIMILAR] if score >= MIN_SIMILARITY]


def similarity(one: str, other: str) -> float:
    """Return the share of their words that two texts have in common (Dice's coefficient)."""
    first, second = _stems(one), _stems(other)
    return 2 * len(first & second) / (len(first) + len(second)) if first and second else 0


def _stems(text: str) -> set[str]:
    words = set(_WORD.findall(text.casefold())).difference(_STOP_WORDS.split())
    return {_DOUBLED_LETTER.sub(r"\1", _ENDING.sub("", word)) for word in words}


def entry_problems(project: Project) -> list[Instruction]:
    """Return what is wrong in the entry files."""
    try:
        return FeedbackService(project).folder.read().problems
    except HarnezError as error:
        return list(error.instructions)
