"""Send calls and ratings through the OpenTelemetry SDK, and learn whether they arrived.

They become spans and log records that follow the GenAI conventions. The SDK's batch processors drop
what they cannot deliver, so its exporters are called directly.
"""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from hashlib import sha256
from importlib import import_module
from importlib.metadata import entry_points
from logging.handlers import BufferingHandler
from typing import Any
from urllib.parse import urljoin

import msgspec
import requests
from google.protobuf import json_format  # type: ignore[import-untyped]
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from harnez import __version__
from harnez.core.errors import HarnezError, Instruction
from harnez.export.targets import Target, read_headers, without_secrets
from harnez.redact import redact
from harnez.store.sql import Row

_EXPORTERS = {
    "traces": ("trace_exporter", "OTLPSpanExporter"),
    "logs": ("log_exporter", "OTLPLogExporter"),
}
_ANSWERS: dict[str, Any] = {"traces": ExportTraceServiceResponse, "logs": ExportLogsServiceResponse}

_LABELS = {1: "useless", 2: "poor", 3: "partial", 4: "good", 5: "flawless"}

_SHARED = {
    "gen_ai.conversation.id": "session_id",
    "session.id": "session_id",
    "gen_ai.agent.name": "agent",
    "gen_ai.tool.name": "tool",
    "harnez.project": "project",
    "harnez.project_id": "project_id",
    "harnez.ticket": "ticket",
}
_HARNEZ_COLUMNS = (
    "subagent_id call_type outcome timeout_s timeout_source score rateable exit_masked signature "
    "signature_text program task target masked_result masked_evidence tokens cost_usd "
    "output_chars carried_tokens is_waiting"
)
_CALL = {
    **_SHARED,
    "gen_ai.request.model": "model",
    "gen_ai.tool.call.id": "host_call_id",
    "process.executable.name": "executable",
    "process.exit.code": "exit_code",
    "process.working_directory": "cwd",
    "harnez.call_id": "id",
    **{f"harnez.{column}": column for column in _HARNEZ_COLUMNS.split()},
}
_RATING = {
    **_SHARED,
    "gen_ai.evaluation.explanation": "summary",
    "log.record.uid": "id",
    "harnez.call_id": "call_id",
}


class NotAccepted(Exception):
    """The exporter catches it, and logs its text as the reason."""


def _session_of_provider(signal: str) -> requests.Session | None:
    """Return the session of the user's credential provider, if one is set.

    An exporter that is given a session no longer asks the provider itself.
    """
    for infix in ("", f"{signal.upper()}_"):
        if name := os.environ.get(f"OTEL_PYTHON_EXPORTER_OTLP_HTTP_{infix}CREDENTIAL_PROVIDER"):
            providers = entry_points(group="opentelemetry_otlp_credential_provider")
            session: requests.Session = providers[name].load()()
            return session
    return None


def _check_response(response: requests.Response, **_: Any) -> None:
    """Fail on the answers that the SDK would count as delivered."""
    body = response.content  # Reading it frees the connection.
    if 300 <= response.status_code < 400:
        # Following it would take the calls and the headers to an address that nobody chose.
        location = without_secrets(urljoin(response.url, response.headers.get("Location", "")))
        raise NotAccepted(
            f"{response.status_code}, a redirect to {location}, which is not followed"
        )
    if response.ok and body.lstrip().startswith(b"<"):
        raise NotAccepted("the answer is a web page, such as a proxy's login page")


class Sender:
    def __init__(self, target: Target) -> None:
        self._target = target
        module, name = _EXPORTERS[target.signal]
        package = f"opentelemetry.exporter.otlp.proto.{target.protocol.partition('/')[0]}"
        self._exporter_class = getattr(import_module(f"{package}.{module}"), name)
        self._exporter: Any = None
        self._answer_class = _ANSWERS[target.signal]
        self._answer: Any = None
        self._resource = Resource.create()
        if str(self._resource.attributes["service.name"]).startswith("unknown_service"):
            self._resource = self._resource.merge(Resource({"service.name": "harnez"}))

    def send(self, rows: Sequence[Row]) -> tuple[int, str]:
        """Return how many of `rows` the receiver rejected, and why. Raise if it took no request."""
        self._answer = self._answer_class()
        build = _spans if self._target.signal == "traces" else _events
        self._exporter = self._exporter or self._new_exporter()
        with _captured_warnings() as warnings:
            if self._exporter.export(build(rows, self._resource)).name != "SUCCESS":
                raise HarnezError(self._failure(warnings))
        partial = self._answer.partial_success
        rejected = getattr(partial, "rejected_spans", 0) or getattr(
            partial, "rejected_log_records", 0
        )
        return min(max(rejected, 0), len(rows)), redact(partial.error_message)[:300].rstrip(". ")

    def _new_exporter(self) -> Any:
        """Make the exporter. That waits for the first request, as it runs the headers' command."""
        target = self._target
        options: dict[str, Any] = {"headers": read_headers(target.settings) or None}
        if target.protocol == "grpc":
            return self._keeping_answers(self._exporter_class(endpoint=target.url, **options))
        session = _session_of_provider(target.signal) or requests.Session()
        session.hooks["response"] += [_check_response, self._keep_answer]
        return self._exporter_class(endpoint=target.url, session=session, **options)

    def _keep_answer(self, response: requests.Response, **_: Any) -> None:
        """Keep the answer to an HTTP request, which the SDK does not read."""
        with suppress(DecodeError, json_format.ParseError, ValueError):
            if response.content.lstrip().startswith(b"{"):
                json_format.Parse(response.content, self._answer, ignore_unknown_fields=True)
            else:
                self._answer = self._answer_class.FromString(response.content)

    def _keeping_answers(self, exporter: Any) -> Any:
        """Keep the answers of a gRPC exporter, which makes a new stub whenever it connects."""
        make_stub = exporter._stub

        def keeping(stub: Any) -> Any:
            export = stub.Export
            stub.Export = lambda **request: setattr(self, "_answer", export(**request))
            return stub

        exporter._stub = lambda channel: keeping(make_stub(channel))
        keeping(exporter._client)
        return exporter

    def _failure(self, warnings: list[logging.LogRecord]) -> Instruction:
        reason = _reason(warnings[0].getMessage()) if warnings else "no answer"
        fix = "Check the receiver and export again; what it lacks is sent then."
        if self._target.signal == "logs":
            fix += (
                " If it takes no logs, leave ratings out with OTEL_LOGS_EXPORTER=none, or for "
                "the daemon with export.otlp_ratings = false."
            )
        what = "calls" if self._target.signal == "traces" else "ratings"
        problem = f"{what} were not accepted ({reason}). {fix}"
        return Instruction(without_secrets(self._target.url), "endpoint", problem)

    def close(self) -> None:
        if self._exporter:
            self._exporter.shutdown()


