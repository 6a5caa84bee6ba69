"""Write a project's answers into its config, and the template that its policy needs."""

import os
from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import tomlkit

from harnez.config.feedback import GithubAuth, Policy
from harnez.feedback.github import TEMPLATE, find_template
from harnez.feedback.settings import FeedbackSettings, github_need, keep_inside
from harnez.files import encoding_of, read_bytes, write_atomically
from harnez.instruction import Instruction, Refusal
from harnez.project import CONFIG_FILE

_ANSWERED = ("feedback.policy", "feedback.github_auth")


def refuse_broken_config(settings: FeedbackSettings) -> None:
    """A bad answer is about to be replaced; any other mistake is the person's to fix."""
    if mistakes := [problem for problem in settings.mistakes if problem.field not in _ANSWERED]:
        raise Refusal(*mistakes)


def save_answers(settings: FeedbackSettings, policy: Policy, github_auth: GithubAuth) -> list[str]:
    """Return the files that changed."""
    project, files = settings.project, {}
    if policy == "direct-to-github":
        if need := github_need(github_auth, settings.tracker):
            problem = f"{need} Change that, or choose human-gate or direct-to-feedback."
            raise Refusal(Instruction("harnez init", "--policy", problem), exit_code=2)
        if not os.path.lexists(template := find_template(project)):
            files[template] = TEMPLATE.encode()
    path = Path(project.config_path or Path(project.root, CONFIG_FILE))
    old = read_bytes(path) if path.exists() else b""
    answers: dict[str, Any] = {"policy": policy, "github_auth": github_auth}
    defaults = {"tracker": settings.tracker, "dir": settings.chosen.dir}
    # What a config already sets stays there: the user's own paths are not for the repository.
    answers |= {k: v for k, v in defaults.items() if v and f"feedback.{k}" not in settings.sources}
    if (new := _edited(old, path.name == "pyproject.toml", answers)) != old:
        files = {path: new, **files}
    for file in files:
        keep_inside(file, project)
    for file, content in files.items():
        write_atomically(file, content)
    return [settings.shown(file) for file in files]


def _edited(data: bytes, in_pyproject: bool, answers: dict[str, Any]) -> bytes:
    encoding = encoding_of(data)
    errors = "strict" if encoding == "utf-16" else "surrogateescape"
    text = data.decode(encoding, errors)
    newline = next((end for end in ("\r\n", "\r") if end in text), "\n")
    document = tomlkit.parse(text.replace("\r\n", "\n").replace("\r", "\n"))
    table: Any = document
    for name in ("tool", "harnez") if in_pyproject else ():
        table = table[_spelling(table, name)]
    section = _spelling(table, "feedback")
    changes = {_spelling(table.get(section, {}), key): value for key, value in answers.items()}
    if section not in table:
        table[section] = changes
    elif all(table[section].get(key) == value for key, value in changes.items()):
        return data
    else:
        table[section].update(changes)
    return tomlkit.dumps(document).replace("\n", newline).encode(encoding, errors)


def _spelling(table: MutableMapping[str, Any], name: str) -> str:
    """Find a key as the file spells it: `GitHub-Auth` is read as `github_auth`."""
    return next((key for key in table if key.strip().lower().replace("-", "_") == name), name)
