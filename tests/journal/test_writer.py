import json

from hypothesis import given
from hypothesis import strategies as st

from harnez.journal import writer

_VALUES = (
    st.text() | st.integers() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False)
)


@given(st.dictionaries(st.sampled_from(["a", "b", "c"]), _VALUES))
def test_an_event_is_one_line_of_json_that_reads_back(event):
    line = writer.encode({**event, "absent": None})
    assert json.loads(line) == {"v": 1, **event}
    assert b"\n" not in line.encode()


def test_bytes_that_are_no_text_do_not_cost_the_row(harnez):
    assert harnez.run("exec", "--", "printf", "a\udcff", text=False).stdout == b"a\xff"
    assert [call["command"] for call in harnez.calls()] == ["printf 'a?'"]
