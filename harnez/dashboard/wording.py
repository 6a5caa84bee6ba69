"""Write figures and recorded text for a page."""

from datetime import UTC, datetime

from markupsafe import Markup

from harnez.core.text import printable

NOTHING = "\N{EN DASH}"


def count(value: int | None) -> str:
    return f"{value or 0:,}"


def percent(rate: float | None) -> str:
    return NOTHING if rate is None else f"{rate:.1%}"


def elapsed(milliseconds: float | None) -> str:
    if milliseconds is None:
        return NOTHING
    if 0 < milliseconds < 1000:
        return f"{milliseconds:.0f}ms"
    if milliseconds < 59_950:
        return f"{milliseconds / 1000:.1f}s" if milliseconds else "0s"
    minutes, seconds = divmod(round(milliseconds / 1000), 60)
    return f"{minutes}m {seconds:02}s" if minutes < 60 else f"{minutes // 60:,}h {minutes % 60:02}m"


def local(moment: datetime) -> datetime:
    return moment.replace(tzinfo=UTC).astimezone().replace(tzinfo=None)


def when(moment: datetime | None, seconds: bool = False) -> str:
    if moment is None:
        return NOTHING
    shown = local(moment)
    year = "" if shown.year == datetime.now().year else f" {shown.year}"
    return f"{shown:%b} {shown.day}{year}, {shown:{'%H:%M:%S' if seconds else '%H:%M'}}"


def words(name: str | None) -> str:
    return (name or "").replace("_", " ")


def visible(value: object) -> object:
    """Spell out control characters, so that recorded text cannot reorder or hide what is shown."""
    if isinstance(value, str) and not isinstance(value, Markup):
        lines = value.replace("\r\n", "\n").expandtabs(4).split("\n")
        return "\n".join(map(printable, lines))
    return NOTHING if value is None else value
