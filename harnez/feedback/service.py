"""Report, list and triage a project's feedback: what the command line and the MCP server share."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from pydantic import ValidationError

from harnez.calls.context import ProjectContext
from harnez.core import paths, store_files
from harnez.core.environment import is_disabled
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text, remove, write_atomically
from harnez.core.project import Project
from harnez.core.text import quoted
from harnez.core.tickets import resolve_ticket
from harnez.feedback.entry import (
    MAX_SUMMARY_CHARS,
    FeedbackEntry,
    FrontMatter,
    new_entry,
    one_line,
    redacted,
    validation_problems,
)
from harnez.feedback.folder import Folder, StoredEntry
from harnez.feedback.promote import Promotion, to_github, to_ticket
from harnez.feedback.settings import FeedbackSettings
from harnez.hosts.base import current_session
from harnez.redact import redact, redaction_warnings
from harnez.textfiles.documents import locked

_NOT_LISTED = ("type", "version", "github_pending")
COLUMNS = (*(name for name in FrontMatter.model_fields if name not in _NOT_LISTED), "path")
DRAFT_FIELDS = ("kind", "severity", "summary", "body", "call", "ticket")

# The store deletes these files after 30 days, and at any `forget` or `prune`.
_DRAFTS = store_files.CACHE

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

    @property
    def draft_fields(self) -> dict[str, Any]:
        """Return what the person is asked to approve."""
        return {name: value for name in DRAFT_FIELDS if (value := getattr(self.entry, name))}


class FeedbackService:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.settings = FeedbackSettings(project)
        self.folder = Folder(self.settings.folder, self.settings.display_path(self.settings.folder))
        self._draft_prefix = f"{store_files.FEEDBACK_DRAFT_PREFIX}{project.id}-"

    def report(self, *, approved: bool = False, **fields: str | None) -> ReportResult:
        """File an entry as the policy says. `fields` are those of a `FeedbackEntry`."""
        self.settings.refuse_broken_privacy()
        fields |= {name: None for name in ("call", "ticket") if not fields.get(name)}
        if ticket := fields.get("ticket"):
            fields["ticket"] = resolve_ticket(ticket, self.project) or ticket
        login = os.environ.get("USER") or os.environ.get("LOGNAME") or "unknown"
        fields["reported_by"] = fields.get("reported_by") or current_session().agent or login
        try:
            entry = new_entry(**fields)
        except ValidationError as invalid:
            problems = validation_problems(invalid, "harnez feedback report", "--")
            raise HarnezError(*problems, exit_code=2) from None
        result = self._prepare(entry, "report")
        if self.settings.policy == "human-gate" and not approved:
            result.draft_id = entry.id if self._save_draft(result.entry) else None
            return result
        return self._finish(result, self.folder.add(result.entry))

    def _save_draft(self, entry: FeedbackEntry) -> bool:
        """Keep a report outside the project until a person approves it.

        Return False if that fails, or if the store must hold nothing of the project.
        """
        if is_disabled() or not ProjectContext().is_recorded:
            return False
        for top in paths.store_then_spools():
            with suppress(OSError):
                folder = paths.make_private_dir(os.path.join(top, _DRAFTS.name))
                path = os.path.join(folder, f"{self._draft_prefix}{entry.id}.json")
                write_atomically(path, entry.model_dump_json(), mode=0o600)
                return True
        return False

    def _draft_files(self) -> dict[str, FeedbackEntry]:
        drafts = {}
        for top, name in paths.existing(_DRAFTS):
            if os.path.basename(name).startswith(self._draft_prefix):
                path = os.path.join(top, name)
                # Another process may have just deleted it, or it may be of a later format.
                with suppress(OSError, ValueError, HarnezError):
                    drafts[path] = FeedbackEntry.model_validate_json(read_text(path))
        return drafts

    def delete_draft(self, entry: FeedbackEntry) -> None:
        """Delete the entry's draft, and any other with the same text."""
        for path, draft in self._draft_files().items():
            if draft.id == entry.id or (draft.summary, draft.body) == (entry.summary, entry.body):
                remove(path)

    def drafts(self) -> list[FeedbackEntry]:
        """Return the drafts that wait for approval, the oldest first."""
        # A sandboxed agent can file a draft and be unable to delete it.
        filed = {stored.entry.id for stored in self.folder.read().entries}
        waiting = (draft for draft in self._draft_files().values() if draft.id not in filed)
        return sorted(waiting, key=lambda draft: str(draft.created_at))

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
        """Delete a stored entry's draft, and open its issue if the policy asks for one."""
        self.delete_draft(stored.entry)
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
            fields = {**report.draft_fields, "draft_id": report.draft_id}
        return {
            "written": bool(report.stored),
            "policy": self.settings.policy,
            **fields,
            "similar": [stored.entry.id for stored in report.similar],
            "redacted": report.redacted,
        }

    def promote(self, wanted: str, target: str) -> Promotion:
        """Make a "ticket" or a "github" issue of an entry, unless it has one."""
        self.settings.refuse_broken_privacy()
        with self.folder.editing(wanted) as (stored,):
            if link := getattr(stored.entry, f"promoted_{target}"):
                return Promotion(stored, link, is_new=False)
            make = to_github if target == "github" else to_ticket
            return make(self.settings, self.folder, stored)

    def triage(
        self, names: Sequence[str], status: str, reason: str
    ) -> tuple[list[str], list[Instruction]]:
        """Set the status of all the entries or of none. Return their ids, and any warnings."""
        where = "harnez feedback triage"
        if written := one_line(reason.encode(errors="replace").decode()):
            self.settings.refuse_broken_privacy()
        if len(written) > MAX_SUMMARY_CHARS:
            problem = f"it is longer than {MAX_SUMMARY_CHARS} characters. Shorten it."
            raise HarnezError(Instruction(where, "--reason", problem), exit_code=2)
        reason = written and redact(written, self.settings.patterns)
        with self.folder.editing(*names) as found:
            unexamined = [entry.id for _, entry in found if entry.status == "open"]
            if unexamined and status == "wontfix" and not reason:
                problem = (
                    f"{', '.join(unexamined)} would go from open to wontfix with no reason. Add "
                    '--reason "…", so that the reporter learns why.'
                )
                raise HarnezError(Instruction(where, "--reason", problem))
            for path, entry in found:
                # An earlier reason explained the earlier status, so it goes with that.
                if reason or entry.status != status:
                    self.folder.change(path, status=status, status_reason=reason or None)
        warnings = redaction_warnings(where, "--reason", written, reason)
        return [entry.id for _, entry in found], warnings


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
