"""Run a client against a scripted model on loopback. `drivers.py` starts this as a program.

stdin gives `argv`, `env` (in both, @URL@ is the model's address) and `scripts`: for each prompt,
the turns with which to answer it. It speaks OpenAI's Responses and Chat Completions APIs, and
Google's generateContent.
In a turn, @PROCESS@ is the id of the last command that Codex left running.
With COUNTED_IDS in `env`, the calls of each Chat Completions answer count from `call_0`.
"""

import ctypes
import fcntl
import json
import re
import socket
import struct
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_SIOCSIFFLAGS, _IFF_UP, _PR_CAP_AMBIENT, _CLEAR_ALL = 0x8914, 1, 47, 4
# Every request takes 1,000 tokens, 600 of them from the cache, and gives 50, 20 of them reasoning.
_USAGE = {
    "input_tokens": 1000,
    "input_tokens_details": {"cached_tokens": 600},
    "output_tokens": 50,
    "output_tokens_details": {"reasoning_tokens": 20},
    "total_tokens": 1050,
}
_GOOGLE_USAGE = {
    "promptTokenCount": 1000,
    "cachedContentTokenCount": 600,
    "candidatesTokenCount": 30,
    "thoughtsTokenCount": 20,
    "totalTokenCount": 1050,
}
_CHAT_USAGE = {
    "prompt_tokens": 1000,
    "prompt_tokens_details": {"cached_tokens": 600},
    "completion_tokens": 50,
    "completion_tokens_details": {"reasoning_tokens": 20},
    "total_tokens": 1050,
}


def _responses(calls):
    items = []
    for name, given in calls:
        space, _, name = name.rpartition(".")
        item = {"id": f"fc_{time.time_ns()}", "call_id": f"call_{time.time_ns()}", "name": name}
        if isinstance(given, str):
            item |= {"type": "custom_tool_call", "input": given}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(given)}
        items.append(item | ({"namespace": space} if space else {}))
    done = [{"type": "output_text", "text": "done", "annotations": []}]
    items = items or [{"type": "message", "role": "assistant", "content": done}]
    response = {"id": f"resp_{time.time_ns()}", "status": "completed", "output": items}
    yield {"type": "response.created", "response": {"id": response["id"]}}
    for index, item in enumerate(items):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": {**response, "usage": _USAGE}}


def _generated(calls):
    parts = [{"functionCall": {"name": name, "args": given}} for name, given in calls]
    content = {"role": "model", "parts": parts or [{"text": "done"}]}
    candidate = {"content": content, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": _GOOGLE_USAGE}


def _completed(calls, counts_ids):
    head = {"id": f"chat_{time.time_ns()}", "object": "chat.completion.chunk", "created": 1}
    delta = {"role": "assistant", "content": "done"}
    if calls:
        delta = {"role": "assistant", "tool_calls": []}
    for index, (name, given) in enumerate(calls):
        function = {"name": name, "arguments": json.dumps(given)}
        number = index if counts_ids else time.time_ns()
        call = {"index": index, "id": f"call_{number}", "type": "function"}
        delta["tool_calls"].append({**call, "function": function})
    yield {**head, "choices": [{"index": 0, "delta": delta}]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
    yield {**head, "choices": [end], "usage": _CHAT_USAGE}


def conversation(request):
    return request.get("input") or request.get("contents") or request.get("messages") or []


def _prompts(request):
    """Yield what the model was told by a person or another agent, the latest first."""
    for item in reversed(conversation(request)):
        if item.get("role") == "user" or item.get("type") == "agent_message":
            parts = item.get("content") or item.get("parts")
            parts = [parts] if isinstance(parts, str) else parts
            yield json.dumps([part for part in parts if "functionResponse" not in part])


def _serve(scripts, requests, counts_ids):
    def next_calls(request):
        prompt = next((p for text in _prompts(request) for p in scripts if p in text), None)
        requests.setdefault(prompt, []).append(request)
        calls = scripts[prompt].pop(0) if scripts.get(prompt) else []
        if processes := re.findall(r"running with session ID (\d+)", json.dumps(request)):
            calls = json.loads(json.dumps(calls).replace('"@PROCESS@"', processes[-1]))
        return calls

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            is_google = "/models/" in self.path
            is_stream = "alt=sse" in self.path if is_google else request.get("stream")
            if self.path.endswith("/chat/completions"):
                # A request without tools is an aside, such as for the session's title.
                calls = next_calls(request) if request.get("tools") else []
                events = list(_completed(calls, counts_ids))
            else:
                calls = next_calls(request) if is_stream or not is_google else []
                events = list((_generated if is_google else _responses)(calls))
            self.send_response(200)
            self.send_header(
                "Content-Type", "text/event-stream" if is_stream else "application/json"
            )
            self.end_headers()
            frames = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
            whole = json.dumps(events[-1].get("response", events[-1]))
            self.wfile.write((frames if is_stream else whole).encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def raise_loopback():
    with socket.socket() as probe:
        fcntl.ioctl(probe, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    # The client is to have no privilege that its user has not.
    ctypes.CDLL(None).prctl(_PR_CAP_AMBIENT, _CLEAR_ALL, 0, 0, 0)


def main():
    job, requests = json.load(sys.stdin), {}
    if "--isolated" in sys.argv:
        raise_loopback()
    url = _serve(job["scripts"], requests, "COUNTED_IDS" in job["env"])
    done = subprocess.run(
        [word.replace("@URL@", url) for word in job["argv"]],
        env={name: value.replace("@URL@", url) for name, value in job["env"].items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=280,
    )
    ending = {"status": done.returncode, "stdout": done.stdout, "stderr": done.stderr}
    json.dump({**ending, "requests": requests}, sys.stdout)


if __name__ == "__main__":
    main()
