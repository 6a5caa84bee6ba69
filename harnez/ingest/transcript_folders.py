"""Find the folders in which a host keeps transcripts."""

import os
from collections.abc import Iterator
from contextlib import suppress

from harnez.core.errors import HarnezError
from harnez.core.project import find_project
from harnez.hosts.base import Host
from harnez.hosts.reading import is_below
from harnez.hosts.settings import read_settings, setting
from harnez.journal.installs import load_installs


def transcript_folders(host: Host, *, is_import: bool = False) -> list[tuple[str, str]]:
    """Return each folder with a glob for its files, in every config folder that has harnez.

    An import also looks where harnez has been removed, and in the project at hand.
    """
    installs = [i for i in load_installs() if i.host == host.id and (is_import or not i.removed_at)]
    own = host.home()
    hooks_file = os.sep + os.path.relpath(host.settings_path(None), own)
    paths = [install.settings_path for install in installs if not install.project_root]
    homes = [own, *(path.removesuffix(hooks_file) for path in paths if path.endswith(hooks_file))]
    folders = [
        (home + folder.removeprefix(own) if is_below(folder, own) else folder, pattern)
        for home in homes
        for folder, pattern in host.history.folders()
    ]
    if host.history.folder_setting:
        roots = [install.project_root for install in installs if install.project_root]
        here = [find_project().root] if is_import else []
        # A cloned repository is not the user, so its settings count only where harnez is installed.
        readers = [(home, [*roots, *here]) for home in homes]
        readers += [(os.path.join(root, f".{host.id}"), [root]) for root in roots]
        for config_folder, bases in readers:
            for chosen in _chosen(host, config_folder, bases):
                folders += host.history.chosen_folders(chosen)
    return list(dict.fromkeys(folders))


def _chosen(host: Host, config_folder: str, bases: list[str]) -> Iterator[str]:
    """Yield the folder that some settings name. A relative one lies in each of `bases`."""
    with suppress(HarnezError):  # The host cannot read such settings either.
        settings = read_settings(os.path.join(config_folder, "settings.json"))
        chosen = setting(settings, *host.history.folder_setting)
        if isinstance(chosen, str) and chosen and "\0" not in chosen:
            chosen = os.path.expanduser(chosen)
            for base in [os.sep] if os.path.isabs(chosen) else bases:
                yield os.path.normpath(os.path.join(base, chosen))
