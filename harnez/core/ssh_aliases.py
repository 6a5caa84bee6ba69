"""Find the repository behind a remote whose host is an alias, as in `git@work:team/api`."""

import os
from collections.abc import Collection
from fnmatch import fnmatchcase

from harnez.core.errors import HarnezError
from harnez.core.files import read_text
from harnez.core.project import remote_id

_COMMON_HOSTS = ("github.com", "gitlab.com", "bitbucket.org")


def real_id(remote: str, known_ids: Collection[str], known_hosts: Collection[str] = ()) -> str:
    """Return the project id of `remote`, with the host's real name in place of an alias.

    ~/.ssh/config gives that name. An alias that it lacks stands for the host of the one known
    project that has the same path.
    """
    host, _, path = remote.lower().partition("/")
    is_alias = "." not in host or not host.rpartition(".")[2].isalnum()  # work, github.com-work
    if real_host := _host_name(host):
        # A real name may be given an address there, by which nobody else knows the project.
        found = remote_id(f"{real_host.removeprefix('ssh.')}/{path}")
        return found if is_alias or found in known_ids else remote_id(remote)
    hosts = {each for each in (*_COMMON_HOSTS, *known_hosts) if "." in each} - {host}
    others = [id_ for each in hosts if (id_ := remote_id(f"{each}/{path}")) in known_ids]
    return others[0] if is_alias and len(others) == 1 else remote_id(remote)


def _host_name(alias: str) -> str | None:
    try:
        config = read_text(os.path.expanduser("~/.ssh/config"))
    except (OSError, HarnezError):
        return None
    applies = False
    for line in config.lower().replace("=", " ").replace('"', "").splitlines():
        match line.split():
            case ["host", *patterns]:
                fitting = [each for each in patterns if fnmatchcase(alias, each.lstrip("!"))]
                applies = bool(fitting) and not any(each.startswith("!") for each in fitting)
            case ["match", *_]:
                applies = False
            case ["hostname", name, *_] if applies:
                return name.replace("%h", alias)
    return None
