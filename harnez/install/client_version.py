"""Find the version of a host's client, and tell whether harnez's hooks are fit for it."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from packaging.version import Version

from harnez.core.errors import HarnezError, Instruction
from harnez.core.files import read_text
from harnez.hosts.base import Host

_VERSION = re.compile(r"\d{1,9}\.\d{1,9}\.\d{1,9}")
_ANSWER_TIMEOUT = 30
_MAX_PACKAGE_DEPTH = 3


def client_version(host: Host) -> str | None:
    """Return None if the client is not to be found, or does not say."""
    program = shutil.which(host.program) or next(
        filter(shutil.which, host.install.own_programs()), None
    )
    if program is None:
        return None
    # Some clients take seconds to answer. One that updates itself can outgrow its package.
    packaged = _packaged_version(host, program)
    return packaged if packaged and is_supported(host, packaged) else _asked(program) or packaged


def is_supported(host: Host, version: str) -> bool:
    found = _VERSION.search(version)
    return not found or Version(found[0]) >= Version(host.install.min_version)


def too_old(host: Host, version: str, fix: str) -> Instruction:
    text = (
        f"{host.title} {version} is too old; harnez needs {host.install.min_version} or later. "
        f"{host.install.old_client_risk} {fix}"
    )
    return Instruction(host.program, "version", text)


def too_new(host: Host, version: str | None) -> Instruction | None:
    """Return a warning if the client's major version is higher than any that is tested."""
    found, tested = _VERSION.search(version or ""), host.install.newest_tested_major()
    if not found or tested is None or Version(found[0]).major <= tested:
        return None
    text = (
        f"{host.title} {found[0]} is newer than any that this harnez was tested with ({tested}.x), "
        "so calls may get no row, tip or time limit. Upgrade harnez, or run `harnez doctor` after "
        "a session to see whether it works."
    )
    return Instruction(host.program, "version", text)


def too_old_for_route(host: Host, route: str, version: str | None) -> Instruction | None:
    needed = host.install.min_version_for_shell if route == "shell" else None
    if not (needed and version) or Version(version) >= Version(needed):
        return None
    text = (
        f"on {host.title} {version} the shell route would stop no command; it needs {needed} or "
        f"later. Update it, or run `harnez install {host.id} --route observe`."
    )
    return Instruction(host.program, "version", text)


def _packaged_version(host: Host, program: str) -> str | None:
    for folder in Path(os.path.realpath(program)).parents[:_MAX_PACKAGE_DEPTH]:
        try:
            package = json.loads(read_text(folder / "package.json"))
            if package["name"] == host.install.package and (
                found := _VERSION.match(package["version"])
            ):
                return found[0]
        except (OSError, HarnezError, ValueError, KeyError, TypeError):
            continue
    return None


def _asked(program: str) -> str | None:
    try:
        done = subprocess.run(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_ANSWER_TIMEOUT,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = _VERSION.search(done.stdout.decode(errors="replace"))
    return found[0] if found and not done.returncode else None
