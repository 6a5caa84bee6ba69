"""Word a cost, with the tokens that it leaves out."""

from collections.abc import Mapping
from typing import Any

from harnez.core.text import short_count


def dollars(value: float) -> str:
    return f"${value:.4f}" if 0 < value < 0.1 else f"${value:,.2f}"


def lost_price(row: Mapping[str, Any]) -> str:
    """Return what a row's `lost_tokens` cost."""
    if row["lost_usd"] is None:
        return "no price is known"
    unpriced = row["unpriced_lost_tokens"]
    left_out = f", without {short_count(unpriced)} unpriced tokens" if unpriced else ""
    return f"{dollars(row['lost_usd'])} at list prices{left_out}"
