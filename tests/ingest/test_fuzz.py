"""No line, however odd, may stop ingestion or cost the calls around it."""

import json
from itertools import count

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from harnez.ingest.access import reading
from harnez.store.sql import scalar
from tests.hosts.claude_code.samples import Transcript
from tests.ingest.events import call, rating

_ODD = [None, True, -1, 0.5, 1e300, 2**62, -(2**62), 2**70, "", "x", "\ud800", "\0", [], [7], {}]
_numbers = count()


def damaged(record):
    """For each value in `record`, at any depth, yield a function that makes a copy with another."""
    items = record.items() if isinstance(record, dict) else enumerate(record)
    for key, value in items:

        def put(new, key=key):
            copy = record.copy()
            copy[key] = new
            return copy

        yield put
        if isinstance(value, dict | list):
            yield from (
                lambda new, put=put, inner=inner: put(inner(new)) for inner in damaged(value)
            )


def lines(records):
    copies = (put(odd) for record in records for put in damaged(record) for odd in _ODD)
    return "".join(json.dumps(copy) + "\n" for copy in copies)


def is_stored(command):
    with reading() as db:
        db.execute("SELECT max(hash(calls)) FROM calls").fetchall()
        return scalar(db, "SELECT count(*) FROM calls WHERE command = ?", [command]) == 1


@settings(max_examples=3, phases=[Phase.generate])
@given(st.binary(max_size=30))
def test_an_odd_journal_line_costs_no_other(harnez, junk):
    n = next(_numbers)
    more = {"duration_ms": 5, "exit_code": 2, "error": "boom", "command": "make", "ticket": "p/1"}
    records = [
        {**call("wrapper", f"w{n}", 0, 1, "failed", timeout_s=1.0, **more), "v": 1},
        {**call("hook", f"host{n}", 0, 1, "failed", origin="o", **more), "v": 1},
        {**rating(2, target=f"w{n}", summary="s"), "v": 1},
    ]
    # Each copy is an event of its own, and none claims to come from a newer harnez.
    copies = [json.loads(line) for line in lines(records).splitlines()]
    copies = [c for c in copies if not isinstance(c["v"], int | float) or c["v"] <= 1]
    for copy in copies:
        for key in ("id", "ref"):
            if isinstance(copy.get(key), str) and len(copy[key]) > 1:
                copy[key] += f"-{next(_numbers)}"
    good = {**call("exec", f"good{n}", 9, 9, "ok", command=f"good {n}"), "v": 1}
    text = "".join(json.dumps(each) + "\n" for each in (*copies, good))
    harnez.write(harnez.store / f"journal/{n}.jsonl", junk + b"\n" + text.encode())
    assert is_stored(f"good {n}")


def test_an_odd_line_of_claude_codes_transcript_costs_no_other(harnez):
    n = next(_numbers)
    transcript = Transcript(harnez, f"session-{n}").follow()
    transcript.bash("make | tail", "done")
    transcript.bash("make", "Exit code 2\nboom", is_error=True)
    records = list(map(json.loads, transcript.path.read_text().splitlines()))
    transcript.path.write_text(lines(records))
    transcript.bash(f"good {n}")
    assert is_stored(f"good {n}")
