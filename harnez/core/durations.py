"""The present time, and durations such as `90`, `500ms`, `1.5s` and `1h30m`."""

from __future__ import annotations

import time

_UNITS = {"w": 604800.0, "d": 86400.0, "h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001}
_MAX_TEXT_CHARS = 32
_CENTURY = 100 * 365 * 86400


def parse_duration(text: str) -> float | None:
    """Return seconds, or None when `text` is not a duration. A bare number is seconds."""
    rest = text.strip().lower()
    if not rest or len(rest) > _MAX_TEXT_CHARS:
        return None
    if not rest.strip("0123456789."):
        rest += "s"
    total, previous = 0.0, float("inf")
    while rest:
        after_number = rest.lstrip("0123456789.")
        number = rest[: len(rest) - len(after_number)]
        rest = after_number.lstrip("wdhms")
        unit = _UNITS.get(after_number[: len(after_number) - len(rest)])
        if unit is None or unit >= previous or not number.replace(".", "", 1).isdigit():
            return None
        total, previous = total + float(number) * unit, unit
    return total if total <= _CENTURY else None


def format_duration(seconds: float) -> str:
    """Write a duration, to the millisecond, so that `parse_duration` reads it back."""
    milliseconds = round(seconds * 1000)
    if milliseconds < 1000:
        return f"{milliseconds}ms" if milliseconds else "0"
    if milliseconds < 120_000:
        return f"{milliseconds / 1000:g}s"
    hours, rest = divmod(milliseconds, 3_600_000)
    minutes, rest = divmod(rest, 60_000)
    parts = ((hours, "h"), (minutes, "m"), (rest / 1000, "s"))
    return "".join(f"{amount:g}{unit}" for amount, unit in parts if amount)


def now() -> int:
    """Return microseconds since 1970, the unit of every stored time."""
    return time.time_ns() // 1000
