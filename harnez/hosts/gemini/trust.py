"""Find out whether Gemini CLI would run harnez's hooks."""

import os
from collections.abc import Iterator

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_inside
from harnez.hosts.reading import as_object
from harnez.hosts.settings import read_settings, setting


def problems(home: str, settings_path: str, project_root: str | None) -> Iterator[Instruction]:
    users, trust_path = (
        os.path.join(home, "settings.json"),
        os.path.join(home, "trustedFolders.json"),
    )
    try:
        layers = {path: read_settings(path) for path in (users, settings_path)}
        folders = read_settings(trust_path)
    except HarnezError as error:
        yield from error.instructions
        return
    switches = {path: setting(found, "hooksConfig", "enabled") for path, found in layers.items()}
    deciding = users if switches[settings_path] is None else settings_path
    if switches[deciding] is False:
        problem = "hooks are switched off, so there are no tips. Remove this setting."
        yield Instruction(deciding, "hooksConfig.enabled", problem)
    for path, found in layers.items():
        disabled = setting(found, "hooksConfig", "disabled")
        if isinstance(disabled, list) and "harnez" in disabled:
            problem = "harnez's hooks are switched off. In Gemini CLI, run /hooks enable harnez."
            yield Instruction(path, "hooksConfig.disabled", problem)
    asks = setting(layers[users], "security", "folderTrust", "enabled") is not False
    if project_root and asks and not _is_trusted(project_root, folders):
        problem = (
            "Gemini CLI runs no hooks in an untrusted folder. Run `gemini` there and trust it."
        )
        yield Instruction(trust_path, project_root, problem)


def _is_trusted(folder: str, rules: object) -> bool:
    """The rule for the nearest folder decides."""
    matches = [
        (len(path), level != "DO_NOT_TRUST")
        for path, level in as_object(rules).items()
        if is_inside(folder, os.path.dirname(path) if level == "TRUST_PARENT" else path)
    ]
    return max(matches, default=(0, False))[1]
