"""The work of `harnez init`: suggest the answers, and write them into the project's config."""

import os
import subprocess
from pathlib import Path
from typing import Any

from harnez.config.document import nearest_config
from harnez.config.schema import GithubAuth, Policy
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import write_atomically
from harnez.core.project import CONFIG_FILE
from harnez.feedback.settings import (
    FeedbackSettings,
    github_repository,
    missing_for_github,
    require_inside,
)
from harnez.textfiles.toml_file import TomlFile, spelling

_ANSWERED = ("feedback.policy", "feedback.github_auth")
_TEMPLATE = """\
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


def refuse_broken_config(settings: FeedbackSettings) -> None:
    """Raise on a mistake in the config, unless it is in a key that `init` will replace."""
    problems = [problem for problem in settings.config_problems if problem.field not in _ANSWERED]
    if problems:
        raise HarnezError(*problems)


def save_answers(settings: FeedbackSettings, policy: Policy, github_auth: GithubAuth) -> list[str]:
    """Write the config, and the issue template if the policy needs one; return what changed."""
    project, files = settings.project, {}
    if policy == "direct-to-github":
        if missing := missing_for_github(github_auth, settings.tracker):
            problem = f"{missing} Change that, or choose human-gate or direct-to-feedback."
            raise HarnezError(Instruction("harnez init", "--policy", problem), exit_code=2)
        if not os.path.lexists(template := settings.issue_template):
            files[template] = _TEMPLATE.encode()
    path = Path(nearest_config(project) or Path(project.root, CONFIG_FILE))
    answers: dict[str, Any] = {"policy": policy, "github_auth": github_auth}
    defaults = {"tracker": settings.tracker, "dir": settings.configured.dir}
    # What a config already sets stays there: the user's own paths are not for the repository.
    answers |= {k: v for k, v in defaults.items() if v and f"feedback.{k}" not in settings.sources}
    config = TomlFile(str(path))
    old = config.data
    section = ("tool", "harnez", "feedback") if path.name == "pyproject.toml" else ("feedback",)
    keys, table = config.find_table(*section)
    config.update(keys, {spelling(table, key): value for key, value in answers.items()})
    if config.data != old:
        files = {path: config.data, **files}
    for file in files:
        require_inside(file, project)
    for file, content in files.items():
        write_atomically(file, content)
    return [settings.display_path(file) for file in files]
