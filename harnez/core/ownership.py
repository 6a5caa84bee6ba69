"""Explain a refused file by its owner, as when root and a user share one home."""

from __future__ import annotations

import os

from harnez.core.text import shell_quote


def owner_problem(path: str, top: str | None = None) -> str | None:
    """Give the cause and the fix if `path`, or the folder that hides it, is another user's.

    `top` is a folder around it that should be this user's throughout.
    """
    path = os.path.abspath(path)
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    owner, user = os.lstat(path).st_uid, os.geteuid()
    is_in_top = top is not None and f"{path}/".startswith(f"{top}/")
    if owner == user or not (is_in_top or path.startswith(os.path.expanduser("~/"))):
        return None
    return (
        f"{path} belongs to {_name(owner)}, who has used this home too, perhaps through sudo. Run "
        f"`sudo chown -R {_name(user)} {shell_quote(top if top and is_in_top else path)}`, and "
        "give each user a HOME or HARNEZ_HOME of their own."
    )


def _name(uid: int) -> str:
    import pwd

    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)
