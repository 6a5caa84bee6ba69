"""Find out whether Gemini CLI would run harnez's hooks."""

import os
from collections.abc import Iterator

from harnez.core.errors import HarnezError, Instruction
from harnez.hosts.folder_trust import is_trusted
from harnez.hosts.settings import read_settings, setting


def problems(
    homes: list[str], settings_path: str, project_root: str | None
) -> Iterator[Instruction]:
    """The first of `homes` has the user's settings."""
    users = os.path.join(homes[0], "settings.json")
    trust_paths = [os.path.join(home, "trustedFolders.json") for home in homes]
    try:
        layers = {path: read_settings(path) for path in (users, settings_path)}
        trust_rules = [read_settings(path) for path in trust_paths]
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
    if project_root and asks and not any(is_trusted(project_root, rules) for rules in trust_rules):
        problem = (
            "Gemini CLI runs no hooks in an untrusted folder. Run `gemini` there and trust it."
        )
        yield Instruction(trust_paths[0], project_root, problem)
