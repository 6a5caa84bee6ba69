"""Split the tokens of each model request evenly among the calls that it made, and price them."""

from collections import defaultdict
from datetime import date

from harnez.calls.call import Call, Usage
from harnez.calls.merge import usage_in
from harnez.calls.stored_event import StoredEvent
from harnez.ingest.derive.prices import Prices

_FIRST_DAY = date(1970, 1, 1).toordinal()
_MICROSECONDS_A_DAY = 86_400_000_000


def add_costs(calls: list[Call], events: list[StoredEvent], prices: Prices) -> None:
    """Give calls their tokens and cost. They are in order of time."""
    requests = defaultdict(list)
    for call in calls:
        if call.usage:
            requests[call.own_session, call.request].append(call)
    # A further model that worked within a request, such as an advisor, has an event and no row.
    further: dict[tuple[str, str | None], dict[str | None, Usage]] = defaultdict(dict)
    for event in events:
        if event.started_at is None and event.request and event.model and not event.tool:
            known, usage = further[event.own_session, event.request], usage_in(event)
            known[event.ref] = max(known.get(event.ref, usage), usage)
    for key, made in requests.items():
        # Each call repeats its request's counts, which grow while the answer is written.
        own = max(call.usage for call in made if call.usage)
        parts = [own, *further[key].values()] if key in further else [own]
        if (total := sum(part.tokens for part in parts)) > 0:
            costs = [_cost(part, made[0].started_at, prices) for part in parts]
            usd = None if None in costs else sum(filter(None, costs)) / len(made)
            for position, call in enumerate(made, 1):
                call.tokens, call.cost_usd = (total + len(made) - position) // len(made), usd


def _cost(usage: Usage, at: int, prices: Prices) -> float | None:
    """Return dollars by the user's price, else the host's own figure, else by the list price."""
    price = prices.users(usage.tariff)
    if not price and usage.host_cost_usd:
        return usage.host_cost_usd
    day = date.fromordinal(_FIRST_DAY + at // _MICROSECONDS_A_DAY)
    if not (price := price or prices.listed(usage.tariff, day, usage.tokens - usage.output)):
        return None
    millionths = (
        usage.input * price["input_usd"]
        + usage.cache_read * price["cache_read_usd"]
        + (usage.cache_write - usage.cache_write_1h) * price["cache_write_usd"]
        + usage.cache_write_1h * price["cache_write_1h_usd"]
        + usage.output * price["output_usd"]
    )
    return float(millionths) / 1e6
