"""Match observations of one call that share no id, by session, time and command."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from harnez.calls.event import Event
from harnez.calls.observation import SHELL_TOOL
from harnez.core.grouping import grouped

# A hook starts some time after its call ended, so its times are off by up to this much.
_MAX_HOOK_DELAY = 3_000_000
_NEIGHBOURS = 8
_DIGEST = attrgetter("digest")


@dataclass(slots=True, eq=False)
class _Seen:
    """What matching needs of the events under one `ref`."""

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


_Pairs = dict[_Seen, _Seen]


def joined_refs(by_ref: dict[str, list[Event]]) -> dict[str, str]:
    """Map each ref that is part of another call to that call's id. The events have their facts."""
    kinds = {(event.source, bool(event.named)) for events in by_ref.values() for event in events}
    if len(kinds) == 1 or all(is_named for _, is_named in kinds):
        return {}
    joined: dict[str, str] = {}
    for session in grouped(by_ref.values(), lambda events: events[0].own_session).values():
        observations = map(_seen_in, session)
        joined |= _match_session(sorted(observations, key=lambda seen: (seen.began, seen.ref)))
    return joined


def _seen_in(events: list[Event]) -> _Seen:
    return _Seen(
        ref=events[0].ref or "",
        sources=sorted({event.source or "" for event in events}),
        named=any(event.named for event in events),
        digest=max((e.digest for e in events if e.digest is not None), default=None),
        began=min(e.started_at or e.ended_at or e.ts for e in events),
        ended=max((e.ended_at for e in events if e.ended_at is not None), default=None),
        exit_code=max((e.exit_code for e in events if e.exit_code is not None), default=None),
        refused=any(event.status == "denied" for event in events),
        runs_exec=any(event.runs_exec for event in events),
        is_shell=any(event.tool == SHELL_TOOL for event in events),
    )


def _match_session(observations: list[_Seen]) -> dict[str, str]:
    """Join one session's observations, which are in order of their start, a source at a time."""
    calls = [seen for seen in observations if seen.named]
    joined: dict[str, str] = {}
    for source in ("transcript", "hook", "wrapper", "exec"):
        unnamed = [seen for seen in observations if not seen.named and seen.sources[0] == source]
        if source == "exec":
            pairs = _match_inner_execs(unnamed, calls)
        elif source == "transcript":
            pairs = _match_script_calls(unnamed, calls)
        else:
            pairs = _match(unnamed, calls, source)
        for seen, call in pairs.items():
            joined[seen.ref] = call.ref
            call.runs_exec |= seen.runs_exec
            call.sources.append(source)
        calls += [seen for seen in unnamed if seen not in pairs]
        calls.sort(key=lambda call: (call.began, call.ref))
    return joined


def _match(unnamed: list[_Seen], calls: list[_Seen], source: str) -> _Pairs:
    # A call that was refused never ran, so nothing that ran can be it.
    unmatched = [
        c for c in calls if source not in c.sources and not (c.refused and source == "wrapper")
    ]
    pairs: _Pairs = {}
    if not unnamed or not unmatched:
        return pairs
    candidates = grouped(unmatched, _DIGEST)
    for digest, group in grouped(unnamed, _DIGEST).items():
        alike = candidates.get(digest, []) if digest else []
        if source == "wrapper":
            pairs |= _match_running(group, alike)
        pairs |= _match_nearest(*_left_over(group, alike, pairs))
    unnamed, unmatched = _left_over(unnamed, unmatched, pairs)
    if source == "wrapper":
        # Another tool's hook may have rewritten the command, and then only the time is left.
        pairs |= _match_running(
            unnamed, [call for call in unmatched if call.is_shell and call.ended]
        )
    else:
        # The same goes for a hook, which comes just as its call ends, and knows how.
        for code in {seen.exit_code for seen in unnamed} - {None}:
            alike = [call for call in unmatched if call.exit_code == code]
            pairs |= _match_nearest([seen for seen in unnamed if seen.exit_code == code], alike)
    return pairs


def _left_over(
    unnamed: list[_Seen], calls: list[_Seen], pairs: _Pairs
) -> tuple[list[_Seen], list[_Seen]]:
    taken = {pairs[seen] for seen in unnamed if seen in pairs}
    return [seen for seen in unnamed if seen not in pairs], [c for c in calls if c not in taken]


def _disagree(one: _Seen, other: _Seen) -> bool:
    return None not in (one.exit_code, other.exit_code) and one.exit_code != other.exit_code


def _match_running(unnamed: list[_Seen], calls: list[_Seen], *, share: bool = False) -> _Pairs:
    """Give each observation a call that was under way when it began."""
    pairs: _Pairs = {}
    running: list[_Seen] = []
    waiting = calls[::-1]
    for seen in unnamed:
        while waiting and waiting[-1].began <= seen.began:
            running.append(waiting.pop())
        # Transcripts give times to the millisecond.
        running = [c for c in running if c.ended is None or c.ended + 1000 >= seen.began]
        if running:
            pairs[seen] = min(reversed(running) if share else running, key=_fit_for(seen))
            if not share:
                running.remove(pairs[seen])
    return pairs


def _fit_for(seen: _Seen) -> Callable[[_Seen], tuple[bool, bool]]:
    return lambda call: ((call.ended is None) != (seen.ended is None), _disagree(seen, call))


def _match_nearest(unnamed: list[_Seen], calls: list[_Seen]) -> _Pairs:
    """Pair what is close in time, the best fits first."""
    starts = [call.began for call in calls]
    options = []
    for seen in unnamed:
        at = bisect_left(starts, seen.began)
        for call in calls[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]:
            too_early = (seen.ended or seen.began) < call.began - _MAX_HOOK_DELAY
            too_late = call.ended is not None and seen.began > call.ended + _MAX_HOOK_DELAY
            if not too_early and not too_late:
                distance = abs((seen.ended or seen.began) - (call.ended or call.began))
                options.append((_disagree(seen, call), distance, seen.ref, call.ref, seen, call))
    pairs: _Pairs = {}
    taken = set()
    for *_, seen, call in sorted(options, key=lambda option: option[:4]):
        if seen not in pairs and call not in taken:
            pairs[seen] = call
            taken.add(call)
    return pairs


def _match_script_calls(unnamed: list[_Seen], calls: list[_Seen]) -> _Pairs:
    """Give each call that was read from a script the named one that began while it ran."""
    pairs: _Pairs = {}
    candidates = grouped(calls, _DIGEST) if unnamed else {}
    for digest, group in grouped(unnamed, _DIGEST).items():
        found = _match_running(candidates.get(digest, []) if digest else [], group)
        pairs |= {seen: call for call, seen in found.items()}
    return pairs


def _match_inner_execs(unnamed: list[_Seen], calls: list[_Seen]) -> _Pairs:
    """Give each `harnez exec` the host's call that ran it. One call may run several."""
    outer = [call for call in calls if call.runs_exec and not call.refused]
    pairs = _match_running(unnamed, outer, share=True)
    return pairs | _match_nearest(*_left_over(unnamed, outer, pairs))
