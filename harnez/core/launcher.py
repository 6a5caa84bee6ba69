"""How a shell, a hook or an MCP entry starts this installation of harnez.

A host's settings may be committed, or shared by two homes, so they name only the *launcher*: two
files in the user's home. Those are outside the store, since a host may not pass on the variables
that move that, and a sandboxed command may be allowed to write there.
"""

import os
import shlex
import sys

from harnez.core import paths
from harnez.core.files import read_text, remove, write_atomically
from harnez.core.text import shell_quote

PYTHON = sys.executable
ENTRY = os.path.join(paths.PACKAGE, "entry.py")
SCRIPT = os.path.join(os.path.dirname(PYTHON), "harnez")

ISOLATED = f"{shell_quote(PYTHON)} -I -S {shell_quote(ENTRY)}"
"""Through the console script, a project's PYTHONPATH or PYTHONHOME could break every call."""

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


def typed_name() -> str:
    """Return what an agent must type to run harnez."""
    folders = os.environ.get("PATH", "").split(":")
    if any(os.access(os.path.join(folder, "harnez"), os.X_OK) for folder in folders if folder):
        return "harnez"
    return full_name()


def full_name() -> str:
    """Return what runs harnez whatever the PATH."""
    return shell_quote(SCRIPT) if os.access(SCRIPT, os.X_OK) else f"{shell_quote(PYTHON)} -m harnez"


def own_command(*arguments: str) -> list[str]:
    """Return a command that runs this harnez, out of reach of a project's Python settings."""
    return [PYTHON, "-I", "-S", ENTRY, *arguments]


def hook_path() -> str:
    return os.path.expanduser(f"~/{_FOLDER}/hook.sh")


def program_path() -> str:
    return os.path.expanduser(f"~/{_FOLDER}/harnez")


def write(python: str = PYTHON, hooks: str = HOOKS_FOLDER) -> None:
    """Point the launcher at this installation."""
    paths.make_private_dir(os.path.dirname(program := program_path()))
    names = {"python": python, "hooks": hooks, "script": SCRIPT}
    text = _HOOK.format(relink=RELINK, **{key: shell_quote(name) for key, name in names.items()})
    write_atomically(hook_path(), os.fsencode(text), mode=0o600)
    draft = f"{program}.{os.getpid()}"
    remove(draft)
    if os.access(SCRIPT, os.X_OK):
        os.symlink(SCRIPT, draft)  # Once that is gone, a shell looks further.
    else:
        script = f'#!/bin/sh\nexec {ISOLATED} "$@"\n'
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
    import shutil  # It is slow to load, and every hook loads this module.

    shutil.rmtree(os.path.dirname(hook_path()), ignore_errors=True)
