"""Find the project that a folder belongs to, without starting git.

A *checkout* is one clone with its worktrees, or one folder outside git. Its *mark* is
`<kind>:<time of making>:<inode>`. Renaming keeps both numbers. A copy has another inode, and a new
folder that is given a deleted one's inode has another time.
"""

from __future__ import annotations

import os

from harnez.core.errors import HarnezError
from harnez.core.files import read_bytes
from harnez.core.hashing import short_hash
from harnez.core.platform import birth_time

CONFIG_FILE = ".harnez/config.toml"
_OPEN_TO_ALL = 0o002
_SHARED = 0o1002
"""Open to all and sticky, like /tmp. A Windows drive under WSL is open to all, but not sticky."""

_WORKTREE_SUFFIXES = (".worktrees", "__worktrees", "-worktrees", "_worktrees")
_WORKTREE_FOLDERS = (".worktrees", "worktrees", ".trees", ".conductor")
# fmt: off
_COMMON_PARENTS = {
    "tmp", "temp", "t", "code", "src", "dev", "development", "developer", "work", "workspace",
    "workspaces", "projects", "repos", "repositories", "git", "github", "sites", "documents",
    "desktop", "downloads", "dropbox",
}
# fmt: on


class Project:
    """A folder's project. `root` is the top of its work tree, and `home` that of the main one."""

    def __init__(self, root: str, config_paths: list[str], git_dir: str | None) -> None:
        self.root = self.home = root
        self.config_paths = config_paths
        """From the project's root down to the working folder; the last one counts most."""
        self.git_dir = git_dir
        self.remote: str | None = None
        """`host/owner/name`, without scheme, credentials or port."""
        self._common_dir: str | None = None
        if git_dir:
            shared = _peek(f"{git_dir}/commondir").strip()
            common = self._common_dir = os.path.normpath(os.path.join(git_dir, shared))
            if shared:
                self.home = common.removesuffix("/.git").removesuffix("/.bare")
            self.remote = _remote(_peek(f"{common}/config"))
        self.name = os.path.basename(self.home) or self.home
        self.id = remote_id(self.remote) if self.remote else short_hash(self.home)

    @property
    def checkout(self) -> str | None:
        """Return the mark that stays when the folder is renamed or its remote changes."""
        return _git_mark(self._common_dir) if self._common_dir else folder_mark(self.root)

    @property
    def is_marked(self) -> bool:
        """Tell whether git, a config or `issues/` says that this is a project."""
        return bool(self.git_dir or self.config_paths or self.issues_dir)

    @property
    def issues_dir(self) -> str | None:
        folders = (os.path.join(top, "issues") for top in (self.root, self.home))
        return next((folder for folder in folders if os.path.isdir(folder)), None)

    @property
    def branch(self) -> str | None:
        head = _peek(f"{self.git_dir}/HEAD").strip() if self.git_dir else ""
        return head.partition("ref: refs/heads/")[2] or None


def working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # The folder was deleted under us.
        return os.environ.get("PWD") or "/"


def is_known_folder(folder: str) -> bool:
    """Tell whether a path says where a call ran. The root stands in for an unknown folder."""
    return os.path.isabs(folder) and folder != os.sep


def windows_path(path: str) -> str | None:
    """Return a Windows path as an absolute one with slashes, `/D:/shop`; None for any other."""
    local = path.removeprefix("\\\\?\\")
    if local[1:3] in (":\\", ":/") and local[0].isalpha():
        path = f"/{local[0].upper()}{local[1:]}"
    elif not path.startswith("\\\\"):
        return None
    return path.replace("\\", "/").rstrip("/")


def find_project(folder: str | None = None) -> Project:
    """Take the git root, else the nearest folder with a config or `issues/`, else `folder`."""
    if folder and (foreign := windows_path(folder)):  # Here it would be a relative path.
        return Project(foreign, [], None)
    start = here = os.path.realpath(folder) if folder else working_folder()
    configs: list[tuple[str, str]] = []
    visited = []
    while True:
        configs[:0] = [(here, path) for path in _configs_in(here)]
        if git_dir := _git_dir(here):
            return Project(here, [path for _, path in configs], git_dir)
        visited.append(here)
        parent = os.path.dirname(here)
        # Anyone could have put a .git in a folder such as /tmp.
        if parent == here or _mode(parent) & _SHARED == _SHARED:
            return _of_removed_worktree(start) or _outside_git(visited, configs)
        here = parent


def _mode(folder: str) -> int:
    try:
        return os.stat(folder).st_mode
    except (OSError, ValueError):
        return 0


def _of_removed_worktree(folder: str) -> Project | None:
    """Return the project of a deleted worktree, if its path says where the main checkout is."""
    if "tree" not in folder or os.path.isdir(folder):
        return None
    worktree = worktree_of(folder)
    home = worktree.home if worktree else None
    return find_project(home) if home and _git_dir(home) else None


def _outside_git(folders: list[str], configs: list[tuple[str, str]]) -> Project:
    """Choose a project's root among `folders`, which lead up from the working folder.

    The search stops at a folder that anyone can write.
    """
    own = folders[:1]
    for folder in folders[1:]:
        if _mode(folder) & _OPEN_TO_ALL:
            break
        own.append(folder)
    with_config = {folder for folder, _ in configs}
    # ~/issues must not make one project of everything under the home folder.
    user_home = os.path.expanduser("~")
    marked = (
        f for f in own if f in with_config or (f != user_home and os.path.isdir(f"{f}/issues"))
    )
    return Project(next(marked, own[0]), [path for top, path in configs if top in own], None)


