"""Run an agent of `@cursor/sdk` against a scripted backend on loopback.

Cursor's model runs on its servers, which send each tool call to the client. So this stands in for
those, and the SDK runs the tools and the hooks. Over plain HTTP it speaks Connect: one request
streams the server's messages, and the client posts each of its own. Both are protobuf, given here
as {field number: value}.

stdin gives `node`, `sdk`, `env` and `calls`. stdout gets all that the client sent: first as the
context of the request, and then for each call.
"""

import gzip
import json
import queue
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.hosts.mock_model import raise_loopback

_AGENT = """
const { Agent } = await import(process.argv[1]);
const local = { cwd: process.cwd(), settingSources: ["user", "project"] };
const agent = await Agent.create({ apiKey: "dummy", model: { id: "mock-1" }, local });
const { status, error } = await (await agent.send("Run the script.")).wait();
console.log(JSON.stringify({ id: agent.agentId, status, error }));
process.exit(0);
"""
_MAX_MESSAGES = 1000
_EXEC, _EXEC_CONTROL, _UPDATE, _TURN_ENDED = 2, 5, 1, 14
_REQUEST_CONTEXT, _ACCEPTS_HOOK_CONTEXT = 10, 55


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _encoded(message):
    data = b""
    for field, value in message.items():
        if isinstance(value, int):
            data += _varint(field << 3) + _varint(value)
        else:
            value = _encoded(value) if isinstance(value, dict) else value.encode()
            data += _varint(field << 3 | 2) + _varint(len(value)) + value
    return data


def _decoded(data):
    """Return a message's fields. An inner message stays bytes."""
    stream, fields = iter(data), {}

    def number(first):
        return first if first < 128 else first & 127 | number(next(stream)) << 7

    for first in stream:
        key, value = number(first), number(next(stream))
        fields[key >> 3] = bytes(next(stream) for _ in range(value)) if key & 7 else value
    return fields


def _exec_fields(number, tool, given, session_id):
    if tool == "read":
        return {7: {1: given, 2: f"call_{number}"}}
    if tool == "write":
        return {3: {1: given, 2: "PRIVATE", 3: f"call_{number}"}}
    parsed = {2: {1: given.split()[0], 3: given}}
    return {14: {1: given, 3: 60_000, 4: f"call_{number}", 8: parsed, 21: session_id}}


def _serve(calls, said):
    # The client's messages may arrive out of order.
    arrivals = [queue.Queue() for _ in range(_MAX_MESSAGES)]
    inbox = (arrival.get() for arrival in arrivals)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.reply("application/json", json.dumps({"items": [{"id": "mock-1"}]}).encode())

        def do_POST(self):
            body = self.body()
            if self.path.endswith("/RunSSE"):
                return self.run_turn()
            if self.path.endswith("/BidiAppend"):
                fields = _decoded(body)
                data = fields.get(4) or bytes.fromhex(fields[1].decode())
                arrivals[fields.get(3, 0)].put(_decoded(data))
            if self.path.startswith("/auth/"):
                return self.reply("application/json", b'{"accessToken": "dummy"}')
            return self.reply("application/proto", b"")

        def body(self):
            if self.headers["Content-Length"]:
                data = self.rfile.read(int(self.headers["Content-Length"]))
            else:
                data = b""
                while size := int(self.rfile.readline(), 16):
                    data += self.rfile.read(size + 2)[:-2]
                self.rfile.readline()
            return gzip.decompress(data) if self.headers["Content-Encoding"] == "gzip" else data

        def reply(self, kind, data):
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(data)

        def send(self, data, flags=0):
            self.wfile.write(struct.pack(">BI", flags, len(data)) + data)

        def run_turn(self):
            self.reply("application/connect+proto", b"")
            session_id = _decoded(next(inbox)[1])[5].decode()
            steps = [_exec_fields(n, *call, session_id) for n, call in enumerate(calls)]
            for number, fields in enumerate([{_REQUEST_CONTEXT: {}}, *steps], start=1):
                self.send(_encoded({_EXEC: {1: number, _ACCEPTS_HOOK_CONTEXT: 1, **fields}}))
                said.append("")
                # A control message closes the call, unless it is a heartbeat.
                while not _decoded((message := next(inbox)).get(_EXEC_CONTROL, b"")).keys() - {3}:
                    said[-1] += message.get(_EXEC, b"").decode(errors="replace")
            self.send(_encoded({_UPDATE: {_TURN_ENDED: {}}}))
            self.send(b"{}", flags=2)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def main():
    job, said = json.load(sys.stdin), []
    raise_loopback()
    done = subprocess.run(
        [job["node"], "--input-type=module", "-e", _AGENT, job["sdk"]],
        env={**job["env"], "CURSOR_BACKEND_URL": _serve(job["calls"], said)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        timeout=280,
        check=True,
    )
    json.dump({**json.loads(done.stdout.splitlines()[-1]), "said": said}, sys.stdout)


if __name__ == "__main__":
    main()
