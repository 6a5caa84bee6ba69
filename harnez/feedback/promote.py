"""Turn an entry into a ticket or a GitHub issue. Doing it again makes no second one."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from harnez.core import paths
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text
from harnez.core.tickets import ticket_names, ticket_number
from harnez.feedback.entry import FeedbackEntry
from harnez.feedback.folder import Folder, StoredEntry
from harnez.feedback.settings import FeedbackSettings, github_repository, require_inside
from harnez.redact import redact
from harnez.textfiles.documents import create_document, slugify

_MAX_TITLE_CHARS = 256
_GH_TIMEOUT = 60


class Promotion(NamedTuple):
    stored: StoredEntry
    link: str
    is_new: bool


class _GhFailed(Exception):
    """`gh` is missing, hung or failed; the text is the reason."""


def to_ticket(settings: FeedbackSettings, folder: Folder, stored: StoredEntry) -> Promotion:
    project, entry = settings.project, stored.entry
    issues = Path(project.issues_dir or Path(project.root, "issues"))
    require_inside(issues, project)
    # A run that was killed may have written the ticket and not yet the link to it.
    earlier = next((path for path in issues.rglob("*.md") if _comes_from(path, entry)), None)
    path = earlier or create_document(
        issues,
        f"{_next_number(ticket_names(project))}-{slugify(entry.summary, entry.id)}",
        f"# {entry.summary}\n\n{_description(entry, folder.name(stored.path))}",
    )
    link = f"{project.name}/{path.stem}"
    return Promotion(folder.change(stored.path, promoted_ticket=link), link, not earlier)


def to_github(settings: FeedbackSettings, folder: Folder, stored: StoredEntry) -> Promotion:
    path, entry = stored
    try:
        if settings.tracker and not github_repository(settings.tracker):
            raise _GhFailed(f"the tracker {settings.tracker} is not a GitHub repository")
        if not shutil.which("gh"):
            raise _GhFailed("gh is not installed")
        # GitHub may have made the issue on an earlier try whose answer never came.
        earlier = _find_issue(settings, _origin(entry)) if entry.github_pending else None
        folder.change(path, github_pending=True)
        link = earlier or _open_issue(settings, entry.summary, _description(entry, path.name))
    except _GhFailed as failure:
        problem = (
            f"the entry is kept, but has no issue yet ({redact(str(failure))}). Fix that, "
            f"then run `harnez feedback promote {entry.id} --to github`."
        )
        raise HarnezError(Instruction(folder.name(path), "github", problem)) from None
    stored = folder.change(path, promoted_github=link, github_pending=False)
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


def _open_issue(settings: FeedbackSettings, title: str, body: str) -> str:
    """Open an issue and return its address."""
    # People edit entries, so what leaves the machine is redacted once more.
    title, body = redact(title, settings.patterns), redact(body, settings.patterns)
    output = _gh(settings, ["create", f"--title={title[:_MAX_TITLE_CHARS]}", "--body-file=-"], body)
    addresses = [word for word in output.split() if word.startswith(("https://", "http://"))]
    if not addresses:
        raise _GhFailed("gh printed no address")
    return addresses[-1]


def _find_issue(settings: FeedbackSettings, text: str) -> str | None:
    """Return the address of a recent issue whose body holds `text`."""
    # A listing, since GitHub's search learns of a new issue only after a while.
    output = _gh(settings, ["list", "--state=all", "--limit=1000", "--json=url,body"])
    try:
        return next((issue["url"] for issue in json.loads(output) if text in issue["body"]), None)
    except (ValueError, LookupError, TypeError):
        raise _GhFailed("gh printed no list of issues") from None


def _gh(settings: FeedbackSettings, arguments: list[str], stdin: str = "") -> str:
    """Run `gh issue` on the project's tracker, and return its output."""
    repository = github_repository(settings.tracker) or ""
    try:
        done = subprocess.run(
            ["gh", "issue", *arguments, *([f"--repo={repository}"] if repository else [])],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            cwd=settings.project.root,
            env=_environment(settings, repository.partition("/")[0]),
            timeout=_GH_TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        raise _GhFailed(f"gh did not answer in {_GH_TIMEOUT}s") from None
    if done.returncode:
        stderr = " ".join(done.stderr.split())[:300]
        raise _GhFailed(f"gh said: {stderr}" if stderr else f"gh exited with {done.returncode}")
    return done.stdout


def _environment(settings: FeedbackSettings, host: str) -> dict[str, str]:
    environment = {**os.environ, "GH_NO_UPDATE_NOTIFIER": "1", "CLICOLOR_FORCE": "0"}
    known = ((settings.project.remote or "").partition("/")[0], os.environ.get("GH_HOST", ""))
    set_by_repository = settings.sources.get("feedback.tracker") not in (None, paths.user_config())
    # gh sends these to any host but github.com, and a cloned repository can name any.
    if set_by_repository and host.lower() not in map(str.lower, known):
        for name in ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"):
            environment.pop(name, None)
    return environment