def config_candidates(project: Project, folder: str) -> list[str]:
    """Return the files whose change, coming or going would change the settings in `folder`."""
    here, found = os.path.realpath(folder), [*project.config_paths]
    while here.startswith(project.root):
        found += [os.path.join(here, CONFIG_FILE), os.path.join(here, "pyproject.toml")]
        if here == project.root:
            break
        here = os.path.dirname(here)
    return list(dict.fromkeys(found))


def _peek(path: str) -> str:
    """Return a file's text, or "" if it cannot be read."""
    try:
        data = read_bytes(path)
    except (OSError, HarnezError):
        return ""
    return data.decode(errors="replace")


def _configs_in(folder: str) -> list[str]:
    own, shared = os.path.join(folder, CONFIG_FILE), os.path.join(folder, "pyproject.toml")
    # Whether it has `[tool.harnez]` is left to the config's loader, whose answer is cached.
    found = [shared] if "harnez" in _peek(shared).lower() else []
    return [*found, own] if os.path.exists(own) else found


def _git_dir(folder: str) -> str | None:
    path = os.path.join(folder, ".git")
    if os.path.exists(f"{path}/HEAD"):
        return path
    target = _peek(path).partition("gitdir:")[2].strip()
    return os.path.normpath(os.path.join(folder, target)) if target else None


def _remote(git_config: str) -> str | None:
    urls: dict[str, str] = {}
    section = ""
    for line in map(str.strip, git_config.splitlines()):
        key, _, value = line.partition("=")
        if line.startswith("["):
            section = line
        elif section.startswith("[remote ") and key.strip().lower() == "url":
            urls.setdefault(section, value.strip().strip('"'))
    return remote_of(urls.get('[remote "origin"]') or next(iter(urls.values()), ""))


def remote_id(remote: str) -> str:
    """Return the id of the project that has this `Project.remote`."""
    return short_hash(remote.lower())


def remote_of(url: str) -> str | None:
    """Return a repository's URL as `Project.remote` has it."""
    scheme, has_scheme, rest = url.partition("://")
    if has_scheme:
        authority, _, path = rest.partition("/")
    else:
        authority, _, path = url.partition(":")
    host = authority.rpartition("@")[2].partition(":")[0]
    if scheme == "file" or not host or not path or "/" in host:
        return None
    name = path.partition("?")[0].strip("/").removesuffix(".git")
    return f"{host}/{name}" if name.strip("./") else None


def _git_mark(git_dir: str) -> str | None:
    """Return the mark of a repository. `git_dir` is the one that its worktrees share."""
    # Git writes this file once, and a backup keeps its time. A custom template may leave it out.
    try:
        found = os.stat(f"{git_dir}/description")
    except OSError:
        return folder_mark(git_dir, "git")
    return f"git:{found.st_mtime_ns // 1000}:{found.st_ino}"


def folder_mark(folder: str, kind: str = "dir") -> str | None:
    """Return the mark of a folder, or None if the file system does not say when it was made."""
    try:
        inode, born = os.stat(folder).st_ino, birth_time(folder)
    except (OSError, ValueError):
        return None
    return f"{kind}:{born}:{inode}" if born else None


def is_git(mark: str | None) -> bool:
    return mark is not None and mark.startswith("git:")


def made_at(mark: str | None) -> int:
    """Return when a checkout was made, in microseconds since 1970; 0 if that is not known."""
    digits = (mark or "").partition(":")[2].partition(":")[0]
    return int(digits) if digits.isdecimal() and len(digits) < 20 else 0


class Worktree:
    """A worktree and its project. `home` is the main checkout, if the layout gives its folder."""

    def __init__(self, root: str, name: str, home: str | None) -> None:
        self.root = root
        self.name = name
        self.home = home


def worktree_of(folder: str) -> Worktree | None:
    """Tell from a path alone whose worktree it was, by the layouts that agents' tools use."""
    parts = folder.split("/")
    for at in range(2, len(parts) - 1):
        part, above = parts[at], parts[:at]
        suffix = next((suffix for suffix in _WORKTREE_SUFFIXES if part.endswith(suffix)), "")
        stem = part.removesuffix(suffix)
        if suffix and stem and not stem.startswith("."):  # api.worktrees/fix
            return Worktree("/".join(parts[: at + 2]), stem, "/".join([*above, stem]))
        if not (
            suffix or part in _WORKTREE_FOLDERS or (above[-1], part) == ("conductor", "workspaces")
        ):
            continue
        if above[-1].startswith(".") or part == "workspaces":
            above.pop()  # A tool's own folder.
        if not holds_many_projects("/".join(above)):  # api/.claude/worktrees/fix
            return Worktree("/".join(parts[: at + 2]), above[-1], "/".join(above))
        if len(parts) > at + 2:  # ~/.tool/worktrees/api/fix, or ~/.tool/worktrees/1a2b/api
            is_id = len(parts[at + 1]) >= 4 and not parts[at + 1].strip("0123456789abcdef-")
            name = parts[at + 2 if is_id else at + 1]
            return Worktree("/".join(parts[: at + 3]), name, None)
    return None


def holds_many_projects(folder: str) -> bool:
    """Tell whether a folder is one in which people keep projects, such as ~ or ~/code."""
    parts = folder.lower().strip("/").split("/")
    if parts[0] == "mnt" or parts[0].endswith(":"):  # A Windows drive.
        parts = parts[2 if parts[0] == "mnt" else 1 :] or [""]
    if parts[0] in ("home", "users"):
        return len(parts) < 3 or parts[-1] in _COMMON_PARENTS
    return parts[-1] in _COMMON_PARENTS or parts in ([""], ["root"], ["opt"], ["srv"], ["var"])


def may_be_a_project(folder: str) -> bool:
    """Tell whether a folder outside git may be one project, unlike ~ or ~/code."""
    return not holds_many_projects(folder) and folder != os.path.expanduser("~")
