"""Look up the id under which the store keeps a project, without opening the database.

Ingestion writes the file. Each line is a key and a project's id. A key is a checkout's mark, an id
that the project had before, or `TAKEN` and the id of a path that a repository has had.
"""

import os
from collections.abc import Collection
from fnmatch import fnmatchcase

from harnez.core import paths, store_files
from harnez.core.errors import HarnezError
from harnez.core.files import read_bytes, read_text
from harnez.core.hashing import short_hash
from harnez.core.project import Project, folder_mark, made_at, may_be_a_project, remote_id

TAKEN = "taken:"

_COMMON_HOSTS = ("github.com", "gitlab.com", "bitbucket.org")


def stored_id(project: Project, *, look_above: bool = True) -> str:
    """Return the id that a project's calls have in the store, or that its first call will get.

    With `look_above`, a new folder outside git counts as a part of a known one above it.
    """
    known = _read()
    if found := known.get(project.checkout or ""):
        return found
    if not project.git_dir:
        folder = project.root
        is_loose = look_above and known and not project.is_marked
        while (
            is_loose
            and project.id not in known
            and may_be_a_project(folder := os.path.dirname(folder))
        ):
            if found := known.get(folder_mark(folder) or "") or known.get(short_hash(folder)):
                return found
        return project.id if project.checkout else known.get(project.id, project.id)
    if found := known.get(folder_mark(project.root) or ""):  # From before its `git init`.
        return found
    if project.remote:
        return real_id(project.remote, set(known.values()))
    if project.checkout and TAKEN + project.id in known:
        return id_in_taken_path(project.id, project.checkout)
    return project.id


def former_ids(project_id: str) -> list[str]:
    """Return the other ids that a project, and no other project, has had."""
    own = (key for key, found in _read().items() if found == project_id)
    return [key for key in own if key.isalnum() and key != project_id]


def id_in_taken_path(path_id: str, checkout: str) -> str:
    """Return the id of a repository without a remote that lies where another one was."""
    return short_hash(path_id, str(made_at(checkout)))


def _read() -> dict[str, str]:
    try:
        words = read_bytes(paths.in_store(store_files.PROJECTS)).decode().split()
    except (OSError, HarnezError, ValueError):
        return {}
    return dict(zip(words[::2], words[1::2], strict=False))


def real_id(remote: str, known_ids: Collection[str], known_hosts: Collection[str] = ()) -> str:
    """Return the project id of `remote`, with the host's real name in place of an alias.

    ~/.ssh/config gives that name. An alias that it lacks stands for the host of the one known
    project that has the same path.
    """
    host, _, path = remote.lower().partition("/")
    is_alias = "." not in host or not host.rpartition(".")[2].isalnum()  # work, github.com-work
    if real_host := _host_name(host):
        # A real name may be given an address there, by which nobody else knows the project.
        found = remote_id(f"{real_host.removeprefix('ssh.')}/{path}")
        return found if is_alias or found in known_ids else remote_id(remote)
    hosts = {each for each in (*_COMMON_HOSTS, *known_hosts) if "." in each} - {host}
    others = [id_ for each in hosts if (id_ := remote_id(f"{each}/{path}")) in known_ids]
    return others[0] if is_alias and len(others) == 1 else remote_id(remote)


def _host_name(alias: str) -> str | None:
    try:
        config = read_text(os.path.expanduser("~/.ssh/config"))
    except (OSError, HarnezError):
        return None
    applies = False
    for line in config.lower().replace("=", " ").replace('"', "").splitlines():
        match line.split():
            case ["host", *patterns]:
                fitting = [each for each in patterns if fnmatchcase(alias, each.lstrip("!"))]
                applies = bool(fitting) and not any(each.startswith("!") for each in fitting)
            case ["match", *_]:
                applies = False
            case ["hostname", name, *_] if applies:
                return name.replace("%h", alias)
    return None
