"""Split the tokens of each model request evenly among the calls that it made, and price them."""

from collections import defaultdict
from datetime import date

from harnez.calls.call import Call
from harnez.store.sql import Row

_FIRST_DAY = date(1970, 1, 1).toordinal()
_MICROSECONDS_A_DAY = 86_400_000_000


def add_costs(calls: list[Call], prices: list[Row]) -> None:
    """`calls` are in order of time. `prices` are rows of `internal.prices`."""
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
