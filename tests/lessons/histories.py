"""Simulated histories of one failure, in which the rule's true effect is known."""

import random
from dataclasses import dataclass

from harnez.lessons.statistics import SessionDay

DAY = 86_400


@dataclass(frozen=True)
class Scenario:
    rate: float = 0.1
    """The share of calls that fail on an ordinary day."""
    sessions_a_day: int = 4
    days_before: int = 30
    days_after: int = 21
    burst_days: int = 0
    """The length of the burst that prompts the rule."""
    delay_days: int = 0
    """From the end of that burst to the rule."""
    retries: bool = False
    """Sessions differ: most never meet the failure, and the rest meet it over and over."""
    wanders: bool = False
    """The rate wanders from day to day, and the rule is written at the worst moment."""


WORLDS = {
    "steady": Scenario(),
    "rare failure": Scenario(rate=0.01, sessions_a_day=10),
    "little history": Scenario(days_before=4, days_after=4),
    "retries": Scenario(retries=True),
    "one-day burst": Scenario(burst_days=1, retries=True),
    "five-day burst": Scenario(burst_days=5),
    "burst, then a late rule": Scenario(burst_days=3, delay_days=6),
    "burst in a short history": Scenario(burst_days=3, days_before=6),
    "nothing but the burst": Scenario(rate=0.002, burst_days=4),
    "wandering rate, rule at its peak": Scenario(wanders=True),
    "all at once": Scenario(wanders=True, retries=True, burst_days=2),
}


def history(scenario, seed, remaining=1.0):
    """Return the session days before and after a rule that leaves `remaining` of the failures."""
    rng = random.Random(seed)
    rates, rule_day = _daily_rates(scenario, rng)
    before, after = [], []
    for day in range(rule_day - scenario.days_before, rule_day + scenario.days_after):
        for _ in range(rng.randint(0, 2 * scenario.sessions_a_day)):
            rate = rates[day] * (remaining if day >= rule_day else 1)
            if scenario.retries:
                rate = 0.6 if rng.random() < rate / 0.6 else 0
            calls = 1 + int(rng.expovariate(1 / 10))
            failures = sum(rng.random() < rate for _ in range(calls))
            session_day = SessionDay((day + rng.random()) * DAY, calls, failures)
            (after if day >= rule_day else before).append(session_day)
    return before, after


def _daily_rates(scenario, rng):
    rule_day, level, rates = scenario.days_before, rng.gauss(0, 0.5), []
    for _ in range(scenario.days_before + 30 + scenario.days_after):
        level = 0.7 * level + rng.gauss(0, 0.36)
        rates.append(scenario.rate * (2.718**level if scenario.wanders else 1))
    if scenario.wanders:
        rule_day = max(range(rule_day, rule_day + 30), key=lambda day: sum(rates[day - 3 : day]))
    end = rule_day - scenario.delay_days
    rates[end - scenario.burst_days : end] = [0.5] * scenario.burst_days
    return rates, rule_day
