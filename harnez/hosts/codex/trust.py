"""Find out whether Codex would run harnez's hooks. It skips untrusted ones without a word."""

import re
from collections.abc import Iterator

from harnez.core.errors import HarnezError, Instruction
from harnez.hosts.reading import as_list, as_object
from harnez.hosts.settings import read_settings, setting


def problems(config_path: str, hooks_path: str, project_root: str | None) -> Iterator[Instruction]:
    try:
        config, hooks = read_settings(config_path), read_settings(hooks_path)
    except HarnezError as error:
        yield from error.instructions
        return
    if setting(config, "features", "hooks") is False:
        problem = "hooks are switched off, so there are no tips. Remove this line."
        yield Instruction(config_path, "features.hooks", problem)
    if project_root and setting(config, "projects", project_root, "trust_level") != "trusted":
        problem = (
            f"Codex skips a project's hooks until you trust it. Run `codex` in {project_root}."
        )
        yield Instruction(config_path, "projects", problem)
    skipped = []
    for event, position in _our_hooks(setting(hooks, "hooks")):
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
        state = setting(config, "hooks", "state", f"{hooks_path}:{name}:{position}")
        if not setting(state, "trusted_hash") or setting(state, "enabled") is False:
            skipped.append(event)
    if skipped:
        problem = (
            f"Codex skips harnez's {', '.join(skipped)}: not trusted, or switched off. "
            "Start `codex`, open /hooks and trust each."
        )
        yield Instruction(hooks_path, "hooks", problem)


def _our_hooks(events: object) -> Iterator[tuple[str, str]]:
    for event, groups in as_object(events).items():
        for at, group in enumerate(as_list(groups)):
            for n, hook in enumerate(as_list(setting(group, "hooks"))):
                if "harnez hook codex" in str(setting(hook, "command")):
                    yield event, f"{at}:{n}"
