"""Write a project's answers into its config, and the template that its policy needs."""

import os
from pathlib import Path
from typing import Any

from harnez.config.feedback import GithubAuth, Policy
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import write_atomically
from harnez.core.project import CONFIG_FILE
from harnez.feedback.github import TEMPLATE, find_template
from harnez.feedback.settings import FeedbackSettings, github_need, keep_inside
from harnez.textfiles.toml_file import TomlFile

_ANSWERED = ("feedback.policy", "feedback.github_auth")


def refuse_broken_config(settings: FeedbackSettings) -> None:
    """A bad answer is about to be replaced; any other mistake is the person's to fix."""
    if mistakes := [problem for problem in settings.mistakes if problem.field not in _ANSWERED]:
        raise HarnezError(*mistakes)


def save_answers(settings: FeedbackSettings, policy: Policy, github_auth: GithubAuth) -> list[str]:
    """Return the files that changed."""
    project, files = settings.project, {}
    if policy == "direct-to-github":
        if need := github_need(github_auth, settings.tracker):
            problem = f"{need} Change that, or choose human-gate or direct-to-feedback."
            raise HarnezError(Instruction("harnez init", "--policy", problem), exit_code=2)
        if not os.path.lexists(template := find_template(project)):
            files[template] = TEMPLATE.encode()
    path = Path(project.config_path or Path(project.root, CONFIG_FILE))
    answers: dict[str, Any] = {"policy": policy, "github_auth": github_auth}
    defaults = {"tracker": settings.tracker, "dir": settings.chosen.dir}
    # What a config already sets stays there: the user's own paths are not for the repository.
    answers |= {k: v for k, v in defaults.items() if v and f"feedback.{k}" not in settings.sources}
    config = TomlFile(str(path))
    old, table, place = config.data, config.value, []
    for name in ("tool", "harnez", "feedback") if path.name == "pyproject.toml" else ("feedback",):
        place.append(_spelling(table, name))
        table = table.get(place[-1], {})
    config.update(place, {_spelling(table, key): value for key, value in answers.items()})
    if config.data != old:
        files = {path: config.data, **files}
    for file in files:
        keep_inside(file, project)
    for file, content in files.items():
        write_atomically(file, content)
    return [settings.shown(file) for file in files]


def _spelling(table: dict[str, Any], name: str) -> str:
    """Find a key as the file spells it: `GitHub-Auth` is read as `github_auth`."""
    return next((key for key in table if key.strip().lower().replace("-", "_") == name), name)