def _reason(warning: str) -> str:
    """Extract the cause from an exporter's warning, without a URL's query, which may hold a key."""
    cause = re.search(
        r"\[(?:Errno -?\d+|SSL: \w+)\] ([^\"')(]+)|(\w+ timed out)|StatusCode\.(\w+)"
        r"|code: (?:(\d+)|None), reason: (.*)|Transient error (.{1,60}) encountered",
        warning,
    )
    text = " ".join(filter(None, cause.groups())) if cause else re.sub(r"\?\S+", "", warning)
    return redact(text)[:300].rstrip(". ")


@contextmanager
def _captured_warnings() -> Iterator[list[logging.LogRecord]]:
    """Collect the exporters' warnings: only there do they say why an export failed."""
    logger, handler = logging.getLogger("opentelemetry"), BufferingHandler(capacity=10_000)
    handler.setLevel(logging.WARNING)
    handler.addFilter(logging.Filter("opentelemetry.exporter"))
    logger.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logger.removeHandler(handler)


class _FixedIds(IdGenerator):
    ids = (0, 0)

    def generate_trace_id(self) -> int:
        return self.ids[0]

    def generate_span_id(self) -> int:
        return self.ids[1]


def _spans(calls: Sequence[Row], resource: Resource) -> Sequence[Any]:
    fixed, spans = _FixedIds(), []
    provider = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False, id_generator=fixed)
    tracer = provider.get_tracer("harnez", __version__)
    for call in calls:
        fixed.ids = _ids_of(call["id"])
        start = _nanoseconds(call["started_at"])
        span = tracer.start_span(
            " ".join(filter(None, ("execute_tool", call["tool"], call["program"]))),
            Context(),
            attributes=_span_attributes(call),
            start_time=start,
        )
        if call["is_failure"]:
            span.set_status(trace.StatusCode.ERROR, call["error"])
        span.end(start + max(0, call["duration_ms"] or 0) * 1_000_000)
        spans.append(span)
    return spans


def _events(ratings: Sequence[Row], resource: Resource) -> Sequence[Any]:
    collector = InMemoryLogRecordExporter()
    provider = LoggerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_log_record_processor(SimpleLogRecordProcessor(collector))
    logger = provider.get_logger("harnez", __version__)
    for rating in ratings:
        parent = trace.SpanContext(
            *(_ids_of(rating["sent_as"]) if rating["sent_as"] else (0, 0)),
            is_remote=False,
            trace_flags=trace.TraceFlags(trace.TraceFlags.SAMPLED if rating["sent_as"] else 0),
        )
        logger.emit(
            event_name="gen_ai.evaluation.result",
            timestamp=_nanoseconds(rating["rated_at"]),
            context=trace.set_span_in_context(trace.NonRecordingSpan(parent), Context()),
            attributes=_event_attributes(rating),
        )
    return collector.get_finished_logs()


def _ids_of(call_id: str) -> tuple[int, int]:
    """Return a call's trace id and span id. They depend on its id alone."""
    hashed = sha256(call_id.encode()).digest()
    return int.from_bytes(hashed[:16]), int.from_bytes(hashed[16:24])


def _nanoseconds(moment: datetime) -> int:
    return (moment - datetime(1970, 1, 1)) // timedelta(microseconds=1) * 1000


def _span_attributes(call: Row) -> dict[str, Any]:
    attributes = {"gen_ai.operation.name": "execute_tool", **_attributes_from(call, _CALL)}
    if call["command"]:
        arguments = {"command": call["command"]}
        attributes["gen_ai.tool.call.arguments"] = msgspec.json.encode(arguments).decode()
    if call["masked_result"] == "failed":
        attributes["harnez.failure_class"] = call["failure_class"]
    if call["is_failure"]:
        kind = call["failure_class"]
        attributes["error.type"] = "_OTHER" if kind in (None, "other") else kind
    return attributes


def _event_attributes(rating: Row) -> dict[str, Any]:
    return {
        "gen_ai.evaluation.name": "harnez.rating",
        "gen_ai.evaluation.score.value": float(rating["score"]),
        "gen_ai.evaluation.score.label": _LABELS[rating["score"]],
        **_attributes_from(rating, _RATING),
    }


def _attributes_from(row: Row, columns: dict[str, str]) -> dict[str, Any]:
    return {name: row[column] for name, column in columns.items() if row[column] is not None}
