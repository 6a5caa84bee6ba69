"""Report, list and triage a project's feedback: what the command line and the MCP server share."""

import os
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from harnez.core.errors import HarnezError, Instruction
from harnez.core.project import Project
from harnez.core.text import quoted
from harnez.core.tickets import resolve_ticket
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
from harnez.feedback.similar import similar_entries
from harnez.hosts.sessions import current_session
from harnez.textfiles.documents import locked
from harnez.textfiles.redaction_warning import redaction_warnings

_NOT_LISTED = ("type", "version", "github_pending", "status_reason")
# Later columns go last, so that a CSV's earlier ones keep their positions.
COLUMNS = (*(n for n in FrontMatter.model_fields if n not in _NOT_LISTED), "path", "status_reason")
DRAFT_FIELDS = ("kind", "severity", "summary", "body", "call", "ticket")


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
        result = ReportResult(entry, similar_entries(entry, self.folder.read().entries))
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
