"""Run harnez on Linux without what macOS lacks: /proc, a subreaper, and a signal's sender."""

import shlex
import shutil
import subprocess
import sys
from functools import cache

from tests.later_release import LaterRelease

# psutil does on macOS with system calls what it needs /proc for here.
_PATCH = """
import psutil
psutil.PROCFS_PATH = {!r}
IS_MACOS = True
assert not HAS_PROC
"""
_PROGRAM = """#!/bin/sh
[ -e /proc/self ] || exec {harnez} "$@"
exec unshare -rm sh -c 'mount --rbind /proc "$0" && mount -t tmpfs none /proc && exec "$@"' \\
  {proc} {harnez} "$@"
"""


@cache
def can_hide_proc():
    probe = ["unshare", "-rm", "mount", "-t", "tmpfs", "none", "/proc"]
    is_linux = sys.platform == "linux" and shutil.which("unshare")
    return bool(is_linux) and not subprocess.run(probe, capture_output=True).returncode


def like_macos(harnez, more=""):
    """From now on `harnez` runs such a copy. `more` is code that injects further errors."""
    copy = _make_copy(harnez, harnez.root, more)
    _use_copy(harnez, harnez.root)
    return copy


def like_macos_shared(harnez):
    """As `like_macos`, with one copy for all the tests that leave it as it is."""
    folder = harnez.cache / "like-macos"
    if not folder.exists():
        _make_copy(harnez, folder)
    _use_copy(harnez, folder)


def _make_copy(harnez, folder, more=""):
    proc = folder / "proc"
    proc.mkdir(parents=True)
    copy = LaterRelease(harnez, folder / "later")
    copy.add("core/platform.py", _PATCH.format(str(proc)) + more)
    text = _PROGRAM.format(proc=proc, harnez=shlex.join(map(str, copy.argv)))
    harnez.write(folder / "bin/harnez", text).chmod(0o755)
    return copy


def _use_copy(harnez, folder):
    harnez.program = folder / "bin/harnez"
    harnez.env["PATH"] = f"{harnez.program.parent}:{harnez.env['PATH']}"
