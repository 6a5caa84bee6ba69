"""Tell whether one failure rate differs from another by more than chance.

Failures come in runs: an agent retries, and a broken build fails all that follows. So calls are
counted by the session, and weigh less the more that sessions differ from each other.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, Self

from harnez.core.intervals import newcombe, wilson

Verdict = Literal["more", "less", "chance", "too_few"]

MIN_SESSIONS = 5
_ERROR_RATE = 0.05


@dataclass(frozen=True)
class Sample:
    session_count: int
    call_count: int
    rate: float
    design_effect: float
    """How many calls weigh as one independent call."""
    session_size: float
    """The most that the design effect can be: a session that fails as one."""

    @classmethod
    def of(cls, sessions: Iterable[tuple[int, int]]) -> Self:
        """Take each session's number of calls, and of failures."""
        counts = [(calls, failures) for calls, failures in sessions if calls]
        total = sum(calls for calls, _ in counts)
        if len(counts) < MIN_SESSIONS:
            return cls(len(counts), total, 0.0, 1.0, 1.0)
        rate = sum(failures for _, failures in counts) / total
        size = sum(calls**2 for calls, _ in counts) / total
        if rate in (0, 1):
            return cls(len(counts), total, rate, size if rate else 1.0, size)
        variance = sum((failures - rate * calls) ** 2 for calls, failures in counts)
        # A variance from few sessions tends to come out too small. This widens it about as
        # much as Student's t would.
        variance *= (len(counts) / (len(counts) - 1)) ** 3
        effect = variance / (total * rate * (1 - rate))
        return cls(len(counts), total, rate, max(effect, 1.0), size)

    @property
    def is_enough(self) -> bool:
        return self.session_count >= MIN_SESSIONS


def interval(own: Sample, others: Sample, comparisons: int = 1) -> tuple[float, float]:
    """Return the 95% interval of a rate, widened so that it holds for so many at once."""
    # A sample that happened to meet no run of failures shows none of their variation.
    effect = max(own.design_effect, min(others.design_effect, own.session_size))
    z = NormalDist().inv_cdf(1 - _ERROR_RATE / 2 / comparisons)
    return wilson(own.rate, own.call_count / effect, z)


def verdict(own: Sample, others: Sample, comparisons: int) -> Verdict:
    """Judge by Newcombe's interval for the difference."""
    if not (own.is_enough and others.is_enough):
        return "too_few"
    low, high = newcombe(
        own.rate,
        interval(own, others, comparisons),
        others.rate,
        interval(others, own, comparisons),
    )
    if low > 0:
        return "more"
    return "less" if high < 0 else "chance"
