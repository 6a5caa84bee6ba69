"""Report, list and triage a project's feedback: what the command line and the MCP server share."""

import os
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from harnez.core.errors import HarnezError, Instruction
from harnez.core.project import Project
from harnez.core.tickets import resolve_ticket
from harnez.feedback.entry import FeedbackEntry, FrontMatter, new_entry, validation_problems
from harnez.feedback.folder import Folder, StoredEntry
from harnez.feedback.promote import Promotion, to_github, to_ticket
from harnez.feedback.settings import FeedbackSettings
from harnez.hosts.sessions import current_session

COLUMNS = (
    *(n for n in FrontMatter.model_fields if n not in ("type", "version", "github_pending")),
    "path",
)
_NEXT = {"open": ("acknowledged",), "acknowledged": ("resolved", "wontfix")}


@dataclass(frozen=True)
class ReportResult:
    entry: FeedbackEntry
    stored: StoredEntry | None = None
    """None for a draft."""
    problems: tuple[Instruction, ...] = ()
    """Why a stored entry did not reach GitHub."""


class FeedbackService:
    def __init__(self, project: Project) -> None:
        self.settings = FeedbackSettings(project)
        self.folder = Folder(self.settings.folder, self.settings.display_path(self.settings.folder))

    def report(self, *, approved: bool = False, **fields: str | None) -> ReportResult:
        """File an entry as the policy says. `fields` are those of a `FeedbackEntry`."""
        self.settings.refuse_broken_privacy()
        fields |= {name: None for name in ("call", "ticket") if not fields.get(name)}
        if ticket := fields.get("ticket"):
            fields["ticket"] = resolve_ticket(ticket, self.settings.project) or ticket
        fields["reported_by"] = fields.get("reported_by") or _reporter()
        try:
            entry = new_entry(self.settings.patterns, **fields)
        except ValidationError as invalid:
            problems = validation_problems(invalid, "harnez feedback report", "--")
            raise HarnezError(*problems, exit_code=2) from None
        if self.settings.policy == "human-gate" and not approved:
            return ReportResult(entry)
        stored = self.folder.add(entry)
        if self.settings.policy == "direct-to-github":
            try:
                stored = self.promote(entry.id, "github").stored
            except HarnezError as error:
                return ReportResult(entry, stored, error.instructions)
        return ReportResult(stored.entry, stored)

    def rows(self, **wanted: str | None) -> tuple[list[dict[str, Any]], list[Instruction]]:
        """Return the entries whose fields have the `wanted` values, and what could not be read."""
        listing = self.folder.read()
        rows = [self.row(stored) for stored in listing.entries]
        matching = [r for r in rows if all(value in (None, r[k]) for k, value in wanted.items())]
        return matching, listing.problems

    def row(self, stored: StoredEntry) -> dict[str, Any]:
        fields = {**dict(stored.entry), "path": self.folder.name(stored.path)}
        return {name: fields[name] for name in COLUMNS}

    def draft(self, entry: FeedbackEntry) -> dict[str, Any]:
        """Return what the person is asked to approve."""
        names = ("kind", "severity", "summary", "body", "call", "ticket")
        return {name: value for name in names if (value := getattr(entry, name))}

    def outcome(self, report: ReportResult) -> dict[str, Any]:
        """Describe a report for a program."""
        head = {"written": bool(report.stored), "policy": self.settings.policy}
        return head | (self.row(report.stored) if report.stored else self.draft(report.entry))

    def triage(self, wanted: str, status: str) -> StoredEntry:
        with self.folder.editing(wanted) as stored:
            entry = stored.entry
            if status == entry.status:
                return stored
            allowed = _NEXT.get(entry.status, ())
            if status in allowed:
                return self.folder.change(stored.path, status=status)
        fix = (
            f"Run `harnez feedback triage {entry.id} {'|'.join(allowed)}`"
            if allowed
            else "Report it anew if it is back"
        )
        problem = (
            f"it is {entry.status}, so it cannot become {status}. {fix}; the order is open, "
            "acknowledged, then resolved or wontfix."
        )
        raise HarnezError(Instruction(self.folder.name(stored.path), "status", problem))

    def promote(self, wanted: str, target: str) -> Promotion:
        self.settings.refuse_broken_privacy()
        return (to_github if target == "github" else to_ticket)(self.settings, self.folder, wanted)


def _reporter() -> str:
    return (
        current_session().agent or os.environ.get("USER") or os.environ.get("LOGNAME") or "unknown"
    )
