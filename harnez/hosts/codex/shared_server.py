"""Codex's screens hand their chats to one server, which keeps the first screen's environment."""

from __future__ import annotations

import os

from harnez.core import platform
from harnez.core.environment import is_true

_ALONE = "For one session without harnez, run `HARNEZ_DISABLE=1 codex --no-daemon`."


def disable_notice(is_disabled: bool) -> str | None:
    servers = (
        words for words in map(platform.command_line, platform.ancestors()) if _is_codex(words)
    )
    nearest = next(servers, [])
    if "app-server" not in nearest or not any(word.startswith("unix://") for word in nearest):
        return None
    if is_disabled:
        return (
            "harnez is off in every Codex session, since their shared server was started with "
            f"HARNEZ_DISABLE. To turn it on, run `codex app-server daemon stop`. {_ALONE}"
        )
    if any(map(_is_disabled_screen, platform.pids())):
        return (
            "harnez records this session: HARNEZ_DISABLE is set for a Codex screen, but cannot "
            f"reach their shared server. {_ALONE}"
        )
    return None


def _is_codex(words: list[str]) -> bool:
    return bool(words) and os.path.basename(words[0]).startswith("codex")


def _is_disabled_screen(pid: int) -> bool:
    words = platform.command_line(pid)
    if not _is_codex(words) or {"--no-daemon", "exec", "app-server"}.intersection(words):
        return False
    return is_true(platform.environment(pid).get("HARNEZ_DISABLE"))
