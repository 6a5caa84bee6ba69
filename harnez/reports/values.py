"""Write a row's values in the same way for the command line, the dashboard and MCP."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from harnez.core.text import short_count


def dollars(value: float) -> str:
    return f"${value:.4f}" if 0 < value < 0.1 else f"${value:,.2f}"


def lost_price(row: Mapping[str, Any]) -> str:
    """Say what a row's `lost_tokens` cost, and how many of them have no price."""
    if row["lost_usd"] is None:
        return "no price is known"
    unpriced = row["unpriced_lost_tokens"]
    left_out = f", without {short_count(unpriced)} unpriced tokens" if unpriced else ""
    return f"{dollars(row['lost_usd'])} at list prices{left_out}"


def plain(value: Any) -> Any:
    """Turn a value from DuckDB into one that JSON can hold. Times are ISO 8601 in UTC."""
    if isinstance(value, datetime):
        moment = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
        return moment.isoformat(timespec="milliseconds") + "Z"
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)


def project_labels(rows: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """Return, by `project_id`, each row's `project`, with the id if another has that name."""
    names = {row["project_id"]: row["project"] for row in rows if row["project"]}
    uses = Counter(name.lower() for name in names.values())
    return {
        id_: f"{name} ({id_})" if uses[name.lower()] > 1 else name for id_, name in names.items()
    }
