"""Send rows through the OpenTelemetry SDK, and learn whether they arrived.

The SDK's batch processors drop what they cannot deliver, so its exporters are called directly.
"""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.metadata import entry_points
from logging.handlers import BufferingHandler
from typing import Any
from urllib.parse import urljoin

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
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from harnez import __version__
from harnez.core.errors import HarnezError, Instruction
from harnez.export import conventions
from harnez.export.headers import read_headers
from harnez.export.targets import Target, without_secrets
from harnez.redact import redact
from harnez.store.sql import Row

_EXPORTERS = {
    "traces": ("trace_exporter", "OTLPSpanExporter"),
    "logs": ("log_exporter", "OTLPLogExporter"),
}
_ANSWERS: dict[str, Any] = {"traces": ExportTraceServiceResponse, "logs": ExportLogsServiceResponse}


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
        """Made at the first request, so that the headers' command does not run for nothing."""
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
        """Do the same for gRPC, whose exporter makes a new stub whenever it connects again."""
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
    fixed, collector = _FixedIds(), InMemorySpanExporter()
    provider = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False, id_generator=fixed)
    provider.add_span_processor(SimpleSpanProcessor(collector))
    tracer = provider.get_tracer("harnez", __version__)
    for call in calls:
        fixed.ids = conventions.ids_of(call["id"])
        start = conventions.nanoseconds(call["started_at"])
        span = tracer.start_span(
            conventions.span_name(call),
            Context(),
            attributes=conventions.span_attributes(call),
            start_time=start,
        )
        if call["is_failure"]:
            span.set_status(trace.StatusCode.ERROR, call["error"])
        span.end(start + max(0, call["duration_ms"] or 0) * 1_000_000)
    return collector.get_finished_spans()


def _events(ratings: Sequence[Row], resource: Resource) -> Sequence[Any]:
    collector = InMemoryLogRecordExporter()
    provider = LoggerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_log_record_processor(SimpleLogRecordProcessor(collector))
    logger = provider.get_logger("harnez", __version__)
    for rating in ratings:
        parent = trace.SpanContext(
            *(conventions.ids_of(rating["sent_as"]) if rating["sent_as"] else (0, 0)),
            is_remote=False,
            trace_flags=trace.TraceFlags(trace.TraceFlags.SAMPLED if rating["sent_as"] else 0),
        )
        logger.emit(
            event_name=conventions.EVALUATION_EVENT,
            timestamp=conventions.nanoseconds(rating["rated_at"]),
            context=trace.set_span_in_context(trace.NonRecordingSpan(parent), Context()),
            attributes=conventions.event_attributes(rating),
        )
    return collector.get_finished_logs()
