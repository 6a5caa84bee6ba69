"""As much of GitHub as the real `gh` needs to list and open issues."""

import json
import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler

HOST = "github.localhost"
TRACKER = f"https://{HOST}/acme/widgets/issues"


class GithubMock:
    """`gh` is set to send every request to this one Unix socket."""

    def __init__(self, harnez):
        self.issues = []
        self.credentials = []
        self.fault = None
        """"down", or "lost answer": the issue is made, and gh is told that it was not."""
        self._folder = tempfile.TemporaryDirectory()  # A socket's path must be short.
        path = f"{self._folder.name}/gh"
        self._server = socketserver.ThreadingUnixStreamServer(path, _Handler)
        self._server.mock = self
        config = harnez.home / ".config/gh"
        harnez.write(config / "config.yml", f'version: "1"\nhttp_unix_socket: {path}\n')
        harnez.write(config / "hosts.yml", f"{HOST}:\n  user: test\n  oauth_token: mock\n")

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._folder.cleanup()

    def answer(self, query, variables):
        if self.fault == "down":
            return None
        if "createIssue" in query:
            self.issues.append({**variables["input"], "url": f"{TRACKER}/{len(self.issues) + 1}"})
            made = {"createIssue": {"issue": {"url": self.issues[-1]["url"]}}}
            return None if self.fault else made
        if "IssueList" in query:
            listed = {"totalCount": len(self.issues), "nodes": self.issues}
            return {"repository": {"hasIssuesEnabled": True, "issues": listed}}
        owner = {"login": variables.get("owner")}
        name = variables.get("name")
        return {"repository": {"id": name, "name": name, "owner": owner, "hasIssuesEnabled": True}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.mock.credentials.append(self.headers.get("Authorization", ""))
        data = self.server.mock.answer(request["query"], request.get("variables", {}))
        self.send_response(200 if data else 502)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    def log_message(self, *_):
        pass
