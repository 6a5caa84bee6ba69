"""Give calls their part of their request's tokens and cost, and the tokens that they carry."""

from collections import defaultdict
from datetime import date

from harnez.calls.call import Call, Usage
from harnez.calls.event import Event
from harnez.calls.merge import usage_in
from harnez.core.grouping import grouped
from harnez.ingest.derive.prices import Prices

_FIRST_DAY = date(1970, 1, 1).toordinal()
_MICROSECONDS_A_DAY = 86_400_000_000

_CHARS_PER_TOKEN = 4
_MIN_COMPACTED_TOKENS = 30_000

_Conversation = tuple[str, str | None]
"""A session, and the subagent in it."""


def add_costs(calls: list[Call], events: list[Event], prices: Prices) -> None:
    """Split each request's tokens and cost evenly among its calls, which are in order of time."""
    requests = grouped((call for call in calls if call.usage), lambda c: (c.own_session, c.request))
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


def add_carried_tokens(calls: list[Call], events: list[Event]) -> None:
    """Estimate what each call's result costs by being sent again with every later request."""
    times: dict[_Conversation, dict[str, int]] = defaultdict(dict)
    compactions = set()
    for event in events:
        if name := (event.id if event.is_compaction else event.request):
            known, at = times[event.own_session, event.subagent_id], event.started_at or event.ts
            known[name] = min(known.get(name, at), at)
            if event.is_compaction:
                compactions.add(name)
    for conversation, made in grouped(calls, lambda c: (c.own_session, c.subagent_id)).items():
        known = times[conversation]
        latest_first = sorted(known, key=lambda name: (known[name], name), reverse=True)
        _count_back(latest_first, grouped(made, lambda call: call.request or ""), compactions)


def _count_back(names: list[str], made: dict[str, list[Call]], compactions: set[str]) -> None:
    """Walk back through a conversation's requests and compactions, and count the later requests."""
    later = next_size = 0
    for name in names:
        if name in compactions:
            later = next_size = 0
            continue
        if calls := made.get(name):
            size = max((c.usage.tokens - c.usage.output for c in calls if c.usage), default=0)
            # Not every host records a compaction. But after one, the input is far smaller.
            if size >= _MIN_COMPACTED_TOKENS and 0 < next_size < size / 2:
                later = 0
            next_size = size or next_size
            for call in calls:
                if call.output_chars is not None:
                    call.carried_tokens = call.output_chars * later // _CHARS_PER_TOKEN
        later += 1
