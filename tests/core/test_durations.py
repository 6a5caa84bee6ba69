import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.core.durations import format_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("500ms", 0.5), ("1.5s", 1.5), ("10m", 600), ("1h30m", 5400), ("0", 0)],
)
def test_a_duration_is_read_as_seconds(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "m", "-1", "1e3", "nan", "1..5", "1m1h", "1h30", "2 weeks", "٣", "9" * 30]
)
def test_anything_else_is_no_duration(text):
    assert parse_duration(text) is None


@given(st.integers(0, 10**10))
def test_what_is_written_reads_back(milliseconds):
    assert parse_duration(format_duration(milliseconds / 1000)) == pytest.approx(
        milliseconds / 1000
    )


@given(st.text(alphabet="0123456789.mshdw -e²"))
def test_no_text_gives_a_negative_or_endless_time(text):
    assert 0 <= (parse_duration(text) or 0) < 1e10
