import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path
from subprocess import PIPE

import grpc
import pytest
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2, logs_service_pb2_grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from harnez.core.errors import HarnezError
from harnez.export import folder_lock, otlp
from harnez.export.otlp import Sent, export_otlp, note_sent, sent_folder
from harnez.export.targets import find_targets
from harnez.ingest.access import catch_up
from harnez.store.database import writing
from tests.export.receiver import Receiver, attributes, serving
from tests.export.records import DAY, START, a_varied_history, call, rate


def test_a_failure_and_its_rating_arrive_as_a_span_and_an_event_on_it(harnez, receiver):
    call_id = call(model="m1")
    rating_id = rate("pytest", 1, "no module")
    said = harnez.ok("export", "otlp", "--endpoint", receiver.url, "--include-text")
    assert said == "Sent 1 call and 1 rating.\n"
    (span,), (event,) = receiver.spans, receiver.events
    assert (span.name, span.kind) == ("execute_tool Bash pytest", span.SPAN_KIND_INTERNAL)
    assert span.start_time_unix_nano == int(START) * 10**9
    assert span.end_time_unix_nano - span.start_time_unix_nano == 1_500_000_000
    assert span.status.code == span.status.STATUS_CODE_ERROR
    assert "No module named" in span.status.message
    assert attributes(span).items() >= {
        ("gen_ai.operation.name", "execute_tool"),
        ("gen_ai.tool.name", "Bash"),
        ("gen_ai.agent.name", "claude-code"),
        ("gen_ai.conversation.id", "s1"),
        ("gen_ai.request.model", "m1"),
        ("gen_ai.tool.call.arguments", '{"command":"pytest -q"}'),
        ("process.exit.code", 1),
        ("error.type", "missing_module"),
        ("harnez.call_id", call_id),
    }
    assert event.event_name == "gen_ai.evaluation.result"
    assert (event.trace_id, event.span_id) == (span.trace_id, span.span_id)
    assert attributes(event).items() >= {
        ("gen_ai.evaluation.name", "harnez.rating"),
        ("gen_ai.evaluation.score.value", 1.0),
        ("gen_ai.evaluation.explanation", "no module"),
        ("log.record.uid", rating_id),
    }
    assert receiver.resources[0]["service.name"] == "harnez"


def test_only_failures_are_errors_and_an_unattached_rating_has_no_span(receiver):
    a_varied_history()
    assert export_otlp(receiver.url) == Sent(12, 3)
    errors = {attributes(s)["harnez.outcome"] for s in receiver.spans if s.status.code}
    assert errors == {"failed", "timeout"}
    assert [bool(event.span_id) for event in receiver.events] == [True, True, False]


def test_a_later_rating_finds_the_span_that_was_sent_and_nothing_goes_twice(receiver):
    call()
    assert export_otlp(receiver.url) == Sent(1, 0)
    rate("pytest", 2, "late", at=3 * DAY)
    assert export_otlp(receiver.url) == Sent(0, 1)
    assert export_otlp(receiver.url) == Sent(0, 0)
    assert receiver.events[0].span_id == receiver.spans[0].span_id


def test_a_call_that_changes_its_id_is_one_span_with_its_rating(receiver):
    first = call(host_call_id=None, source="wrapper")
    export_otlp(receiver.url)
    assert call(source="transcript") != first
    rate("pytest", 2, "late")
    assert export_otlp(receiver.url) == Sent(0, 1)
    assert receiver.events[0].span_id == receiver.spans[0].span_id


def test_each_receiver_gets_everything_under_the_same_ids(receiver):
    call()
    call(at=DAY)
    with serving() as other:
        export_otlp(receiver.url)
        export_otlp(other.url)
    assert len({span.span_id for span in receiver.spans}) == 2
    assert other.spans == receiver.spans


