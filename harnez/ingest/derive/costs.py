"""Split the tokens of each model request evenly among the calls that it made, and price them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from importlib.util import find_spec
from typing import TYPE_CHECKING

from harnez.calls.call import Call
from harnez.calls.stored_event import StoredEvent
from harnez.store.schema import read_meta, write_meta
from harnez.store.sql import Connection, Row, select
from harnez.store.tables import insert_rows

if TYPE_CHECKING:
    from decimal import Decimal

    from genai_prices.types import ModelInfo, Tier, TieredPrices


_FIRST_DAY = date(1970, 1, 1).toordinal()
_MICROSECONDS_A_DAY = 86_400_000_000

_STAMP_KEY = "prices"
_KINDS = ("input", "cache_read", "cache_write", "output")
# What gateways put around a model's name, as in `us.anthropic.claude-…-v1:0` and `claude-…[1m]`.
_DECORATION = re.compile(r"^(.*/)?(([a-z]+\.)?anthropic\.)?|(-v\d+:\d+|@\w+|\[\w+\])$")


def add_costs(calls: list[Call], prices: list[Row]) -> None:
    """Give calls their tokens and cost. They are in order of time; `prices` is `load_prices`'s."""
    requests = defaultdict(list)
    for call in calls:
        if call.request is not None:
            requests[call.own_session, call.request].append(call)
    by_model = defaultdict(list)
    for price in prices:
        if price["first_day"] and price["input_usd"] is not None:
            by_model[price["model"]].append(price)
    for made in requests.values():
        counts = [each.request_tokens for each in made]
        tokens = tuple(map(max, *counts)) if len(made) > 1 else counts[0]
        if (total := sum(tokens)) > 0:
            for position, call in enumerate(made, 1):
                call.tokens = (total + len(made) - position) // len(made)
                usd = _price(tokens, call.started_at, by_model[call.model])
                call.cost_usd = None if usd is None else usd / 1e6 / len(made)


def _price(tokens: tuple[int, ...], at: int, prices: list[Row]) -> float | None:
    day = date.fromordinal(_FIRST_DAY + at // _MICROSECONDS_A_DAY)
    fresh, read, written, output = tokens
    for price in prices:
        is_in_tier = price["above"] < fresh + read + written <= price["up_to"]
        if is_in_tier and price["first_day"] <= day < price["end_day"]:
            return float(
                fresh * price["input_usd"]
                + read * price["cache_read_usd"]
                + written * price["cache_write_usd"]
                + output * price["output_usd"]
            )
    return None


def load_prices(db: Connection, events: list[StoredEvent]) -> list[Row]:
    """Return `internal.prices`, with rows for the events' models; one without a price gets NULLs.

    The table is a copy of what genai-prices knows, which is too slow to load for each batch.
    """
    counted = {event.ref for event in events if event.request}
    models = {event.model for event in events if event.model and event.ref in counted}
    if not models:
        return []
    if read_meta(db).get(_STAMP_KEY) != (stamp := _library_stamp()):
        db.execute("DELETE FROM internal.prices")
        write_meta(db, _STAMP_KEY, stamp)
    known = select(db, "FROM internal.prices")
    if missing := sorted(models - {row["model"] for row in known}):
        insert_rows(db, "prices", [row for model in missing for row in price_rows(model)])
        return select(db, "FROM internal.prices")
    return known


def _library_stamp() -> str:
    spec = find_spec("genai_prices")
    found = os.stat(spec.origin) if spec and spec.origin else None
    return f"{found.st_ino} {found.st_mtime_ns}" if found else ""


def price_rows(model: str) -> Iterator[Row]:
    """Yield a row for each span of days and each tier, in dollars for a million tokens."""
    if not (info := _find(model)):
        yield {"model": model}
        return
    conditions = info.prices if isinstance(info.prices, list) else []
    changes = {getattr(each.constraint, "start_date", date.min) for each in conditions}
    days = sorted({date.min, *changes})
    for first_day, end_day in zip(days, [*days[1:], date.max], strict=True):
        prices = info.get_prices(datetime.combine(first_day, time(12), UTC))
        rates = {kind: getattr(prices, f"{kind}_mtok") for kind in _KINDS}
        rates = {kind: prices.input_mtok if rate is None else rate for kind, rate in rates.items()}
        starts = sorted({tier.start for rate in rates.values() for tier in _tiers(rate)})
        for above, up_to in zip([-1, *starts], [*starts, 1 << 40], strict=True):
            span = {"first_day": first_day, "end_day": end_day, "above": above, "up_to": up_to}
            usd = {f"{kind}_usd": _rate_above(above, rate) for kind, rate in rates.items()}
            yield {"model": model, **span, **usd}


def _find(model: str) -> "ModelInfo | None":
    from genai_prices import Usage, calc_price

    for name in (model, _DECORATION.sub("", model)):
        try:
            return calc_price(Usage(input_tokens=0), name).model
        except (LookupError, ValueError):
            continue
    return None


def _tiers(rate: object) -> list["Tier"]:
    return getattr(rate, "tiers", [])


def _rate_above(tokens: int, rate: "Decimal | TieredPrices | None") -> float | None:
    reached = [tier.price for tier in _tiers(rate) if tier.start <= tokens]
    price = reached[-1] if reached else getattr(rate, "base", rate)
    return None if price is None else float(price)  # type: ignore[arg-type]
