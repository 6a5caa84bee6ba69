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
    proc = harnez.root / "proc"
    proc.mkdir()
    copy = LaterRelease(harnez).add("core/platform.py", _PATCH.format(str(proc)) + more)
    text = _PROGRAM.format(proc=proc, harnez=shlex.join(map(str, copy.argv)))
    harnez.program = harnez.write(harnez.root / "bin/harnez", text)
    harnez.program.chmod(0o755)
    harnez.env["PATH"] = f"{harnez.program.parent}:{harnez.env['PATH']}"
    return copy
