"""Simulated histories of one failure, in which the rule's true effect is known."""

import random
from dataclasses import dataclass

from harnez.lessons.statistics import Sitting

DAY = 86_400


@dataclass(frozen=True)
class World:
    rate: float = 0.1
    """The share of calls that fail on an ordinary day."""
    sessions_a_day: int = 4
    days_before: int = 30
    days_after: int = 21
    burst_days: int = 0
    """The length of the flare that prompts the rule."""
    delay_days: int = 0
    """From the end of that flare to the rule."""
    retries: bool = False
    """Sessions differ: most never meet the failure, and the rest meet it over and over."""
    moods: bool = False
    """The rate wanders from day to day, and the rule is written at the worst moment."""


WORLDS = {
    "steady": World(),
    "rare failure": World(rate=0.01, sessions_a_day=10),
    "little history": World(days_before=4, days_after=4),
    "retries": World(retries=True),
    "one-day burst": World(burst_days=1, retries=True),
    "five-day burst": World(burst_days=5),
    "burst, then a late rule": World(burst_days=3, delay_days=6),
    "burst in a short history": World(burst_days=3, days_before=6),
    "nothing but the burst": World(rate=0.002, burst_days=4),
    "wandering rate, rule at its peak": World(moods=True),
    "all at once": World(moods=True, retries=True, burst_days=2),
}


def history(world, seed, remaining=1.0):
    """Return the sittings before and after a rule that leaves `remaining` of the failures."""
    dice = random.Random(seed)
    rates, rule_day = _daily_rates(world, dice)
    before, after = [], []
    for day in range(rule_day - world.days_before, rule_day + world.days_after):
        for _ in range(dice.randint(0, 2 * world.sessions_a_day)):
            rate = rates[day] * (remaining if day >= rule_day else 1)
            if world.retries:
                rate = 0.6 if dice.random() < rate / 0.6 else 0
            calls = 1 + int(dice.expovariate(1 / 10))
            failures = sum(dice.random() < rate for _ in range(calls))
            sitting = Sitting((day + dice.random()) * DAY, calls, failures)
            (after if day >= rule_day else before).append(sitting)
    return before, after


def _daily_rates(world, dice):
    rule_day, level, rates = world.days_before, dice.gauss(0, 0.5), []
    for _ in range(world.days_before + 30 + world.days_after):
        level = 0.7 * level + dice.gauss(0, 0.36)
        rates.append(world.rate * (2.718**level if world.moods else 1))
    if world.moods:
        rule_day = max(range(rule_day, rule_day + 30), key=lambda day: sum(rates[day - 3 : day]))
    end = rule_day - world.delay_days
    rates[end - world.burst_days : end] = [0.5] * world.burst_days
    return rates, rule_day
