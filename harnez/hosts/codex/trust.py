"""Find out whether Codex would run harnez's hooks. It skips untrusted ones without a word."""

import re
from collections.abc import Iterator

from harnez.hosts.host_files import read_settings, setting
from harnez.instruction import Instruction, Refusal


def problems(config_path: str, hooks_path: str, project_root: str | None) -> Iterator[Instruction]:
    try:
        config, hooks = read_settings(config_path), read_settings(hooks_path)
    except Refusal as refusal:
        yield from refusal.instructions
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
    for event, place in _our_hooks(setting(hooks, "hooks")):
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
        state = setting(config, "hooks", "state", f"{hooks_path}:{name}:{place}")
        if not setting(state, "trusted_hash") or setting(state, "enabled") is False:
            skipped.append(event)
    if skipped:
        problem = (
            f"Codex skips harnez's {', '.join(skipped)}: not trusted, or switched off. "
            "Start `codex`, open /hooks and trust each."
        )
        yield Instruction(hooks_path, "hooks", problem)


def _our_hooks(events: object) -> Iterator[tuple[str, str]]:
    for event, groups in events.items() if isinstance(events, dict) else ():
        for at, group in enumerate(groups if isinstance(groups, list) else ()):
            hooks = setting(group, "hooks")
            for n, hook in enumerate(hooks if isinstance(hooks, list) else ()):
                if "harnez hook codex" in str(setting(hook, "command")):
                    yield event, f"{at}:{n}"
