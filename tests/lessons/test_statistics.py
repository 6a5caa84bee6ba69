import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.lessons.statistics import HELPED, NO_EFFECT, TOO_LITTLE, Period, SessionDay, compare
from tests.lessons.histories import DAY, WORLDS, history


def share_helped(scenario, remaining, runs):
    verdicts = [compare(*history(scenario, seed, remaining)).verdict for seed in range(runs)]
    return verdicts.count(HELPED) / runs


def days(first, count, failures, calls=20):
    return [SessionDay(day * DAY, calls, failures) for day in range(first, first + count)]


@pytest.mark.parametrize("name", WORLDS)
def test_a_useless_rule_is_called_helpful_at_most_one_time_in_twenty(name):
    assert share_helped(WORLDS[name], 1.0, 300) <= 0.05


@pytest.mark.parametrize("name", ["steady", "five-day burst", "wandering rate, rule at its peak"])
def test_a_rule_that_removes_four_failures_in_five_is_found(name):
    assert share_helped(WORLDS[name], 0.2, 60) >= 0.9


def test_asking_every_day_does_not_make_a_useless_rule_look_good():
    fooled = 0
    for seed in range(100):
        before, after = history(WORLDS["five-day burst"], seed)
        so_far = (after[:count] for count in range(4, len(after), 4))
        fooled += any(compare(before, part).verdict == HELPED for part in so_far)
    assert fooled <= 5


def test_the_burst_that_prompted_the_rule_is_not_its_baseline():
    found = compare(days(0, 25, 2) + days(25, 5, 15), days(30, 30, 2))
    assert (found.burst, found.before) == (Period(100, 75), Period(500, 50))
    assert found.verdict == NO_EFFECT


def test_the_interval_is_newcombes():
    # Worked by hand from the Wilson limits of 50/500 (0.0767, 0.1294) and 0/400 (0, 0.0095).
    found = compare(days(0, 25, 2), days(30, 20, 0))
    assert found.interval == pytest.approx((-0.1294, -0.0748), abs=1e-4)
    assert found.verdict == HELPED


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (days(0, 25, 2), []),
        ([], days(30, 20, 0)),
        (days(0, 1, 500, calls=1000), days(30, 1, 0, calls=1000)),
        (days(0, 25, 0) + days(25, 3, 15), days(30, 30, 0)),
        (days(0, 25, 2), days(30, 6, 0, calls=1)),
    ],
    ids=["nothing after", "nothing before", "one session", "only the burst", "few calls after"],
)
def test_without_enough_to_go_on_there_is_no_verdict(before, after):
    assert compare(before, after).verdict == TOO_LITTLE


session_days = st.lists(
    st.builds(
        lambda at, passed, failed: SessionDay(at, max(1, passed + failed), failed),
        st.integers(0, 60 * DAY),
        st.integers(0, 50),
        st.integers(0, 50),
    ),
    max_size=30,
)


@given(session_days, session_days)
def test_every_call_is_accounted_for_and_the_interval_holds_the_change(before, after):
    found = compare(before, after)
    assert found == compare(before[::-1], after[::-1])
    assert found.before.failures + found.burst.failures == sum(s.failures for s in before)
    if found.interval:
        low, high = found.interval
        assert -1.001 <= low <= found.after.rate - found.before.rate <= high <= 1.001
