"""The project's committed rules, for an agent whose session starts."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.hosts.base import HookEvent, Host
    from harnez.journal.context import ProjectContext


def rules_for_session(host: Host, hook: HookEvent, context: ProjectContext) -> str | None:
    return None
