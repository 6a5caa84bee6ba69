"""Join sightings of one call that share no id, by session, time and command."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

# A hook starts some time after its call ended, so its times are off by up to this much.
_SLACK = 3_000_000
_NEIGHBOURS = 8


@dataclass(slots=True, eq=False)
class Seen:
    """All that is known of one call under one `ref`."""

    ref: str
    sources: list[str]
    named: bool
    digest: str | None
    began: int
    ended: int | None
    exit_code: int | None
    refused: bool
    runs_exec: bool
    is_shell: bool


Pairs = dict[Seen, Seen]


def link(sightings: list[Seen]) -> dict[str, str]:
    """Map each ref that is part of another call to that call's id.

    `sightings` are one session's, in order of their start.
    """
    calls = [seen for seen in sightings if seen.named]
    joined: dict[str, str] = {}
    for source in ("hook", "wrapper", "exec"):
        loose = [seen for seen in sightings if not seen.named and seen.sources[0] == source]
        if source == "exec":
            pairs = _inside_their_calls(loose, calls)
        else:
            pairs = _match(loose, calls, source)
        for seen, call in pairs.items():
            joined[seen.ref] = call.ref
            call.runs_exec |= seen.runs_exec
        calls += [seen for seen in loose if seen not in pairs]
        calls.sort(key=lambda call: (call.began, call.ref))
    return joined


def _match(loose: list[Seen], calls: list[Seen], source: str) -> Pairs:
    # A call that was refused never ran, so nothing that ran can be it.
    free = [c for c in calls if source not in c.sources and not (c.refused and source == "wrapper")]
    pairs: Pairs = {}
    if not loose or not free:
        return pairs
    candidates = _by_digest(free)
    for digest, group in _by_digest(loose).items():
        alike = candidates.get(digest, []) if digest else []
        pairs |= _during(group, alike) if source == "wrapper" else {}
        pairs |= _nearest(*_left_over(group, alike, pairs))
    if source == "wrapper":
        # Another tool's hook may have rewritten the command, and then only the time is left.
        loose, free = _left_over(loose, free, pairs)
        pairs |= _during(loose, [call for call in free if call.is_shell and call.ended])
    else:
        # The same goes for a hook, which comes just as its call ends, and knows how.
        loose, free = _left_over(loose, free, pairs)
        for code in {seen.exit_code for seen in loose if seen.exit_code}:
            alike = [call for call in free if call.exit_code == code]
            pairs |= _nearest([seen for seen in loose if seen.exit_code == code], alike)
    return pairs


def _by_digest(sightings: Iterable[Seen]) -> dict[str | None, list[Seen]]:
    groups = defaultdict(list)
    for seen in sightings:
        groups[seen.digest].append(seen)
    return groups


def _left_over(loose: list[Seen], calls: list[Seen], pairs: Pairs) -> tuple[list[Seen], list[Seen]]:
    taken = {pairs[seen] for seen in loose if seen in pairs}
    return [seen for seen in loose if seen not in pairs], [c for c in calls if c not in taken]


def _disagree(one: Seen, other: Seen) -> bool:
    return None not in (one.exit_code, other.exit_code) and one.exit_code != other.exit_code


def _during(loose: list[Seen], calls: list[Seen], *, share: bool = False) -> Pairs:
    """Give each sighting a call that was under way when it began."""
    pairs: Pairs = {}
    under_way: list[Seen] = []
    waiting = calls[::-1]
    for seen in loose:
        while waiting and waiting[-1].began <= seen.began:
            under_way.append(waiting.pop())
        # Transcripts give times to the millisecond.
        under_way = [c for c in under_way if c.ended is None or c.ended + 1000 >= seen.began]
        if under_way:
            pairs[seen] = min(reversed(under_way) if share else under_way, key=_fit_for(seen))
            if not share:
                under_way.remove(pairs[seen])
    return pairs


def _fit_for(seen: Seen) -> Callable[[Seen], tuple[bool, bool]]:
    return lambda call: ((call.ended is None) != (seen.ended is None), _disagree(seen, call))


def _nearest(loose: list[Seen], calls: list[Seen]) -> Pairs:
    """Pair what is close in time, the best fits first."""
    starts = [call.began for call in calls]
    options = []
    for seen in loose:
        at = bisect_left(starts, seen.began)
        for call in calls[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]:
            too_early = (seen.ended or seen.began) < call.began - _SLACK
            too_late = call.ended is not None and seen.began > call.ended + _SLACK
            if not too_early and not too_late:
                distance = abs((seen.ended or seen.began) - (call.ended or call.began))
                options.append((_disagree(seen, call), distance, seen.ref, call.ref, seen, call))
    pairs: Pairs = {}
    taken = set()
    for *_, seen, call in sorted(options, key=lambda option: option[:4]):
        if seen not in pairs and call not in taken:
            pairs[seen] = call
            taken.add(call)
    return pairs


def _inside_their_calls(loose: list[Seen], calls: list[Seen]) -> Pairs:
    """A host's call that runs `harnez exec`, once or several times, is still one call."""
    hosts = [call for call in calls if call.runs_exec and not call.refused]
    pairs = _during(loose, hosts, share=True)
    return pairs | _nearest(*_left_over(loose, hosts, pairs))
