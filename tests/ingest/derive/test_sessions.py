from hypothesis import given, settings
from hypothesis import strategies as st

from tests.ingest.events import call, derived, rating


def joins(*events):
    return [(row["id"], row["aliases"], row["outcome"]) for row in derived(events)]


def test_repeats_of_one_command_join_their_own_calls_and_skip_a_refused_one():
    assert joins(
        call("transcript", "host1", 0, 0.5, "denied"),
        call("transcript", "host2", 0.1, 0.6, "failed", exit_code=1),
        call("wrapper", "w2", 0.2, 0.3, "failed", exit_code=1),
        call("transcript", "host3", 0.61, 0.7, "ok", exit_code=0),
        call("wrapper", "w3", 0.62, 0.63, "ok", exit_code=0),
    ) == [("host1", None, "denied"), ("host2", ["w2"], "failed"), ("host3", ["w3"], "ok")]


def test_a_failure_hook_alone_joins_the_run_that_failed():
    assert joins(
        call("wrapper", "w1", 0, 0.01, "ok", exit_code=0),
        call("wrapper", "w2", 0.05, 0.06, "failed", exit_code=1),
        call("hook", "host2", 0.1, 0.12, "failed", exit_code=1),
        call("wrapper", "w3", 0.13, 0.14, "ok", exit_code=0),
    ) == [("w1", None, "ok"), ("host2", ["w2"], "failed"), ("w3", None, "ok")]


def test_a_persons_own_exec_is_never_taken_for_the_hosts_call():
    events = [call("transcript", "host1", 0, 9, "ok"), call("exec", "x", 1, 2, "failed")]
    assert joins(*events) == [("host1", None, "ok"), ("x", None, "failed")]


def test_a_killed_wrappers_call_ends_as_the_host_saw_it():
    events = [call("transcript", "host1", 0, 9, "timeout"), call("wrapper", "w", 1)]
    assert joins(*events) == [("host1", ["w"], "timeout")]


def scores(*events):
    return [row["score"] for row in derived(events)]


def test_a_rating_prefers_the_latest_unrated_failure_that_matches():
    calls = [
        call("exec", "a", 1, 1, "failed", program="pytest"),
        call("exec", "b", 2, 2, "failed", program="pytest"),
        call("exec", "c", 3, 3, "failed", program="git"),
        call("exec", "d", 4, 4, "ok", program="pytest"),
        call("exec", "later", 9, 9, "failed", program="pytest"),
    ]
    ratings = [rating(5 + n / 10, "PyTest", score=n) for n in (1, 2, 3, 4)]
    assert scores(*calls, *ratings) == [2, 1, None, 3, None]


def test_a_rating_looks_back_twenty_calls_in_its_own_session():
    failed = call("exec", "failed", 0, 0, "failed", program="make")
    passed = [call("exec", f"ok{n}", n + 1, n + 1, "ok") for n in range(20)]
    assert scores(failed, *passed[:19], rating(30, "make"))[0] == 1
    assert scores(failed, *passed, rating(30, "make"))[0] is None
    assert scores(failed, rating(30, "make", session_id="other")) == [None]


def test_a_tools_failure_rate_comes_from_its_calls_and_not_its_ratings():
    events = [call("exec", f"c{n}", n, n, "ok" if n else "failed", program="rg") for n in range(4)]
    events += [call("exec", "no", 5, 5, "cancelled"), rating(6), rating(7, "rg", 3)]
    events += [rating(8, "Grep", 2)]
    columns = "call_count, failure_rate, miss_count, avg_score"
    by_tool = derived(events, query=f"SELECT tool, {columns} FROM failure_rates_by_tool ORDER BY 1")
    assert [tuple(row.values()) for row in by_tool] == [
        ("Bash", 4, 0.25, 1, 2),
        ("Grep", 0, None, 1, 2),
    ]
    by_program = derived(events, query="FROM failure_rates_by_program WHERE program IS NULL")
    assert [row["avg_score"] for row in by_program] == [2]


@st.composite
def histories(draw):
    events = []
    for n in range(draw(st.integers(1, 6))):
        session, digest = draw(st.sampled_from("st")), draw(st.sampled_from("xy"))
        status = draw(st.sampled_from(["ok", "failed", "timeout"]))
        common = {"session_id": session, "digest": digest, "origin": None}
        copied = {**common, "origin": f"o{n}"}
        options = [
            call("wrapper", f"w{n}", n + 0.1, **common),
            call("wrapper", f"w{n}", n + 0.1, n + 0.2, status, **common),
            call("hook", f"host{n}", n + 0.2, n + 0.3, status, error="boom", **common),
            call("transcript", f"host{n}", n, n + 0.4, status, **copied),
            call("transcript", f"hostcopy{n}", n, n + 0.4, status, **{**copied, "session_id": "f"}),
            rating(n + 0.5, session_id=session, ticket=f"t{n}"),
            rating(n + 0.6, score=2, session_id="u", target=f"w{draw(st.integers(0, 5))}"),
        ]
        events += [event for event in options if draw(st.booleans())]
    return events


@settings(max_examples=20)
@given(histories(), st.data())
def test_any_order_and_repetition_of_events_gives_the_same_rows(events, data):
    shuffled = data.draw(st.permutations(events + events[::3]))
    size = len(shuffled) // 4 + 1
    batches = [shuffled[start : start + size] for start in range(0, len(shuffled), size)]
    query = (
        "SELECT calls::VARCHAR FROM calls UNION ALL SELECT ratings::VARCHAR FROM ratings "
        "UNION ALL SELECT rates::VARCHAR FROM failure_rates_by_session AS rates ORDER BY 1"
    )
    assert derived(*batches, query=query) == derived(events, query=query)


def session_state(at, **fields):
    return {**rating(at, None, None), "kind": "session", **fields}


def test_a_shell_call_without_a_limit_has_that_of_its_session_at_the_time():
    usual = {"timeout_s": 60, "timeout_source": "default"}
    rows = derived(
        [
            call("transcript", "host-before", 0, 9, "ok"),
            call("transcript", "host-plain", 5, 11, "ok"),
            call("transcript", "host-own", 12, 13, "ok"),
            call("hook", "host-own", 12, timeout_s=5, timeout_source="marker"),
            call("transcript", "host-denied", 14, 15, "denied"),
            call("transcript", "host-read", 16, 17, "ok", tool="Read"),
            call("transcript", "host-other", 18, 19, "ok", session_id="other"),
            call("transcript", "host-marked", 21, 22, "failed", exit_code=2),
            call("transcript", "host-after", 31, 32, "failed", exit_code=2),
        ],
        [
            session_state(10, **usual),
            session_state(20, timeout_source="environment", expected=True, ticket="cart"),
            session_state(30),
        ],
    )
    names = ("id", "timeout_s", "timeout_source", "outcome", "ticket")
    assert [tuple(map(row.get, names)) for row in rows] == [
        ("host-before", None, None, "ok", None),
        ("host-plain", 60, "default", "ok", None),
        ("host-own", 5, "marker", "ok", None),
        ("host-denied", None, None, "denied", None),
        ("host-read", None, None, "ok", None),
        ("host-other", None, None, "ok", None),
        ("host-marked", None, "environment", "expected", "cart"),
        ("host-after", None, None, "failed", "cart"),  # A session keeps its last ticket.
    ]
