"""The files in the user's home through which hooks and MCP entries reach this installation.

A host's settings may be committed, or shared by two homes, so they name only these files. They are
outside the store, since a host may not pass on the variables that move that, and a sandboxed
command may be allowed to write there.
"""

import os
import shlex
import shutil

from harnez.core import installation, paths
from harnez.core.files import read_text, remove, write_atomically

_FOLDER = ".local/state/harnez"
HOOK_IN_SHELL = f'"$HOME/{_FOLDER}/hook.sh"'
PROGRAM_IN_SHELL = f'"$HOME/{_FOLDER}/harnez"'
RELINK = "--relink"
"""A hook passes this to the harnez that it found when the launcher was missing or outdated."""
HOOKS_FOLDER = paths.shipped("hooks")

# Its arguments are the host, the route and perhaps a gate. After an upgrade of Python, only the
# console script is still in its place.
_HOOK = """\
set -- {python} {hooks} "$@"
[ -r "$2/hook.sh" ] && . "$2/hook.sh"
{script} hook "$3" --route "$4" {relink} 2>/dev/null && exit
"""


def hook_path() -> str:
    return os.path.expanduser(f"~/{_FOLDER}/hook.sh")


def program_path() -> str:
    return os.path.expanduser(f"~/{_FOLDER}/harnez")


def write(python: str = installation.PYTHON, hooks: str = HOOKS_FOLDER) -> None:
    """Point the launcher at this installation."""
    paths.make_private_dir(os.path.dirname(program := program_path()))
    names = {"python": python, "hooks": hooks, "script": installation.SCRIPT}
    text = _HOOK.format(relink=RELINK, **{key: shlex.quote(name) for key, name in names.items()})
    write_atomically(hook_path(), os.fsencode(text), mode=0o600)
    draft = f"{program}.{os.getpid()}"
    remove(draft)
    if os.access(installation.SCRIPT, os.X_OK):
        os.symlink(installation.SCRIPT, draft)  # Once that is gone, a shell looks further.
    else:
        script = f'#!/bin/sh\nexec {installation.ISOLATED} "$@"\n'
        write_atomically(draft, os.fsencode(script), mode=0o700)
    os.replace(draft, program)


def target() -> tuple[str, str] | None:
    """Return the Python and the folder of hooks that the launcher names."""
    try:
        _, _, python, hooks, *_ = shlex.split(read_text(hook_path(), errors="surrogateescape"))
    except (OSError, ValueError):
        return None
    return python, hooks


def delete() -> None:
    shutil.rmtree(os.path.dirname(hook_path()), ignore_errors=True)
