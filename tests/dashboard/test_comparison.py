import random
from dataclasses import replace

import pytest

from harnez.core.intervals import wilson
from harnez.dashboard.comparison import Sample, verdict


def sessions(dice, count, chance_of_a_run):
    """Sessions of very different lengths, in which a failure is followed by more."""
    for _ in range(count):
        calls, failures, is_failing = int(dice.lognormvariate(3.5, 1)) + 1, 0, False
        for _ in range(calls):
            is_failing = dice.random() < (0.85 if is_failing else chance_of_a_run)
            failures += is_failing
        yield calls, failures


def share_called_real(sizes, chances, independent=False):
    dice, trials, real = random.Random(1), 300, 0
    for _ in range(trials):
        pair = [Sample.of(sessions(dice, *each)) for each in zip(sizes, chances, strict=True)]
        if independent:
            pair = [replace(sample, design_effect=1) for sample in pair]
        real += verdict(*pair, 1) != "chance"
    return real / trials


@pytest.mark.parametrize("sizes", [(5, 5), (6, 60), (30, 30)])
def test_runs_of_failures_pass_for_a_difference_at_most_one_time_in_twenty(sizes):
    assert share_called_real(sizes, (0.01, 0.01)) <= 0.05
    assert share_called_real(sizes, (0.01, 0.01), independent=True) > 0.3


def test_a_real_difference_is_found():
    assert share_called_real((60, 60), (0.01, 0.03)) > 0.8


def test_many_calls_of_few_sessions_prove_nothing():
    assert verdict(Sample.of([(900, 800)] * 4), Sample.of([(900, 9)] * 40), 1) == "too_few"


def test_the_more_rows_are_compared_the_more_a_difference_needs():
    pair = Sample.of([(50, 7)] * 10), Sample.of([(50, 4)] * 8)
    assert [verdict(*pair, 1), verdict(*pair[::-1], 1)] == ["more", "less"]
    assert verdict(*pair, 20) == "chance"


def test_the_interval_is_wilsons():
    assert wilson(0.5, 10, 1.96) == pytest.approx((0.2366, 0.7634), abs=1e-4)
    assert wilson(0, 10, 1.96) == pytest.approx((0, 0.2775), abs=1e-4)
