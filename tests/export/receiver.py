"""An OTLP receiver on loopback that keeps what it accepts."""

import gzip
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def attributes(item):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in item.attributes}


class Receiver:
    def __init__(self):
        self.url = None
        self.answer, self.location = b"", None
        self.status = lambda path: 200
        self.spans, self.events, self.resources, self.requests, self.bodies = [], [], [], [], []

    def take_spans(self, request):
        for group in request.resource_spans:
            self.resources.append(attributes(group.resource))
            self.spans += [span for scope in group.scope_spans for span in scope.spans]

    def take_events(self, request):
        for group in request.resource_logs:
            self.events += [event for scope in group.scope_logs for event in scope.log_records]

    def call_ids(self):
        return [attributes(span)["harnez.call_id"] for span in self.spans]


@contextmanager
def serving():
    receiver = Receiver()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            body = gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
            receiver.requests.append((self.path, self.headers))
            receiver.bodies.append(body)
            status = receiver.status(self.path)
            if status == 200 and "logs" in self.path:
                receiver.take_events(ExportLogsServiceRequest.FromString(body))
            elif status == 200:
                receiver.take_spans(ExportTraceServiceRequest.FromString(body))
            if status:  # Otherwise the connection drops.
                self.send_response(status)
                self.send_header("Content-Length", str(len(receiver.answer)))
                if receiver.location:
                    self.send_header("Location", receiver.location)
                self.end_headers()
                self.wfile.write(receiver.answer)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        receiver.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield receiver
        finally:
            server.shutdown()
