"""Drive the real Claude Code with scripted tool calls, against a mock model on loopback.

run = drive(harnez, [bash("echo hi"), [bash("a"), bash("b")]])   # a list is one parallel turn
assert run.results[0].text == "hi"
"""

import json
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.scratch import CHECKOUT

CLIENT = CHECKOUT / ".clients/node_modules/.bin/claude"


def bash(command, **fields):
    return ("Bash", {"command": command, **fields})


@dataclass
class Result:
    """What the model got back for one call."""

    text: str
    is_error: bool
    context: str
    seconds: float

    @property
    def tips(self):
        said = f"{self.text}\n{self.context}".splitlines()
        return [line[line.index("harnez tip:") :] for line in said if "harnez tip:" in line]


@dataclass
class Run:
    results: list = field(default_factory=list)
    requests: list = field(default_factory=list)
    session_id: str = ""


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(blocks):
    return "\n".join(block["text"] for block in _blocks(blocks) if block["type"] == "text")


def _result(messages, call_id, seconds):
    blocks = [block for message in messages for block in _blocks(message["content"])]
    for at, block in enumerate(blocks):
        if block.get("tool_use_id") == call_id:
            text, context = _text(block.get("content", "")), _text(blocks[at + 1 :])
            return Result(text, bool(block.get("is_error")), context, seconds)
    return None


def _stream(model, calls):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{time.time_ns()}", "type": "message", "role": "assistant"}
    parts = [
        (
            {"type": "tool_use", "id": call_id, "name": name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(arguments)},
        )
        for call_id, (name, arguments) in calls.items()
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": "done"})]
    yield "message_start", {"message": {**message, "model": model, "content": [], "usage": usage}}
    for index, (block, delta) in enumerate(parts):
        yield "content_block_start", {"index": index, "content_block": block}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    stop = {"stop_reason": "tool_use" if calls else "end_turn"}
    yield "message_delta", {"delta": stop, "usage": usage}
    yield "message_stop", {}


class _Script:
    """Answers each request of the main loop with the next turn."""

    def __init__(self, turns):
        self.run = Run()
        self.turns = iter(turns)
        self.waiting = {}
        self.sent_at = 0.0

    def answer(self, request):
        if not request.get("tools"):  # A side request, such as for a title.
            return {}
        self.run.requests.append(request)
        seconds = time.monotonic() - self.sent_at
        results = [_result(request["messages"], call_id, seconds) for call_id in self.waiting]
        self.run.results += filter(None, results)
        turn = next(self.turns, [])
        calls = turn if isinstance(turn, list) else [turn]
        self.waiting = {f"toolu_{time.time_ns()}{n}": call for n, call in enumerate(calls)}
        self.sent_at = time.monotonic()
        return self.waiting


@contextmanager
def mock_model(turns):
    """Yield the run, which fills as the client asks, and the variables that lead it here."""
    script = _Script(turns)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path.partition("?")[0] != "/v1/messages":
                self.send_error(404)
                return
            events = _stream(request["model"], script.answer(request))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            frames = (f"event: {k}\ndata: {json.dumps({'type': k, **v})}\n\n" for k, v in events)
            self.wfile.write("".join(frames).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        client_env = {
            "SHELL": "/bin/bash",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            # Otherwise the first turn goes ahead without an MCP server that is slow to start.
            "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "120000",
            "MCP_CONNECT_TIMEOUT_MS": "120000",
            "MCP_TIMEOUT": "120000",
        }
        try:
            yield script.run, client_env
        finally:
            server.shutdown()


def drive(
    scratch, turns, *arguments, env=None, mode="manual", prompt="Run the script.", client=CLIENT
):
    """Run one `claude -p` session in the scratch project, with the scratch home's settings."""
    flags = ("--permission-mode", mode, "--output-format", "json", *arguments)
    with mock_model(turns) as (run, model_env):
        done = scratch.call(client, "-p", prompt, *flags, env=model_env | (env or {}), timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    run.session_id = json.loads(done.stdout)["session_id"]
    return run
