"""Everything that goes through `gh`, and the issue template."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from harnez.config.schema import GithubAuth
from harnez.core import paths
from harnez.core.project import Project
from harnez.feedback.settings import FeedbackSettings, github_repository

TEMPLATE = """\
---
name: bug_report
about: Something does not work as it should
labels: bug
---

## What happened

## What should have happened

## How to reproduce it

## Versions and environment
"""
_MAX_TITLE_CHARS = 256
_GH_TIMEOUT = 60


class GhFailed(Exception):
    """`gh` is missing, hung or failed; the text is the reason."""


def find_template(project: Project) -> Path:
    """Return the project's `bug_report` template, or the path for a new one."""
    folder = Path(project.root, ".github/ISSUE_TEMPLATE")
    names = ("bug_report.md", "bug_report.yml", "bug_report.yaml")
    found = (path for path in sorted(folder.glob("*")) if path.name.lower() in names)
    return next(found, folder / names[0])


def detect_auth(settings: FeedbackSettings) -> GithubAuth:
    """Ask `gh` whether it holds a token. Unlike `gh auth status`, this sends nothing."""
    host = (github_repository(settings.tracker) or "github.com").partition("/")[0]
    try:
        done = subprocess.run(
            ["gh", "auth", "token", f"--hostname={host}"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=10,
        )
    except (OSError, subprocess.TimeoutExpired):
        return "unknown"
    return done.returncode == 0


def _environment(settings: FeedbackSettings, host: str) -> dict[str, str]:
    environment = {**os.environ, "GH_NO_UPDATE_NOTIFIER": "1", "CLICOLOR_FORCE": "0"}
    known = ((settings.project.remote or "").partition("/")[0], os.environ.get("GH_HOST", ""))
    set_by_repository = settings.sources.get("feedback.tracker") not in (None, paths.user_config())
    # gh sends these to any host but github.com, and a cloned repository can name any.
    if set_by_repository and host.lower() not in map(str.lower, known):
        for name in ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"):
            environment.pop(name, None)
    return environment


class Tracker:
    """The issues of the project's repository."""

    def __init__(self, settings: FeedbackSettings) -> None:
        repository = github_repository(settings.tracker)
        if settings.tracker and not repository:
            raise GhFailed(f"the tracker {settings.tracker} is not a GitHub repository")
        if not shutil.which("gh"):
            raise GhFailed("gh is not installed")
        self._repository = [f"--repo={repository}"] if repository else []
        self._root = settings.project.root
        self._environment = _environment(settings, (repository or "").partition("/")[0])

    def create(self, title: str, body: str) -> str:
        """Open an issue and return its address."""
        output = self._gh(
            "create", f"--title={title[:_MAX_TITLE_CHARS]}", "--body-file=-", stdin=body
        )
        addresses = [word for word in output.split() if word.startswith(("https://", "http://"))]
        if not addresses:
            raise GhFailed("gh printed no address")
        return addresses[-1]

    def find(self, text: str) -> str | None:
        """Return the address of a recent issue whose body holds `text`."""
        # A listing, since GitHub's search learns of a new issue only after a while.
        output = self._gh("list", "--state=all", "--limit=1000", "--json=url,body")
        try:
            return next((i["url"] for i in json.loads(output) if text in i["body"]), None)
        except (ValueError, LookupError, TypeError):
            raise GhFailed("gh printed no list of issues") from None

    def _gh(self, *arguments: str, stdin: str = "") -> str:
        try:
            done = subprocess.run(
                ["gh", "issue", *arguments, *self._repository],
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd=self._root,
                env=self._environment,
                timeout=_GH_TIMEOUT,
            )
        except subprocess.TimeoutExpired:
            raise GhFailed(f"gh did not answer in {_GH_TIMEOUT}s") from None
        if done.returncode:
            stderr = " ".join(done.stderr.split())[:300]
            raise GhFailed(f"gh said: {stderr}" if stderr else f"gh exited with {done.returncode}")
        return done.stdout
