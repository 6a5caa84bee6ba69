import os
import select

import pytest

from tests.scratch import eventually

QUERY = "SELECT range AS n, repeat('é', 200) AS text FROM range(1000)"


@pytest.mark.parametrize("output_format", ["table", "json", "csv"])
def test_a_report_into_a_full_non_blocking_pipe_arrives_whole(harnez, output_format):
    arguments = ("sql", QUERY, "--format", output_format)
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    process = harnez.start(*arguments, stdout=writer)
    eventually(lambda: not select.select([], [writer], [], 0)[1])
    assert not os.get_blocking(writer)
    os.close(writer)
    with open(reader, encoding="utf-8") as pipe:
        assert pipe.read() == harnez.ok(*arguments)
    assert process.wait() == 0


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"LC_ALL": "C", "PYTHONUTF8": "0"}, "é語".encode()),
        ({"PYTHONIOENCODING": "latin-1"}, b"\xe9\\u8a9e"),
    ],
)
def test_csv_is_whole_in_an_encoding_that_lacks_its_characters(harnez, variables, expected):
    query = "SELECT chr(233) || chr(35486) AS word"
    printed = harnez.ok("sql", query, "--format", "csv", env=variables, text=False)
    assert printed == b"word\n" + expected + b"\n"