@pytest.mark.parametrize("status", [503, 401, None])
def test_an_outage_in_mid_export_loses_and_repeats_nothing(receiver, monkeypatch, status):
    monkeypatch.setattr(otlp, "_MAX_REQUEST_ROWS", 2)
    monkeypatch.setattr(otlp, "_MAX_PAGE_ROWS", 3)
    ids = [call(at=number * 5) for number in range(7)]
    rate("pytest", 1, "bad", at=100)
    receiver.status = lambda path: 200 if len(receiver.spans) < 3 else status
    with (
        monkeypatch.context() as impatient,
        pytest.raises(HarnezError, match="calls were not accepted"),
    ):
        impatient.setattr("opentelemetry.exporter.otlp.common.http._MAX_RETRIES", 1)
        export_otlp(receiver.url)
    receiver.status = lambda path: 200
    assert export_otlp(receiver.url) == Sent(4, 1)
    assert receiver.call_ids() == ids


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_is_an_error_and_its_calls_are_sent_next_time(receiver, status):
    call_id = call()
    receiver.status, receiver.location = lambda path: status, "/moved?key=zebra"
    with pytest.raises(HarnezError, match=f"{status}, a redirect to {receiver.url}/moved,"):
        export_otlp(receiver.url)
    assert [path for path, _ in receiver.requests] == ["/v1/traces"]
    receiver.status = lambda path: 200
    export_otlp(receiver.url)
    assert receiver.call_ids() == [call_id]


def test_a_login_page_does_not_count_as_delivery(receiver):
    call()
    receiver.answer = b"<!doctype html>Sign in"
    with pytest.raises(HarnezError, match="web page"):
        export_otlp(receiver.url)
    receiver.answer = b""
    assert export_otlp(receiver.url) == Sent(1, 0)


@pytest.mark.parametrize(
    "answer",
    [
        trace_service_pb2.ExportTraceServiceResponse(
            partial_success={"rejected_spans": 1, "error_message": "too old"}
        ).SerializeToString(),
        b'{"partialSuccess": {"rejectedSpans": "1", "errorMessage": "too old"}}',
    ],
)
def test_what_a_receiver_rejects_is_reported_and_not_sent_again(harnez, receiver, answer):
    call(at=0), call(at=5), call(at=10)
    receiver.answer = answer
    done = harnez.run("export", "otlp", "--endpoint", receiver.url)
    assert (done.returncode, done.stdout) == (1, "Sent 2 calls and 0 ratings.\n")
    assert "rejected 1 call (too old)" in done.stderr
    assert export_otlp(receiver.url) == Sent(0, 0)


def test_only_a_single_process_has_an_executables_name(receiver):
    commands = ["A=1 make > log", "make | tail", "make $(ls)", "sh -c 'make; ls'", "cd app", None]
    for number, command in enumerate(commands):
        call(command, at=number * 5)
    export_otlp(receiver.url)
    names = [attributes(span).get("process.executable.name") for span in receiver.spans]
    assert names == ["make", None, None, None, None, None]
    assert attributes(receiver.spans[1])["harnez.program"] == "make"


def test_a_span_has_the_hosts_own_id_of_its_call(receiver):
    call(host_call_id="toolu_01A")
    catch_up()
    with writing() as db:
        db.execute(
            "ALTER TABLE internal.calls "
            "ADD COLUMN IF NOT EXISTS host_call_id VARCHAR DEFAULT 'toolu_01A'"
        )
    export_otlp(receiver.url)
    assert attributes(receiver.spans[0])["gen_ai.tool.call.id"] == "toolu_01A"


def test_a_rebuilt_database_sends_what_is_new_and_only_that(harnez, receiver):
    old = call(host_call_id="one")
    export_otlp(receiver.url)
    (harnez.store / "harnez.duckdb").unlink()
    call(host_call_id="one")
    new = call(at=-DAY)
    export_otlp(receiver.url)
    assert receiver.call_ids() == [old, new]


def test_a_running_call_waits_for_its_end(receiver):
    now = time.time() - START
    call(status=None, at=now, host_call_id="one")
    assert export_otlp(receiver.url) == Sent(0, 0)
    call(at=now, host_call_id="one")
    assert export_otlp(receiver.url) == Sent(1, 0)


def test_since_leaves_older_calls_for_a_later_export(harnez, receiver):
    old, new = call(), call(at=DAY)
    harnez.ok("export", "otlp", "--endpoint", receiver.url, "--since", "2025-03-02")
    export_otlp(receiver.url)
    assert receiver.call_ids() == [new, old]


