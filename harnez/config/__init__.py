"""Settings: `schema` declares them, `load` reads and checks them, `cached` serves the hot path."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DEFAULTS: dict[str, Any] = {
    "exec.timeout": 60.0,
    "rating.enabled": None,
    "tickets.pattern": None,
    "tickets.link": None,
    "tips.enabled": True,
    "tips.briefing": True,
    "tips.verdict": True,
    "tips.quiet_calls": 40,
    "tips.quiet_minutes": 40,
    "report.timezone": None,
    "daemon.autostart": True,
    "lessons.dir": ".harnez/lessons",
    "privacy.record": True,
    "privacy.store_commands": True,
    "privacy.exclude_projects": [],
    "projects.folders": {},
    "prices.models": {},
}
"""The settings that the hot path reads, which cannot load the schema. The schema uses these."""
