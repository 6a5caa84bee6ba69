"""Find the price of a model: the user's own, or else a list price from genai-prices."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time
from fnmatch import fnmatchcase
from importlib.util import find_spec
from typing import TYPE_CHECKING

from harnez.calls.call import Tariff
from harnez.config.stamps import users_prices
from harnez.store.schema import read_meta, write_meta
from harnez.store.sql import Connection, Row, insert_rows, select

if TYPE_CHECKING:
    from decimal import Decimal

    from genai_prices.types import ModelInfo, TieredPrices

KINDS = ("input", "cache_read", "cache_write", "cache_write_1h", "output")
_STAMP_KEY = "prices"
_ALWAYS = {"first_day": date.min, "end_day": date.max, "above": -1, "up_to": 1 << 40}
# What gateways put around a model's name, as in `us.anthropic.claude-…-v1:0` and `claude-…[1m]`.
_DECORATION = re.compile(r"^(.*/)?(([a-z]+\.)?anthropic\.)?|(-v\d+:\d+|@\w+|\[\w+\])$")
_FREE_MODEL = re.compile(r"[-:]free$")
_LOCAL_PROVIDER = re.compile(r"llama[-_.]?cpp|ollama|lm[-_]?studio|vllm|mlx|local|^oss$")
# As in Ollama's `deepseek-r1:14b`, or the name of a file of weights.
_LOCAL_MODEL = re.compile(r":(latest|e?[\d.x]+[bm]\b)|gguf")


class Prices:
    """`internal.prices` is a copy of what genai-prices knows, which is slow to load."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._users = users_prices()
        self._listed: dict[Tariff, list[Row]] | None = None

    def users(self, tariff: Tariff) -> Row | None:
        """Return the user's price for a model. The longest pattern that fits counts."""
        if not self._users:
            return None
        provider, model, tier = tariff
        names = [model, f"{provider}/{model}"]
        names += [f"{name}@{tier}" for name in names if tier]
        for pattern in sorted(self._users, key=len, reverse=True):
            if any(fnmatchcase(name.lower(), pattern.lower()) for name in names):
                return _in_dollars(self._users[pattern])
        return None

    def listed(self, tariff: Tariff, day: date, input_tokens: int) -> Row | None:
        """Return the list price of a request, in dollars for a million tokens of each kind."""
        if self._listed is None:
            self._listed = self._load()
        if tariff not in self._listed:
            rows = self._listed[tariff] = list(price_rows(tariff))
            key = dict(zip(("provider", "model", "service_tier"), tariff, strict=True))
            insert_rows(self._db, "prices", [{**key, **row} for row in rows] or [key])
        for row in self._listed[tariff]:
            if (
                row["first_day"] <= day < row["end_day"]
                and row["above"] < input_tokens <= row["up_to"]
            ):
                return row
        return None

    def _load(self) -> dict[Tariff, list[Row]]:
        spec = find_spec("genai_prices")
        found = os.stat(spec.origin) if spec and spec.origin else None
        stamp = f"{found.st_ino} {found.st_mtime_ns}" if found else ""
        if read_meta(self._db).get(_STAMP_KEY) != stamp:
            self._db.execute("DELETE FROM internal.prices")
            write_meta(self._db, _STAMP_KEY, stamp)
        listed: dict[Tariff, list[Row]] = defaultdict(list)
        for row in select(self._db, "FROM internal.prices"):
            # A model without a price has one row of NULLs.
            listed[row["provider"], row["model"], row["service_tier"]] += (
                [row] if row["above"] else []
            )
        return listed


def _in_dollars(rates: dict[str, float | None]) -> Row:
    """Fill in the rates that are not given. Without a price of its own, a cache costs as input."""
    given = {kind: rate for kind, rate in rates.items() if rate is not None}
    usual = {"cache_write_1h": 2 * given["input"]}
    return {f"{kind}_usd": given.get(kind, usual.get(kind, given["input"])) for kind in KINDS}


def price_rows(tariff: Tariff) -> Iterator[Row]:
    """Yield a row for each span of days and of input tokens for which a price is listed."""
    provider, model, tier = (part.lower() for part in tariff)
    is_local = bool(_LOCAL_PROVIDER.search(provider) or _LOCAL_MODEL.search(model))
    if _FREE_MODEL.search(model) or (is_local and "cloud" not in provider + model):
        yield {**_ALWAYS, **_in_dollars({"input": 0.0})}
        return
    if is_local or not (info := _find(provider, model)):
        return
    context = dict.fromkeys(("service_tier", "speed", "processing"), tier) if tier else None
    variants = [each for each in info.price_variants or () if tier in each.when.values()]
    conditions = [*(info.prices if isinstance(info.prices, list) else ()), *variants]
    days = sorted({date.min, *(getattr(c.constraint, "start_date", date.min) for c in conditions)})
    for first_day, end_day in zip(days, [*days[1:], date.max], strict=True):
        noon = datetime.combine(first_day, time(12), UTC)
        if tier and not any(not v.constraint or v.constraint.active(noon) for v in variants):
            continue  # The standard price would be a wrong one.
        prices = info.get_prices(noon, context)
        rates = {kind: getattr(prices, f"{kind}_mtok") for kind in KINDS}
        steps = sorted({step.start for r in rates.values() for step in getattr(r, "tiers", ())})
        for above, up_to in zip([-1, *steps], [*steps, _ALWAYS["up_to"]], strict=True):
            if rates["input"] is not None:
                usd = _in_dollars({kind: _rate_above(above, rate) for kind, rate in rates.items()})
                yield {
                    "first_day": first_day,
                    "end_day": end_day,
                    "above": above,
                    "up_to": up_to,
                    **usd,
                }


def _find(provider: str, model: str) -> "ModelInfo | None":
    """Look at the provider, then at the model's maker, and then at OpenRouter, which has most."""
    from genai_prices.data_snapshot import get_snapshot

    prices, plain = get_snapshot(), _DECORATION.sub("", model)
    for seller in dict.fromkeys((provider or None, None)):
        for name in (model, plain):
            with suppress(LookupError):
                return prices.find_provider_model(name, None, seller, None)[1]
    resold = prices.find_provider(None, "openrouter", None).models
    return next((info for info in resold if info.id.rpartition("/")[2] == plain), None)


def _rate_above(tokens: int, rate: "Decimal | TieredPrices | None") -> float | None:
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= tokens]
    price = reached[-1] if reached else getattr(rate, "base", rate)
    return None if price is None else float(price)  # type: ignore[arg-type]
