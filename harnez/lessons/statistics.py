"""Judge whether a failure became rarer, allowing for bursts and for failures that come in runs.

Two things fool a plain comparison of rates. A rule is written during a burst of its failure, and
a burst ends with or without a rule; so the worst days before the rule are left out. And calls
are not independent: an agent retries, and a bad week is bad for every session; so the counts are
scaled down by how much more they vary than independent calls would.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harnez.core.intervals import Interval, newcombe, wilson

HELPED, NO_EFFECT, TOO_LITTLE = "helped", "no effect seen", "too little data"

MAX_BURST_DAYS = 7
MIN_SESSIONS = 5
MIN_FAILING_SESSIONS = 3
_USUAL_RISE = 1.25
_BATCHES = 6
_Z = 1.96
_DAY = 86_400


class SessionDay(NamedTuple):
    """What one session did on one day."""

    at: float  # Seconds since the epoch.
    opportunities: int
    failures: int


@dataclass(frozen=True)
class Period:
    opportunities: int
    failures: int

    @classmethod
    def of(cls, session_days: Sequence[SessionDay]) -> "Period":
        return cls(
            sum(s.opportunities for s in session_days), sum(s.failures for s in session_days)
        )

    @property
    def rate(self) -> float | None:
        return self.failures / self.opportunities if self.opportunities else None


@dataclass(frozen=True)
class Comparison:
    before: Period
    """Without the burst."""
    burst: Period
    after: Period
    interval: Interval | None
    """The 95% interval of the rate after less the rate before."""
    verdict: str


def compare(before: Sequence[SessionDay], after: Sequence[SessionDay]) -> Comparison:
    before, after = sorted(before), sorted(after)
    start, end = _burst(before)
    baseline = [*before[:start], *before[end:]]
    old, burst, new = Period.of(baseline), Period.of(before[start:end]), Period.of(after)
    if not baseline or not after:
        return Comparison(old, burst, new, None, TOO_LITTLE)
    spread = _shared_dispersion(baseline, after)
    low, high = _difference(old, new, spread)
    _, best_possible = _difference(old, Period(new.opportunities, 0), spread)
    enough = (
        min(len(baseline), len(after)) >= MIN_SESSIONS
        and sum(session_day.failures > 0 for session_day in baseline) >= MIN_FAILING_SESSIONS
        # If even a rule that ended the failure could not show it yet, there is nothing to say.
        and best_possible < 0
    )
    verdict = HELPED if high < 0 else NO_EFFECT
    return Comparison(old, burst, new, (low, high), verdict if enough else TOO_LITTLE)


def rate_trend(before: Sequence[SessionDay], after: Sequence[SessionDay]) -> str:
    """Tell whether a failure rate is `rising`, `falling` or `steady`, or has too little data."""
    if min(len(before), len(after)) < MIN_SESSIONS:
        return TOO_LITTLE
    spread = _shared_dispersion(sorted(before), sorted(after))
    low, high = _difference(Period.of(before), Period.of(after), spread)
    if low <= 0 <= high:
        return "steady"
    # One session that goes badly can move a rate, but is not a trend.
    trend, worse = ("rising", after) if low > 0 else ("falling", before)
    return trend if sum(day.failures > 0 for day in worse) >= MIN_FAILING_SESSIONS else "steady"


def _shared_dispersion(before: Sequence[SessionDay], after: Sequence[SessionDay]) -> float:
    # A period without failures shows no variation of its own, so both take the larger figure.
    return max(_dispersion(before), _dispersion(after))


def _burst(session_days: Sequence[SessionDay]) -> tuple[int, int]:
    """Return the slice that the burst takes up."""
    average = Period.of(session_days).rate or 0.0
    start, end = _worst_window(session_days, average)
    # In a short history the burst raises the average, which hides its first and last days. So
    # search again against the rate of the other days, with a margin for their usual variation.
    rest = Period.of([*session_days[:start], *session_days[end:]])
    return _worst_window(session_days, min(average, _USUAL_RISE * (rest.rate or 0.0)))


def _worst_window(session_days: Sequence[SessionDay], rate: float) -> tuple[int, int]:
    """Find the run, of a week at most, with the most failures beyond `rate`."""
    excess = [0.0]
    for session_day in session_days:
        excess.append(excess[-1] + session_day.failures - rate * session_day.opportunities)
    best, found = 1e-9, (0, 0)
    starts: deque[int] = deque()  # Those still in reach, with the lowest running excess first.
    for last, session_day in enumerate(session_days):
        while starts and excess[starts[-1]] >= excess[last]:
            starts.pop()
        starts.append(last)
        while session_day.at - session_days[starts[0]].at > MAX_BURST_DAYS * _DAY:
            starts.popleft()
        if (gain := excess[last + 1] - excess[starts[0]]) > best:
            best, found = gain, (starts[0], last + 1)
    return found


def _dispersion(session_days: Sequence[SessionDay]) -> float:
    """Return how many calls weigh as one independent call, at the time scale where most do."""
    count = len(session_days)
    by_session = range(count)
    by_day = (session_day.at // _DAY for session_day in session_days)
    by_batch = (at * _BATCHES // count for at in range(count))
    return max(
        1.0, *(_design_effect(session_days, keys) for keys in (by_session, by_day, by_batch))
    )


def _design_effect(session_days: Sequence[SessionDay], clusters: Iterable[Hashable]) -> float:
    """Divide the cluster-robust variance of the rate by its binomial variance."""
    total = Period.of(session_days)
    rate = total.rate or 0.0
    residuals: dict[Hashable, float] = defaultdict(float)
    for cluster, session_day in zip(clusters, session_days, strict=True):
        residuals[cluster] += session_day.failures - rate * session_day.opportunities
    count = len(residuals)
    if count < 2 or rate in (0, 1):
        # All or nothing: no sign that a session's calls are more than one observation.
        return total.opportunities / len(session_days) if rate == 1 else 1.0
    # A variance from few clusters tends to come out too small, so it is widened.
    variance = sum(residual**2 for residual in residuals.values()) * (count / (count - 1)) ** 2
    return variance / (total.opportunities * rate * (1 - rate))


def _difference(old: Period, new: Period, spread: float) -> Interval:
    """Return the interval of the change in rate, where `spread` calls weigh as one."""
    before, after = old.rate or 0.0, new.rate or 0.0
    return newcombe(
        after,
        wilson(after, new.opportunities / spread, _Z),
        before,
        wilson(before, old.opportunities / spread, _Z),
    )
