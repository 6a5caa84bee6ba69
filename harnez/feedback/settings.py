"""The feedback settings in force in a project."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from harnez.config.load import load_config
from harnez.config.schema import GithubAuth, Policy, is_web_address
from harnez.core import paths
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_gits_own, is_inside
from harnez.core.project import Project, find_project
from harnez.textfiles.git import git

_REPOSITORY = re.compile(r"https?://(?:www\.)?([^/]+/[^/]+/[^/]+?)(?:/issues(?:/new)?)?/?")


class FeedbackSettings:
    def __init__(self, project: Project) -> None:
        loaded = load_config(project)
        enabled = loaded.config.rating.enabled
        self.project = project
        self.configured = loaded.config.feedback
        self.sources = loaded.sources
        self.patterns = loaded.config.privacy.patterns
        self.asks_for_ratings = bool(project.issues_dir) if enabled is None else enabled
        self.refuse_broken_privacy = loaded.refuse_broken_privacy
        self.config_problems = loaded.problems_of("feedback")
        """What is wrong in the config files, as far as it may touch `[feedback]`."""

    @classmethod
    def at_root(cls, project: Project) -> "FeedbackSettings":
        """Return the settings of the project's root.

        Ignore a subfolder's config, since the instructions files are at the root.
        """
        return cls(find_project(project.root))

    @property
    def is_set_up(self) -> bool:
        """Tell whether the project's own config sets a policy, as it does after `harnez init`."""
        return self.sources.get("feedback.policy") not in (None, paths.user_config())

    @cached_property
    def tracker(self) -> str | None:
        return self.configured.tracker or _remote_tracker(self.project)

    @property
    def policy_problem(self) -> Instruction | None:
        """Return why the chosen policy is not in force, if it is not."""
        if self.config_problems and self.configured.policy != "human-gate":
            # What was ignored may be a stricter policy, or another tracker or folder.
            text = "the config has a mistake. Fix it; until then the policy is human-gate."
            return Instruction(self.config_problems[0].where, "feedback.policy", text)
        if self.configured.policy != "direct-to-github":
            return None
        missing = missing_for_github(self.configured.github_auth, self.tracker)
        text = f"{missing} Run `harnez init` to choose again; until then the policy is human-gate."
        where = self.sources["feedback.policy"]
        return Instruction(where, "feedback.policy", text) if missing else None

    @property
    def warnings(self) -> list[Instruction]:
        return [*self.config_problems, *filter(None, [self.policy_problem])]

    @property
    def policy(self) -> Policy:
        return "human-gate" if self.policy_problem else self.configured.policy

    @property
    def folder(self) -> Path:
        path = Path(self.project.root, os.path.expanduser(self.configured.dir))
        if self.sources.get("feedback.dir") != paths.user_config():
            require_inside(path, self.project)
        return path

    @property
    def issue_template(self) -> Path:
        """Return the project's `bug_report` template, or the path for a new one."""
        folder = Path(self.project.root, ".github/ISSUE_TEMPLATE")
        names = ("bug_report.md", "bug_report.yml", "bug_report.yaml")
        found = (path for path in sorted(folder.glob("*")) if path.name.lower() in names)
        return next(found, folder / names[0])

    def display_path(self, path: Path) -> str:
        """Return the path from the project's root, if it is inside the project."""
        root = self.project.root
        return str(path.relative_to(root) if path.is_relative_to(root) else path)


def require_inside(path: Path, project: Project) -> None:
    """Refuse a path that leads out of the project's own files: a clone can bring any link."""
    top = next((top for top in (project.root, project.home) if is_inside(path, top)), None)
    if not top:
        problem = (
            "a symlink leads this out of the project, so harnez leaves it alone. Point the link "
            "at a path inside, since a repository may only name its own files."
        )
    elif is_gits_own(path, top):
        problem = "this leads into git's own folder, so harnez leaves it alone. Point it elsewhere."
    else:
        return
    raise HarnezError(Instruction(os.path.relpath(path, project.root), "file", problem))


def github_repository(tracker: str | None) -> str | None:
    """Return `HOST/OWNER/NAME`, which `gh --repo` takes."""
    match = _REPOSITORY.fullmatch(tracker or "")
    return match[1] if match else None


def missing_for_github(github_auth: GithubAuth, tracker: str | None) -> str | None:
    """Say what `direct-to-github` lacks, if anything."""
    if github_auth is not True:
        return f"direct-to-github needs GitHub auth true, and it is {str(github_auth).lower()}."
    if tracker and not github_repository(tracker):
        return f"direct-to-github needs a tracker like https://HOST/OWNER/NAME/issues: {tracker}."
    return None


def _remote_tracker(project: Project) -> str | None:
    if not project.remote:
        return None
    host, _, path = project.remote.partition("/")
    site = f"https://{host.removeprefix('ssh.')}"
    # Keep the scheme and port of a web remote. An SSH remote's say nothing of the site.
    with suppress(ValueError):
        url = urlsplit(git(project.root, "config", "--get", "remote.origin.url").stdout.strip())
        if url.scheme in ("http", "https"):
            site = f"{url.scheme}://{host}" + (f":{url.port}" if url.port else "")
    address = f"{site}/{path}/issues"
    return address if is_web_address(address) else None
