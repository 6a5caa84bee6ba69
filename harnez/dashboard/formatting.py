"""Write figures and recorded text for a page."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime

from markupsafe import Markup

from harnez.core.text import counted, printable, shell_quote, short_count, without_escapes
from harnez.reports.values import dollars, lost_price
from harnez.store.sql import Row

DASH = "\N{EN DASH}"
_LEADING_CD = re.compile(r"""^cd ("[^"$`]*"|'[^']*'|[\w~./@+-]+)[ \t]*(&&|;|\n)\s*(?=\S)""")


def count(value: int | None) -> str:
    return f"{value or 0:,}"


def percent(rate: float | None) -> str:
    return DASH if rate is None else f"{rate:.1%}"


def tokens(value: int | None) -> str:
    return DASH if value is None else short_count(value)


def elapsed(milliseconds: float | None) -> str:
    if milliseconds is None:
        return DASH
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
        return DASH
    shown = local(moment)
    year = "" if shown.year == datetime.now().year else f" {shown.year}"
    return f"{shown:%b} {shown.day}{year}, {shown:{'%H:%M:%S' if seconds else '%H:%M'}}"


def words(name: str | None) -> str:
    return (name or "").replace("_", " ")


def time_bound(text: str) -> str:
    """Write the value of `since` or `until` as local time if it is a moment with a zone."""
    try:
        moment = datetime.fromisoformat(text)
        return when(moment.astimezone(UTC)) if moment.tzinfo else text
    except (ValueError, OverflowError):
        return text


def call_text(call: Row) -> str:
    """Say what a call was: its command, or its tool and file."""
    name = call["task"] or call["tool"]
    return short_command(call["command"] or f"{name} {call['target'] or ''}".strip())


def short_command(command: str) -> str:
    """Put a command on one line, without a `cd` in front, whose path would fill that line."""
    return _LEADING_CD.sub("… ", command).strip().replace("\n", " ↵ ")


def rate_command(call: Row) -> str:
    """Return a command that rates a failure, and that a shell can run as it is."""
    tool = call.get("program") or call["tool"]
    return f"harnez rate {shell_quote(tool)} 2 'it failed' --call {shell_quote(call['id'])}"


def apply_command(line: Row, filters: Mapping[str, str], folder: str | None) -> str:
    """Return the command that applies a line. Under other filters that line may not exist."""
    options = {**filters, "from": folder}
    # The command has no such option, and needs no project but the one in which it runs.
    wanted = [(k, v) for k, v in options.items() if v and k not in ("signature", "project")]
    flags = "".join(f" --{key} {shell_quote(value)}" for key, value in wanted)
    return f"harnez advise --apply {line['id']}{flags}"


def visible(value: object) -> object:
    """Spell out control characters, so that recorded text cannot reorder or hide what is shown."""
    if isinstance(value, str) and not isinstance(value, Markup):
        lines = value.replace("\r\n", "\n").expandtabs(4).split("\n")
        return "\n".join(map(printable, lines))
    return DASH if value is None else value


FILTERS: dict[str, Callable[..., str]] = {
    function.__name__: function
    for function in (
        *(count, counted, percent, tokens, dollars, elapsed, when, words, time_bound),
        *(apply_command, call_text, lost_price, rate_command, short_command, without_escapes),
    )
}
"""What a template can write after a `|`."""
