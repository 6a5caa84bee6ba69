"""Name tickets: `<project>/<name>` for those of `issues/` and for numbers, else a tracker's key."""

from __future__ import annotations

import os

from harnez.core.branch_names import matched_by, named_in, typed_key
from harnez.core.files import is_inside
from harnez.core.project import Project

_ARCHIVES = {"archive", "archived", "closed", "done", "resolved", "open", "backlog"}
_SUFFIXES = (".md", ".markdown", ".txt", ".rst", ".org", ".adoc", ".yaml", ".yml", ".toml", ".json")


def ticket_names(project: Project) -> list[str]:
    """List the files and folders in `issues/`, archived ones too, without their suffixes."""
    folder = project.issues_dir
    return sorted(set(_names_in(folder, archived=False))) if folder else []


def _names_in(folder: str, archived: bool) -> list[str]:
    try:
        with os.scandir(folder) as listing:
            entries = [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing]
    except OSError:
        return []
    names = []
    for name, is_folder in entries:
        by_date = archived and len(name) in (4, 7) and name.startswith("20") and name[-2:].isdigit()
        if is_folder and (name.lower().strip("._") in _ARCHIVES or by_date):
            names += _names_in(os.path.join(folder, name), archived=True)
        elif not name.startswith(".") and _stem(name).lower() != "readme":
            names.append(_stem(name))
    return names


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if name.lower().endswith(_SUFFIXES) else name


def ticket_number(name: str) -> int | None:
    digits = name[: len(name) - len(name.lstrip("0123456789"))]
    return int(digits) if 0 < len(digits) < 19 else None


def resolve_ticket(text: str, project: Project) -> str | None:
    """Resolve a full name, a bare name, a unique number or a path; None when it is unknown."""
    parts = [part for part in text.strip().split("/") if part not in ("", ".")]
    if "issues" in parts[:-1]:
        leads_away = text.startswith(("/", "../"))
        if leads_away and not any(is_inside(text, top) for top in (project.root, project.home)):
            return None
        candidates = parts[len(parts) - parts[::-1].index("issues") :]
    elif len(parts) == 2 and parts[0].lower() in (project.name.lower(), *_ARCHIVES):
        candidates = parts[1:]
    else:
        candidates = parts if len(parts) == 1 else []
    names = ticket_names(project)
    for candidate in candidates:
        wanted = _stem(candidate).lstrip("#").lower()
        found = [name for name in names if name.lower() == wanted]
        if not found and wanted.isdigit() and (number := ticket_number(wanted)) is not None:
            found = [name for name in names if ticket_number(name) == number]
        if len(found) == 1:
            return f"{project.name}/{found[0]}"
    return None


def branch_ticket(branch: str, project: Project, pattern: str | None = None) -> str | None:
    """Return the ticket that a branch is named after. `pattern` replaces the built-in rule."""
    name = branch.rpartition("/")[2]
    if name in ("main", "master"):
        return None
    number = name.removeprefix("issue-").replace("_", "-").partition("-")[0]
    if in_issues := resolve_ticket(name, project) or (
        resolve_ticket(number, project) if number.isdigit() else None
    ):
        return in_issues
    found = matched_by(pattern, branch) if pattern else named_in(branch)
    return found and (resolve_ticket(found, project) or _full_name(found, project))


def typed_ticket(text: str, project: Project, pattern: str | None = None) -> str | None:
    """Return the full name of a ticket that someone gave, or None if it is not known to be one."""
    if in_issues := resolve_ticket(text, project):
        return in_issues
    owner, _, name = text.strip().rpartition("/")
    if owner.lower() not in ("", project.name.lower()):
        return None
    name = name.removeprefix("#")
    of_branch = branch_ticket(project.branch or "main", project, pattern)
    if of_branch and of_branch.rpartition("/")[2].lower() == name.lower():
        return of_branch
    found = (pattern and matched_by(pattern, name, whole=True)) or typed_key(name)
    # Where `issues/` has the tickets, a number that it lacks is a slip.
    if not found and name.isdigit() and ticket_number(name) and not ticket_names(project):
        found = str(ticket_number(name))
    return found and _full_name(found, project)


def _full_name(name: str, project: Project) -> str:
    """A key is the same in all of a team's repositories; a number is one repository's."""
    return f"{project.name}/{name}" if name.isdigit() else name
