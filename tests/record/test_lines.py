import io
import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.record.lines import MAX_LINE_LENGTH, ReportedCall, record_lines
from tests.docs import examples
from tests.scratch import CHECKOUT, eventually


def send(*lines, session=None):
    data = b"\n".join(x if isinstance(x, bytes) else json.dumps(x).encode() for x in lines)
    return list(record_lines(io.BytesIO(data), "bot", session))


def test_every_field_reaches_the_row_and_no_secret_does(harnez):
    ticket, secret = harnez.track(), "ghp_" + "a1B2" * 9
    same = {"session_id": "s", "agent": "mine", "subagent_id": "a", "model": "m", "timeout_s": 30}
    call = {"command": f"deploy --token {secret}", "exit_code": 2, "error": f"bad {secret}"}
    times = {"started_at": "2026-03-01T12:00:00+02:00", "duration_ms": 1500}
    assert send({"version": 1, "tool": "sh", "ticket": 117, **same, **call, **times}) == []
    (row,) = harnez.calls()
    assert row.items() >= {**same, "tool": "Bash", "program": "deploy", "ticket": ticket}.items()
    assert (row["outcome"], row["exit_code"], row["duration_ms"]) == ("failed", 2, 1500)
    assert row["started_at"].startswith("2026-03-01T10:00:00")
    assert secret.encode() not in harnez.stored_bytes()


def test_a_commands_secret_is_masked_in_an_error_that_comes_in_a_later_line(harnez):
    assert send({"id": "a", "command": "API_TOKEN=Zq2vK8mw2Lp ./deploy"}, session="s") == []
    assert send({"id": "a", "tool": "Bash", "error": "no Zq2vK8mw2Lp here"}, session="s") == []
    assert [call["error"] for call in harnez.calls()] == ["no [REDACTED] here"]
    assert b"Zq2vK8mw2Lp" not in harnez.stored_bytes()


def test_the_outcome_comes_from_the_most_telling_field(harnez):
    cases = [
        ({}, "unknown"),
        ({"exit_code": 0, "error": "a warning"}, "ok"),
        ({"error": "no"}, "failed"),
        ({"error": "no", "expected": True}, "expected"),
        ({"exit_code": 1, "outcome": "Denied"}, "denied"),
        ({"command": "grep x file", "exit_code": 1}, "benign"),
        ({"command": "HARNEZ_EXPECT_FAILURE=1 false", "exit_code": 1}, "expected"),
    ]
    assert send(*({"tool": "t", **fields} for fields, _ in cases)) == []
    assert [call["outcome"] for call in harnez.calls()] == [outcome for _, outcome in cases]


def test_lines_with_one_id_are_one_row_within_their_session(harnez):
    start = {"id": 1, "tool": "t", "started_at": 1_800_000_000}
    end = {"id": 1, "tool": "t", "ended_at": 1_800_000_002_000, "outcome": "ok"}
    assert send(start, end, start, end, session="a") + send(start, session="b") == []
    rows = sorted((c["session_id"], c["outcome"], c["duration_ms"]) for c in harnez.calls())
    assert rows == [("a", "ok", 2000), ("b", "unknown", None)]


@pytest.mark.parametrize(
    ("line", "field"),
    [
        (b"{", "syntax"),
        (b"[]", "syntax"),
        (b"[" * 100_000, "syntax"),
        (b'"' + b"x" * 2 * MAX_LINE_LENGTH, "size"),
        ({}, "tool"),
        ({"tool": "t", "version": 2, "new": 1}, "version"),
        ({"tool": "t", "exitcode": 1}, "exitcode"),
        ({"tool": "t", "outcome": "great"}, "outcome"),
        ({"tool": "t", "id": "1"}, "session_id"),
        ({"tool": "t", "cwd": "a\0"}, "cwd"),
        ({"tool": "t", "started_at": 5}, "started_at"),
        ({"tool": "t", "duration_ms": float("nan")}, "duration_ms"),
        ({"tool": "t", "started_at": "2026-02-02", "ended_at": "2026-01-01"}, "ended_at"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_line_is_named_and_its_neighbours_are_kept(harnez, line, field):
    (problem,) = send({"tool": "before"}, line, {"tool": "after"})
    assert (problem.where, problem.field) == ("line 2", field)
    assert harnez.stored_bytes().count(b'"source":"record"') == 2


def test_an_unknown_field_is_answered_with_all_that_there_are():
    (problem,) = send({"tool": "t", "status": "failed"})
    assert all(name in problem.text for name in ReportedCall.model_fields)


def test_the_command_reads_input_as_people_save_it_and_exits_1_for_a_bad_line(harnez):
    text = '\ufeff{"tool": "a", "error": "cut \\ud83d"}\r\n\r\nnonsense\r\n{"tool": "b"}'
    done = harnez.run("record", "--agent", "bot", input=text, env={"CODEX_SESSION_ID": "outer"})
    assert (done.returncode, done.stdout, done.stderr.count("line 3:syntax")) == (1, "", 1)
    calls = harnez.calls()
    assert [(call["agent"], call["tool"]) for call in calls] == [("bot", "a"), ("bot", "b")]
    assert calls[0]["session_id"] != "outer"


def test_a_line_is_stored_while_the_stream_stays_open(harnez):
    with harnez.start("record", stdin=subprocess.PIPE) as process:
        print('{"tool": "early"}', file=process.stdin, flush=True)
        eventually(lambda: b"early" in harnez.stored_bytes())


def test_nothing_is_stored_where_recording_is_off(harnez):
    harnez.configure("[privacy]\nrecord = false\n")
    assert send({"tool": "private"}) == []
    assert b"private" not in harnez.stored_bytes()


_VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just([])


@given(st.dictionaries(st.sampled_from(list(ReportedCall.model_fields)), _VALUES, max_size=3))
def test_any_values_are_stored_or_refused_with_an_instruction(fields):
    assert len(send({"tool": "t", **fields})) <= 1


def test_the_page_names_every_field_and_its_examples_run(harnez):
    page = (CHECKOUT / "docs/reference/record.md").read_text()
    fields = json.loads(harnez.ok("schema", "record"))["properties"]
    assert [name for name in fields if f"`{name}`" not in page] == []
    for language, program in (("sh", "sh"), ("python", "python")):
        for example in examples("reference/record.md", language):
            harnez.call(program, *["-e"] * (language == "sh"), "-c", example, check=True)
    assert [(call["tool"], call["outcome"], call["score"]) for call in harnez.calls()] == [
        ("search", "failed", 2),
        ("Bash", "ok", None),
        ("fetch", "timeout", None),
        ("search", "ok", None),
        ("fetch", "ok", None),
        ("Bash", "failed", None),
    ]
