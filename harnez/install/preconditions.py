"""Check what the hooks need: a client of a supported version, and a Python with our libraries."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from packaging.version import Version

from harnez.core import launcher, paths
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.hosts import HOSTS, adapter, adapters
from harnez.hosts.base import Host
from harnez.hosts.settings import read_settings, setting
from harnez.journal.installs import active_installs

_VERSION = re.compile(r"\d{1,9}\.\d{1,9}\.\d{1,9}")
_ANSWER_TIMEOUT = 30
_MAX_PACKAGE_DEPTH = 3
_NEEDED = ("click", "duckdb", "msgspec", "psutil", "regex", "tree_sitter", "tree_sitter_bash")
# It searches where `entry.py` does.
_LIST_MISSING = (
    "import importlib.util, sys; sys.path.append(sys.argv[1]); "
    "print(*(name for name in sys.argv[2:] if not importlib.util.find_spec(name)))"
)


def is_present(host: Host) -> bool:
    return os.path.isdir(host.home()) or bool(shutil.which(host.program))


def supported_hosts(host_id: str | None, *, any_version: bool) -> dict[Host, str | None]:
    """Return the hosts to install into, each with its client's version if that was checked.

    Without `host_id`, take each host that is present, and warn of those that are too old.
    """
    hosts = [adapter(host_id)] if host_id else list(filter(is_present, adapters()))
    if not hosts:
        problem = f"no agent was found here. Name one: {', '.join(HOSTS)}."
        raise HarnezError(Instruction("harnez install", "HOST", problem))
    if missing := list(missing_libraries()):
        raise HarnezError(*missing)
    supported, refusals = {}, []
    for host in hosts:
        # An old client may not load a plugin at all, so the person is warned of that either way.
        version = None if any_version and not host.install.plugin else client_version(host)
        if refusal := _refusal(host, version, any_version):
            refusals.append(refusal)
        else:
            supported[host] = version
    if not supported:
        raise HarnezError(*refusals)
    for refusal in refusals:
        warn(refusal)
    return supported


def _refusal(host: Host, version: str | None, any_version: bool) -> Instruction | None:
    """Return why this version gets no install, or None. Warn of what does not stop one."""
    if untested := too_new(host, version):
        warn(untested)
    if version is None or is_supported(host, version):
        return None
    is_installed = any(each.host == host.id for each in active_installs())
    # A plugin is harmless there, unlike the hooks that it replaces.
    if any_version or (is_installed and host.install.plugin):
        warn(too_old(host, version, "Update it."))
        return None
    fix = "Nothing was written for it. Update it; if you run another copy, add --any-version."
    if is_installed:
        fix = f"An earlier install is still there: update, or run `harnez uninstall {host.id}` now."
    return too_old(host, version, fix)


def client_version(host: Host) -> str | None:
    """Return the version of a host's client, or None if it is not found or does not say."""
    program = shutil.which(host.program) or next(
        filter(shutil.which, host.install.own_programs()), None
    )
    if program is None:
        return None
    # Some clients take seconds to answer. One that updates itself can outgrow its package.
    packaged = _packaged_version(host, program)
    if packaged and is_supported(host, packaged):
        return packaged
    return _ask_version(program) or packaged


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
    found, tested = _VERSION.search(version or ""), host.install.newest_tested_major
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
        with suppress(HarnezError):
            package = read_settings(str(folder / "package.json"))
            found = _VERSION.match(str(setting(package, "version")))
            if found and setting(package, "name") == host.install.package:
                return found[0]
    return None


def _ask_version(program: str) -> str | None:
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


def missing_libraries() -> Iterator[Instruction]:
    """Yield a problem if hooks, which start Python without its settings, would lack libraries."""
    argv = [launcher.PYTHON, "-I", "-c", _LIST_MISSING, os.path.dirname(paths.PACKAGE)]
    done = subprocess.run(
        [*argv, *_NEEDED], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if missing := done.stdout.split():
        problem = (
            f"hooks start this Python by itself, and it then lacks {', '.join(missing)}: only "
            "PYTHONPATH or the `harnez` script adds them, as under Nix. There would be no time "
            "limit and no daemon. Put harnez in an environment with its libraries, as "
            "`uv tool install` and Nix's `python3.withPackages` do."
        )
        yield Instruction(launcher.PYTHON, "libraries", problem)
