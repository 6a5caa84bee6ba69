"""Put the checks into a repository's git hooks, and take them out, keeping the hooks it has.

A shell script gets a marked block under its first line. Anything else moves to a folder beside
`hooks/` and is called from a script of ours.
"""

import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harnez.core import paths
from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import is_inside, read_text, write_atomically
from harnez.core.project import Project
from harnez.textfiles.blocks import Markers, read_block, with_block, without_block
from harnez.textfiles.git import git_output

HOOKS = {"pre-commit": "--staged", "commit-msg": 'commit-msg "$1"'}
"""Each hook, with its arguments to `harnez check`."""

_BACKUP_FOLDER = "hooks.before-harnez"
_HEADER = b"#!/bin/sh\n# Made by `harnez install git`.\n"
_SHELL = re.compile(rb"#![ \t]*\S*/(?:env[ \t]+(?:-S[ \t]+)?)?(?:ba|da|k|z)?sh(?:[ \t][^\r\n]*)?\n")
_MARKERS = Markers("# >>> harnez >>>", "# <<< harnez <<<")
_MAX_SCRIPT_BYTES = 1 << 20


@dataclass(frozen=True)
class Change:
    path: Path
    summary: str
    apply: Callable[[], None]


def plan_install(project: Project, program: str) -> list[Change]:
    """Return what installing would change; nothing, when the hooks are up to date."""
    folder = _hooks_folder(project)
    template = read_text(paths.shipped("hooks", "git", "check.sh"))
    changes = (_install(folder / name, template, program) for name in HOOKS)
    return [change for change in changes if change]


def plan_uninstall(project: Project) -> list[Change]:
    folder = _git_path(project, "--git-common-dir") / "hooks"
    chosen = _git_path(project, "--git-path", "hooks")
    changes = []
    for name in HOOKS:
        for hook in dict.fromkeys(_script_with_block(top / name) for top in (folder, chosen)):
            if hook and is_inside(hook, folder.parent):
                rest = without_block(_script(hook), _MARKERS, str(hook))
                apply = partial(_uninstall, hook, name, rest)
                changes.append(Change(hook, "no longer runs harnez", apply))
    return changes


def _git_path(project: Project, *arguments: str) -> Path:
    if not project.git_dir:
        problem = "this folder is not in a git checkout. Go to one, or run `git init` first."
        raise HarnezError(Instruction(project.root, "git", problem))
    output = git_output(project.root, "rev-parse", *arguments).removesuffix("\n")
    return Path(os.path.realpath(os.path.join(project.root, output)))


def _hooks_folder(project: Project) -> Path:
    folder = _git_path(project, "--git-path", "hooks")
    if not is_inside(folder.parent, _git_path(project, "--git-common-dir")):
        lines = " and ".join(f"`harnez check {rest} || exit` to {n}" for n, rest in HOOKS.items())
        problem = (
            f"this repository's hooks live outside its git folder. Add {lines} there yourself; "
            "other people or repositories may share those files."
        )
        raise HarnezError(Instruction(str(folder), "core.hooksPath", problem))
    return folder


def _script(hook: Path) -> bytes:
    """Return a hook's content if it is a plain shell script, which harnez may edit."""
    if hook.is_symlink() or not hook.is_file() or hook.stat().st_size > _MAX_SCRIPT_BYTES:
        return b""
    content = hook.read_bytes()
    return content if _SHELL.match(content) else b""


def _script_with_block(hook: Path) -> Path | None:
    """Find the hook with our block. `pre-commit install` renames a hook, and still runs it."""
    for path in (hook, hook.with_name(f"{hook.name}.legacy")):
        if read_block(_script(path), _MARKERS, str(path)) is not None:
            return path
    return None


def _install(hook: Path, template: str, program: str) -> Change | None:
    lines = template.replace("@ARGUMENTS@", HOOKS[hook.name])
    lines = lines.replace("@PROGRAM@", shlex.quote(program))
    if script := _script_with_block(hook):
        content = with_block(_script(script), _MARKERS, lines, str(script))
        if content == _script(script):
            return None
        return Change(script, "runs this harnez", partial(write_atomically, script, content))
    block = with_block(b"", _MARKERS, lines, str(hook))
    if not os.path.lexists(hook):
        write = partial(write_atomically, hook, _HEADER + block, mode=0o777)
        return Change(hook, "runs harnez check", write)
    # A script that is not executable is switched off, and must stay so.
    if (content := _script(hook)) and os.access(hook, os.X_OK):
        first, _, rest = content.partition(b"\n")
        write = partial(write_atomically, hook, first + b"\n" + block + rest)
        return Change(hook, "runs harnez check, then its own lines", write)
    backup = _backup_path(hook, hook.name)
    if os.path.lexists(backup):
        problem = f"an earlier hook is kept here. Move or delete it, so that {hook} can be kept."
        raise HarnezError(Instruction(str(backup), "file", problem))
    summary = f"runs harnez check, then the earlier hook, now in {_BACKUP_FOLDER}/"
    content = _HEADER + block + _call_earlier_hook(hook.name)
    return Change(hook, summary, partial(_move_aside, hook, content))


def _backup_path(hook: Path, name: str) -> Path:
    return hook.parent.parent / _BACKUP_FOLDER / name


def _call_earlier_hook(name: str) -> bytes:
    return (
        f'earlier="$(dirname "$0")/../{_BACKUP_FOLDER}/{name}"\n'
        'if [ -x "$earlier" ]; then "$earlier" "$@" || exit; fi\n'
    ).encode()


def _move_aside(hook: Path, content: bytes) -> None:
    # A hook may rely on its own name, its depth or the files beside it, so all three stay.
    backup = _backup_path(hook, hook.name)
    backup.parent.mkdir(exist_ok=True)
    for sibling in hook.parent.iterdir():
        mirror = backup.with_name(sibling.name)
        is_helper = sibling.name not in HOOKS and sibling.suffix != ".sample"
        if is_helper and not os.path.lexists(mirror):
            mirror.symlink_to(f"../{hook.parent.name}/{sibling.name}")
    temporary = hook.with_name(f".{hook.name}.harnez")
    write_atomically(temporary, content, mode=0o777)
    hook.replace(backup)
    temporary.replace(hook)


def _uninstall(hook: Path, name: str, rest: bytes) -> None:
    backup = _backup_path(hook, name)
    if rest == _HEADER + _call_earlier_hook(name) and os.path.lexists(backup):
        backup.replace(hook)
        mirrors = {path: f"../{hook.parent.name}/{path.name}" for path in backup.parent.iterdir()}
        if all(path.is_symlink() and os.readlink(path) == to for path, to in mirrors.items()):
            for mirror in mirrors:
                mirror.unlink()
            backup.parent.rmdir()
    elif rest in (_HEADER, _HEADER + _call_earlier_hook(name)):
        hook.unlink()
    else:
        write_atomically(hook, rest)
