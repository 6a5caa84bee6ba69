"""Turn an entry into a ticket or a GitHub issue. Doing it again makes no second one."""

import re
from dataclasses import dataclass
from pathlib import Path

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text
from harnez.core.tickets import ticket_names, ticket_number
from harnez.feedback.entry import FeedbackEntry
from harnez.feedback.folder import Folder, StoredEntry
from harnez.feedback.github import GhFailed, Tracker
from harnez.feedback.settings import FeedbackSettings, require_inside
from harnez.redact import redact
from harnez.textfiles.documents import create_document, slugify


@dataclass(frozen=True)
class Promotion:
    stored: StoredEntry
    link: str
    is_new: bool


def to_ticket(settings: FeedbackSettings, folder: Folder, wanted: str) -> Promotion:
    project = settings.project
    issues = Path(project.issues_dir or Path(project.root, "issues"))
    require_inside(issues, project)
    with folder.editing(wanted) as (stored,):
        entry = stored.entry
        if entry.promoted_ticket:
            return Promotion(stored, entry.promoted_ticket, is_new=False)
        # A run that was killed may have written the ticket and not yet the link to it.
        earlier = next((path for path in issues.rglob("*.md") if _comes_from(path, entry)), None)
        path = earlier or create_document(
            issues,
            f"{_next_number(ticket_names(project))}-{slugify(entry.summary, entry.id)}",
            f"# {entry.summary}\n\n{_description(entry, folder.name(stored.path))}",
        )
        link = f"{project.name}/{path.stem}"
        return Promotion(folder.change(stored.path, promoted_ticket=link), link, not earlier)


def to_github(settings: FeedbackSettings, folder: Folder, wanted: str) -> Promotion:
    with folder.editing(wanted) as (stored,):
        entry, where = stored.entry, folder.name(stored.path)
        if entry.promoted_github:
            return Promotion(stored, entry.promoted_github, is_new=False)
        try:
            tracker = Tracker(settings)
            # GitHub may have made the issue on an earlier try whose answer never came.
            earlier = tracker.find(_origin(entry)) if entry.github_pending else None
            folder.change(stored.path, github_pending=True)
            # People edit entries, so what leaves the machine is redacted once more.
            link = earlier or tracker.create(
                redact(entry.summary, settings.patterns),
                redact(_description(entry, stored.path.name), settings.patterns),
            )
        except GhFailed as failure:
            problem = (
                f"the entry is kept, but has no issue yet ({redact(str(failure))}). Fix that, "
                f"then run `harnez feedback promote {entry.id} --to github`."
            )
            raise HarnezError(Instruction(where, "github", problem)) from None
        stored = folder.change(stored.path, promoted_github=link, github_pending=False)
        return Promotion(stored, link, not earlier)


def _origin(entry: FeedbackEntry) -> str:
    return f"Promoted from feedback {entry.id}"


def _description(entry: FeedbackEntry, file: str) -> str:
    # Not `reported_by`: it can be an operator's email address, and a tracker can be public.
    names = {"kind", "severity", "ticket", "call", "product", "tool_name", "error_code"}
    facts = entry.model_dump(include=names, exclude_none=True)
    listed = "\n".join(f"- {name}: {value}" for name, value in facts.items())
    return "\n\n".join(filter(None, [entry.body, listed, f"{_origin(entry)} (`{file}`).\n"]))


def _comes_from(path: Path, entry: FeedbackEntry) -> bool:
    try:
        return _origin(entry) in read_text(path, errors="replace")
    except (OSError, HarnezError):
        return False


def _next_number(names: list[str]) -> str:
    """Count on from the highest ticket, with as many digits as it has."""
    undated = (name for name in names if not re.match(r"\d{4}-\d\d-\d\d", name))
    numbered = [(n, name) for name in undated if (n := ticket_number(name)) is not None]
    highest, name = max(numbered, default=(0, "000"))
    return str(highest + 1).zfill(len(name) - len(name.lstrip("0123456789")))