def test_long_commands_go_in_requests_that_receivers_take(receiver):
    for number in range(80):
        call("echo " + "語 " * 7900, "ok", at=number * 2)
    export_otlp(receiver.url, include_text=True)
    assert len(receiver.spans) == 80
    assert max(map(len, receiver.bodies)) < 2_100_000


def test_a_receiver_without_logs_gets_the_calls_and_the_way_out_is_named(receiver, monkeypatch):
    call()
    rate("pytest", 1, "bad")
    receiver.status = lambda path: 405 if "logs" in path else 200
    with pytest.raises(HarnezError, match=r"405.*OTEL_LOGS_EXPORTER=none"):
        export_otlp(receiver.url)
    assert len(receiver.spans) == 1
    monkeypatch.setenv("OTEL_LOGS_EXPORTER", "none")
    assert export_otlp(receiver.url) == Sent(0, 0)


def test_the_usual_variables_are_followed_but_sampling_loses_nothing(harnez, receiver):
    call()
    rate("pytest", 1, "bad")
    variables = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"{receiver.url}/base/",
        "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": f"{receiver.url}/my-logs",
        "OTEL_EXPORTER_OTLP_HEADERS": "x-team=tools",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
        "OTEL_SERVICE_NAME": "agents",
        "OTEL_RESOURCE_ATTRIBUTES": "team=tools",
        "OTEL_TRACES_SAMPLER": "always_off",
    }
    harnez.ok("export", "otlp", env=variables)
    seen = [(path, h["x-team"], h["Content-Encoding"]) for path, h in receiver.requests]
    assert seen == [("/base/v1/traces", "tools", "gzip"), ("/my-logs", "tools", "gzip")]
    assert receiver.resources[0].items() >= {("service.name", "agents"), ("team", "tools")}
    assert len(receiver.spans) == 1


@pytest.mark.parametrize("is_configured", [False, True])
def test_grpc_is_used_when_a_variable_or_the_config_asks_for_it(harnez, is_configured):
    call()
    rate("pytest", 1, "bad")
    taken = Receiver()

    class Traces:
        def Export(self, request, context):
            taken.take_spans(request)
            taken.requests.append(dict(context.invocation_metadata()))
            return trace_service_pb2.ExportTraceServiceResponse()

    class Logs:
        def Export(self, request, context):
            taken.take_events(request)
            rejected = {"rejected_log_records": 0 if is_configured else 1}
            return logs_service_pb2.ExportLogsServiceResponse(partial_success=rejected)

    with ThreadPoolExecutor(1) as pool:
        server = grpc.server(pool)
        trace_service_pb2_grpc.add_TraceServiceServicer_to_server(Traces(), server)
        logs_service_pb2_grpc.add_LogsServiceServicer_to_server(Logs(), server)
        url = f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
        server.start()
        try:
            if is_configured:
                harnez.configure_user(
                    f'[export]\notlp_endpoint = "{url}"\notlp_protocol = "GRPC"\n'
                    'otlp_headers_command = "echo X-Team: tools"'
                )
                harnez.ok("daemon", "export")
                assert taken.requests[0]["x-team"] == "tools"
            else:
                protocol = {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}
                done = harnez.run("export", "otlp", "--endpoint", url, env=protocol)
                assert "rejected 1 rating" in done.stderr
        finally:
            server.stop(None).wait()
    assert taken.events[0].span_id == taken.spans[0].span_id


@pytest.mark.parametrize(
    ("endpoint", "variables", "words"),
    [
        (None, {}, "no receiver is named"),
        ("", {}, "not an http or https URL"),
        ("collector:4318", {}, "not an http or https URL"),
        ("http://[", {}, "not an http or https URL"),
        (None, {"OTEL_EXPORTER_OTLP_ENDPOINT": "nonsense"}, "OTLP_ENDPOINT — this is not an http"),
        ("http://collector.invalid", {"OTEL_EXPORTER_OTLP_PROTOCOL": "http/json"}, "not supported"),
        ("http://collector.invalid", {"OTEL_SDK_DISABLED": "TRUE"}, "turns OpenTelemetry off"),
    ],
)
def test_a_target_is_never_guessed(monkeypatch, endpoint, variables, words):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(HarnezError, match=words):
        find_targets(endpoint)


