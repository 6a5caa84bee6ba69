"""Confidence intervals of a rate, and of the difference of two rates."""

from math import hypot, sqrt

Interval = tuple[float, float]


def wilson(rate: float, count: float, z: float) -> Interval:
    """Return Wilson's interval of a rate among `count` independent trials."""
    weight = z**2 / count
    centre = (rate + weight / 2) / (1 + weight)
    half = sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return max(centre - half, 0), min(centre + half, 1)


def newcombe(rate: float, interval: Interval, other: float, others_interval: Interval) -> Interval:
    """Return Newcombe's interval of `rate` less `other`, from Wilson's interval of each."""
    (low, high), (others_low, others_high) = interval, others_interval
    return (
        rate - other - hypot(rate - low, others_high - other),
        rate - other + hypot(high - rate, other - others_low),
    )
