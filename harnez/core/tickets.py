"""Name tickets: `<project>/<name>` for those of `issues/` and for numbers, else a tracker's key.

A wrong ticket is worse than none, so a branch's name that could as well hold a version or a date
names nothing. `exec` comes here on every call, so the built-in rule uses no regular expression.
"""

from __future__ import annotations

import os
from itertools import pairwise

from harnez.core.files import is_inside
from harnez.core.project import Project

_ARCHIVES = {"archive", "archived", "closed", "done", "resolved", "open", "backlog"}
_SUFFIXES = (".md", ".markdown", ".txt", ".rst", ".org", ".adoc", ".yaml", ".yml", ".toml", ".json")

PATTERN_TIMEOUT = 0.1
_MAX_CHARS = 255
# fmt: off
_ISSUE_WORDS = {"issue", "issues", "gh", "ticket"}
_KINDS_OF_WORK = {"fix", "bug", "bugfix", "feat", "feature", "task"}
_WITHOUT_TICKETS = {"dependabot", "renovate", "release", "releases", "pr", "pull"}
_NEVER_KEYS = {
    "release", "rel", "rc", "version", "ver", "hotfix", "patch", "revert", "backport", "pr", "pull",
    "phase", "step", "part", "stage", "round", "sprint", "week", "day", "wave", "batch", "attempt",
    "try", "tmp", "temp", "wip", "error", "status", "port", "top", "utf", "sha", "iso", "rfc",
    "cve", "pep", "aes", "http", "tls", "base", "add", "use", "bump", "update", "upgrade", "handle",
}
_WITH_VERSIONS = {
    "node", "npm", "pnpm", "react", "next", "vue", "jest", "vite", "expo", "es", "java", "jdk",
    "net", "php", "py", "go", "rust", "ruby", "pg", "ios", "macos", "xcode", "win", "gcc", "clang",
    "llvm", "cpp", "api", "sdk", "gpt", "test", "tests", "main", "demo",
}
_COUNTED = {"bit", "factor", "day", "days", "hour", "minute", "second", "step", "way", "column"}
_OF_A_STATUS = {"page", "pages", "error", "errors", "handler", "handling", "response", "responses"}
_OF_A_VERSION = {"support", "upgrade", "update", "bump", "migration", "compat", "compatibility"}
# fmt: on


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
    """Put the project's name before a number. A key is the same in all of a team's repositories."""
    return f"{project.name}/{name}" if name.isdigit() else name


def named_in(branch: str) -> str | None:
    """Return the key or the number that a branch is named after, or None."""
    *folders, _ = parts = branch[:_MAX_CHARS].replace("_", "-").replace("#", "").split("/")
    words = [part.split("-") for part in parts]
    # A key in capitals, or the word "issue", leaves no doubt wherever it stands.
    for word, number in pairwise(word for part in words for word in part):
        if word.lower() in _ISSUE_WORDS and _is_number(number):
            return number
    for part in words:
        for at, (word, number) in enumerate(pairwise(part)):
            is_version = (len(number) <= 2 and _is_about_a_version(part[at + 2 :])) or (
                len(number) == 1 and word.lower() in _WITH_VERSIONS
            )
            if word.isupper() and not is_version and (key := _as_key(f"{word}-{number}")):
                return key
    if _WITHOUT_TICKETS.isdisjoint(map(str.lower, folders)):
        return next(filter(None, map(_at_start, reversed(words))), None)
    return None


def typed_key(text: str) -> str | None:
    """Return a key that someone typed, in capitals. A label such as `cart-2` is not one."""
    key = _as_key(text)
    is_plain = key and (text.index("-") <= 3 or text.isupper() or named_in(f"{text}-slug") == key)
    return key if is_plain else None


def _as_key(text: str) -> str | None:
    """Return `text` in capitals if it has the form of a tracker's key."""
    team, _, number = text.partition("-")
    is_team = 2 <= len(team) <= 10 and team.isascii() and team.isalnum() and team[:2].isalpha()
    is_key = is_team and _is_number(number) and team.lower() not in _NEVER_KEYS
    return text.upper() if is_key else None


def matched_by(pattern: str, text: str, *, whole: bool = False) -> str | None:
    """Return what a project's own pattern finds: its first group, else all that it matches."""
    import regex

    search = regex.fullmatch if whole else regex.search
    try:
        found = search(pattern, text[:_MAX_CHARS], regex.IGNORECASE, timeout=PATTERN_TIMEOUT)
    except (TimeoutError, MemoryError, RecursionError, regex.error):
        return None
    name = found and next(filter(None, found.groups()), found[0]).lstrip("#")
    return name.upper() if name and regex.fullmatch(r"\w[\w.-]*", name) else None


def _at_start(words: list[str]) -> str | None:
    """Return the ticket with which one part of a branch's name begins."""
    if words[0].lower() in _KINDS_OF_WORK:
        words = words[1:]
    first, second, third, *_ = (*(word.lower() for word in words), "", "", "")
    if _is_number(first):
        is_date = _is_year(first) or (len(first) == 6 and first[0] == "2" and first[2:4] <= "12")
        is_status = len(first) == 3 and first[0] in "345" and _is_status(first, second, third)
        goes_on = second.replace(".", "").isdigit() or second in _COUNTED
        is_bare_digit = len(first) == 1 and not second
        return None if is_date or is_status or goes_on or is_bare_digit else first
    if not (key := _as_key(f"{first}-{second}")) or not first.isalpha():
        return None
    # A tracker puts the title after a key. Without one, a whole word is more likely a product.
    if _is_about_a_version(words[2:]) or (len(first) > 4 and not third):
        return None
    if len(second) > 2 and not _is_year(second):
        return key
    # `eng-48` looks like `node-20`, and `eng-4` like too many other things.
    is_version = len(second) == 1 or third.isdigit() or first in _WITH_VERSIONS
    return None if is_version or len(first) > 5 else key


def _is_about_a_version(rest: list[str]) -> bool:
    """Tell whether all that follows a name and a number is a word such as `support`."""
    return "-".join(rest).lower() in _OF_A_VERSION


def _is_status(number: str, second: str, third: str) -> bool:
    """Tell whether the words after a number are those of the HTTP status with that number."""
    if not second:
        return False
    from http import HTTPStatus

    phrase = next((status.phrase.lower() for status in HTTPStatus if status == int(number)), "")
    return second in _OF_A_STATUS or second == phrase or f" {second} {third} " in f" {phrase} "


def _is_number(word: str) -> bool:
    return word.isascii() and word.isdigit() and len(word) <= 6 and word[0] != "0"


def _is_year(number: str) -> bool:
    return len(number) == 4 and "2020" <= number < "2035"