def test_a_variable_for_one_signal_sends_the_other_nowhere(receiver, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"{receiver.url}/t")
    assert list(find_targets(None)) == ["traces"]
    given = find_targets(f"{receiver.url}/v1/traces").values()
    assert [t.url for t in given] == [f"{receiver.url}/v1/traces", f"{receiver.url}/v1/logs"]


def test_a_password_in_the_url_is_neither_shown_nor_stored(harnez, receiver):
    call()
    password = "hunter" + "2x9"
    receiver.status = lambda path: 401
    with pytest.raises(HarnezError) as error:
        export_otlp(receiver.url.replace("//", f"//me:{password}@"))
    assert password not in str(error.value)
    assert password.encode() not in harnez.stored_bytes()


def test_a_second_sender_waits_and_leaves_out_what_the_first_sent(harnez, receiver):
    first, second = call(), call(at=5)
    target = find_targets(receiver.url)["traces"]
    with folder_lock(sent_folder(target)):
        waiting = harnez.start("export", "otlp", "--endpoint", receiver.url, stderr=PIPE)
        assert "waits for it" in waiting.stderr.readline()
        note_sent(target, date(2025, 3, 1), [first])
    waiting.communicate(timeout=120)
    assert receiver.call_ids() == [second]


def test_damaged_state_repeats_nothing_and_newer_state_is_refused(harnez, receiver):
    call()
    export_otlp(receiver.url)
    (state,) = harnez.store.glob("otlp/traces-*/state.json")
    state.write_text("{torn")
    assert export_otlp(receiver.url) == Sent(0, 0)
    state.write_text(json.dumps({"version": 2}))
    with pytest.raises(HarnezError, match="a newer harnez"):
        export_otlp(receiver.url)


def test_ids_are_kept_by_the_day_of_their_call_and_an_earlier_state_opens(harnez, receiver):
    ids = [call(at=number * DAY) for number in range(5)]
    assert export_otlp(receiver.url) == Sent(5, 0)
    assert [file.read_text().split() for file in sorted(harnez.store.rglob("*.ids"))] == [
        [each] for each in ids
    ]
    (state,) = harnez.store.glob("otlp/traces-*/state.json")
    state.write_text(json.dumps({"version": 1, "finished": {"2025-03-01": "1:2"}}))
    assert export_otlp(receiver.url) == Sent(0, 0)


def test_only_the_ids_of_days_that_have_changed_are_read(harnez, receiver, monkeypatch):
    call(), call(at=9 * DAY)
    export_otlp(receiver.url)
    opened, read_text = [], Path.read_text

    def noting(path, *arguments, **options):
        opened.append(path.name)
        return read_text(path, *arguments, **options)

    monkeypatch.setattr(Path, "read_text", noting)
    assert export_otlp(receiver.url) == Sent(0, 0)
    call(at=9 * DAY + 5)
    assert export_otlp(receiver.url) == Sent(1, 0)
    assert [name for name in opened if name.endswith(".ids")] == ["2025-03-10.ids"]
    late = call(at=5)
    assert (export_otlp(receiver.url), receiver.call_ids()[-1]) == (Sent(1, 0), late)


@pytest.mark.parametrize(
    "missing", ["opentelemetry.sdk.trace", "opentelemetry.exporter.otlp.proto.http.trace_exporter"]
)
def test_without_the_extra_the_error_names_it_but_in_an_idle_round(receiver, monkeypatch, missing):
    monkeypatch.delitem(sys.modules, "harnez.export.sdk", raising=False)
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(HarnezError, match=r"install .\.\[otel\]"):
        export_otlp(receiver.url)
    assert export_otlp(receiver.url, delay=timedelta(minutes=1)) == Sent(0, 0)
    call()
    with pytest.raises(HarnezError, match=r"install .\.\[otel\]"):
        export_otlp(receiver.url, delay=timedelta(minutes=1))
