"""Check the user's and the project's config and lay one over the other."""

import os
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

import msgspec

from harnez.config.document import Table, read_table
from harnez.config.fields import Validator
from harnez.config.schema import ONLY_OFF, USER_ONLY, Config
from harnez.core import paths
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text
from harnez.core.project import Project

_FILE_PROBLEMS = ("file", "syntax", "version")
_KEYS = {f.name: getattr(f.type, "__struct_fields__", ()) for f in msgspec.structs.fields(Config)}


@dataclass
class Loaded:
    """The settings in force. A bad value is left out, and becomes one of `problems`."""

    config: Config = field(default_factory=Config)
    tables: Table = field(default_factory=dict)
    """What the files set, without the defaults."""
    sources: dict[str, str] = field(default_factory=dict)
    """The file that set each `section.key`; a default has no entry."""
    problems: list[Instruction] = field(default_factory=list)
    limits: list[tuple[str, dict[str, float]]] = field(default_factory=list)
    """Each file's `[exec.limits]`, the one that counts most first. Those of a file below one
    that sets `exec.timeout` are left out."""

    def values(self) -> dict[str, Any]:
        """Return each setting by `section.key`, as plain data."""
        sections = msgspec.to_builtins(self.config)
        del sections["version"]
        return {
            f"{name}.{key}": value
            for name, section in sections.items()
            for key, value in section.items()
        }

    def problems_of(self, section: str) -> list[Instruction]:
        """Return the problems that may have cost `section` a setting, its misspelt name too."""
        return [p for p in self.problems if p.field in _FILE_PROBLEMS or _touches(p.field, section)]

    def refuse_broken_privacy(self) -> None:
        """Raise an error if `[privacy]` may not be in force. Call this before keeping text."""
        problems = self.problems_of("privacy")
        if self.config.privacy.store_commands:  # Then no file that was ignored speaks of privacy.
            problems = [problem for problem in problems if problem.field not in _FILE_PROBLEMS]
        if problems:
            text = "nothing was written, since your patterns may not be in force. Fix that first."
            raise HarnezError(*problems, Instruction(problems[0].where, "privacy.patterns", text))


def load_config(project: Project) -> Loaded:
    loaded = Loaded()
    layers = [
        (paths.user_config(), None),
        *((path, project.root) for path in project.config_paths),
    ]
    for path, root in layers:
        shown = os.path.relpath(path, root) if root else path
        for name, section in _checked(path, shown, root, loaded.problems).items():
            _lay_over(loaded, name, section, shown)
    loaded.config = msgspec.convert(loaded.tables, Config)
    return loaded


def _lay_over(loaded: Loaded, name: str, section: Table, shown: str) -> None:
    """Add one section of the file `shown` to what the files below it have set."""
    merged = loaded.tables.setdefault(name, {})
    for key, value in section.items():
        dotted = f"{name}.{key}"
        if dotted in ONLY_OFF and key in merged and value:
            continue
        if dotted == "privacy.patterns":
            value = [*merged.get(key, []), *value]
        elif dotted == "exec.timeout":  # The validator puts it before `limits`.
            loaded.limits.clear()
        elif dotted == "exec.limits":
            loaded.limits.insert(0, (shown, value))
            value = merged.get(key, {}) | value
        merged[key] = value
        loaded.sources[dotted] = shown


def _checked(path: str, shown: str, root: str | None, problems: list[Instruction]) -> Table:
    """Return the valid part of one file. `root` is set for a project's file."""
    try:
        table = read_table(path)
    except HarnezError as error:
        problems += [Instruction(shown, i.field, i.text) for i in error.instructions]
        return {"privacy": {"store_commands": False}} if _may_set_privacy(path) else {}
    if table.pop("version", 1) not in (1, "1"):
        problem = "this harnez reads format 1 only. Upgrade harnez; until then the file is ignored."
        problems.append(Instruction(shown, "version", problem))
        return {"privacy": {"store_commands": False}} if "privacy" in table else {}
    for dotted in USER_ONLY if root else ():
        section, _, key = dotted.rpartition(".")
        holder = table.get(section) if section else table
        if isinstance(holder, dict) and holder.pop(key, None) is not None:
            problem = f"only you can set this, not a repository. Move it to {paths.user_config()}."
            problems.append(Instruction(shown, dotted, problem))
    validator = Validator(root)
    valid: Table = validator.valid_part(table, Config)
    for location, problem in validator.mistakes:
        dotted, meanwhile = ".".join(location), "it is ignored"
        if homes := _homes_of_misplaced(dotted):
            problem += f". Or move it under [{'] or ['.join(homes)}]"
        if _touches(dotted, "privacy"):
            # A mistake here must not store what its author meant to keep out.
            valid.setdefault("privacy", {})["store_commands"] = False
            meanwhile = "no command text is stored"
        problems.append(Instruction(shown, dotted, f"{problem}; until then {meanwhile}."))
    return valid


def _touches(dotted: str, section: str) -> bool:
    meant = get_close_matches(dotted.partition(".")[0], _KEYS, 1)
    return section in (*meant, *_homes_of_misplaced(dotted))


def _homes_of_misplaced(dotted: str) -> list[str]:
    """Return the sections that have this key, if it stands under another heading or none."""
    section, _, key = dotted.rpartition(".")
    homes = [name for name, keys in _KEYS.items() if key in keys]
    return [] if section in homes else homes


def _may_set_privacy(path: str) -> bool:
    try:
        return "privacy" in read_text(path).lower()
    except (OSError, HarnezError):
        return True
