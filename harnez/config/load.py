"""Check the user's and the project's config and lay one over the other."""

import os
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from harnez.config.document import Table, read_table
from harnez.config.schema import ONLY_OFF, USER_ONLY, Config, Exec
from harnez.core import paths
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text
from harnez.core.project import Project
from harnez.core.text import closest, quoted

_FILE_PROBLEMS = ("file", "syntax", "version")


@dataclass
class Loaded:
    """A bad value costs only its own key, and becomes one of `problems`."""

    config: Config = field(default_factory=Config)
    sources: dict[str, str] = field(default_factory=dict)
    """The file that set each `section.key`; a default has no entry."""
    problems: list[Instruction] = field(default_factory=list)
    limits: list[tuple[str, dict[str, float]]] = field(default_factory=list)
    """Each file's `[exec.limits]`, the one that counts most first. Those of a file below one
    that sets `exec.timeout` are left out."""

    def problems_of(self, section: str) -> list[Instruction]:
        """Return the problems that may have cost `section` a setting, its misspelt name too."""

        def touches(name: str) -> bool:
            return name in _FILE_PROBLEMS or _section_meant(name) == section

        return [problem for problem in self.problems if touches(problem.field.partition(".")[0])]

    def refuse_broken_privacy(self) -> None:
        """Call this before keeping or sending text: the user's patterns may not be in force."""
        problems = self.problems_of("privacy")
        if self.config.privacy.store_commands:  # Then no file that was ignored speaks of privacy.
            problems = [problem for problem in problems if problem.field not in _FILE_PROBLEMS]
        if problems:
            text = "nothing was written, since your patterns may not be in force. Fix that first."
            raise HarnezError(*problems, Instruction(problems[0].where, "privacy.patterns", text))


def load_config(project: Project) -> Loaded:
    loaded = Loaded()
    merged: Table = {}
    layers = [
        (paths.user_config(), None),
        *((path, project.root) for path in project.config_paths),
    ]
    for path, root in layers:
        shown = os.path.relpath(path, root) if root else path
        table = _checked(path, shown, root, loaded.problems)
        _add_limits(loaded, table.get("exec", {}), shown)
        for name, section in table.items():
            if name == "version":
                continue
            for key, value in section.items():
                dotted, earlier = f"{name}.{key}", merged.setdefault(name, {}).get(key)
                if dotted in ONLY_OFF and earlier is not None and _is_on(value):
                    continue
                if dotted == "privacy.patterns":
                    value = [*(earlier or []), *value]
                if dotted == "exec.limits":
                    value = {**(earlier or {}), **value}
                merged[name][key] = value
                loaded.sources[dotted] = shown
    loaded.config = Config.model_validate(merged)
    return loaded


def _add_limits(loaded: Loaded, section: Table, shown: str) -> None:
    if "timeout" in section:
        loaded.limits.clear()
    if "limits" in section:
        loaded.limits.insert(0, (shown, Exec.model_validate(section).limits))


def _is_on(value: object) -> bool:
    return Config.model_validate({"privacy": {"record": value}}).privacy.record


def _checked(path: str, shown: str, root: str | None, problems: list[Instruction]) -> Table:
    """Return the valid part of one file. `root` is set for a project's file."""
    try:
        table = read_table(path)
    except HarnezError as error:
        problems += [Instruction(shown, i.field, i.text) for i in error.instructions]
        return {"privacy": {"store_commands": False}} if _may_set_privacy(path) else {}
    if table.get("version", 1) != 1:
        problem = "this harnez reads format 1 only. Upgrade harnez; until then the file is ignored."
        problems.append(Instruction(shown, "version", problem))
        return {"privacy": {"store_commands": False}} if "privacy" in table else {}
    for dotted in USER_ONLY:
        if root and _drop(table, dotted.split(".")):
            problem = f"only you can set this, not a repository. Move it to {paths.user_config()}."
            problems.append(Instruction(shown, dotted, problem))
    try:
        Config.model_validate(table, context={"project_root": root})
    except ValidationError as invalid:
        errors = invalid.errors()
        problems += [Instruction(shown, ".".join(map(str, e["loc"])), _explain(e)) for e in errors]
        for location in (error["loc"] for error in reversed(errors)):
            if (
                location[0] == "privacy" and len(location) == 3
            ):  # The list's other items still protect.
                del table["privacy"][location[1]][location[2]]
            elif location[:2] in (("exec", "limits"), ("prices", "models")) and len(location) > 2:
                table[str(location[0])][location[1]].pop(location[2], None)
            else:
                _drop(table, [str(part) for part in location[:2]])
        # A mistake here must not store what its author meant to keep out.
        if any(_section_meant(error["loc"][0]) == "privacy" for error in errors):
            table.setdefault("privacy", {})["store_commands"] = False
    return table


def _section_meant(name: object) -> str | None:
    return next(iter(get_close_matches(str(name), Config.model_fields, 1)), None)


def _may_set_privacy(path: str) -> bool:
    try:
        return "privacy" in read_text(path).lower()
    except (OSError, HarnezError):
        return True  # It may.


def _drop(table: Table, location: list[str]) -> bool:
    holder = table if len(location) == 1 else table.get(location[0])
    return isinstance(holder, dict) and holder.pop(location[-1], None) is not None


def _explain(error: ErrorDetails) -> str:
    location = error["loc"]
    if error["type"] == "extra_forbidden":
        known = ", ".join(closest(str(location[-1]), _keys_at(location[:-1])))
        problem = f"there is no such setting. Use one of: {known}"
    elif error["type"] == "value_error":
        problem = error["msg"].removeprefix("Value error, ")
    elif error["type"] == "missing":
        problem = "this key is missing. Add it"
    elif error["type"] == "model_type":
        problem = f"this must be a table. Put its keys under [{'.'.join(map(str, location))}]"
    else:
        problem = f"{quoted(error['input'])} does not fit. {error['msg']}"
    is_privacy = _section_meant(location[0]) == "privacy"
    meanwhile = "no command text is stored" if is_privacy else "it is ignored"
    return f"{problem}; until then {meanwhile}."


def _keys_at(location: tuple[int | str, ...]) -> list[str]:
    model: Any = Config
    for part in location:
        if part in model.model_fields:
            model = _model_in(model.model_fields[part].annotation) or model
    return [info.alias or name for name, info in model.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
