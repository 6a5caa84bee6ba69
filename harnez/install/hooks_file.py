"""Open the file that holds a host's hooks, of whichever kind it is."""

from harnez.core.errors import Instruction
from harnez.hosts.base import Host
from harnez.install.settings import SettingsFile
from harnez.install.shim_file import ShimFile

HooksFile = SettingsFile | ShimFile


def open_hooks_file(host: Host, project_root: str | None) -> HooksFile:
    path = host.settings_path(project_root)
    return ShimFile(path) if host.has_shim else SettingsFile(path)


def why_unreadable(host: Host, file: HooksFile) -> Instruction | None:
    return file.unreadable_by(host) if isinstance(file, SettingsFile) else None
