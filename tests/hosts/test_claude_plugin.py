"""The plugin in the real Claude Code: from the repository, twice over, and beside old hooks."""

import json
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harnez.hosts.claude_code.plugin import SOURCE
from tests.hosts.claude_code.samples import old_hooks
from tests.hosts.claude_driver import CLIENT, bash, drive
from tests.hosts.test_claude_code import ALLOW_ALL, RULES, columns, seen, set_up
from tests.hosts.test_old_clients import use
from tests.scratch import CHECKOUT

pytestmark = pytest.mark.clients


@pytest.fixture(params=["newest", "2.1.132"])
def client(harnez, request):
    return {"client": CLIENT} if request.param == "newest" else use(harnez, request.param)


@contextmanager
def git_server(harnez, repository):
    """Serve a repository over HTTP on loopback, since the client takes no file:// URL."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self, kind, opening, *flags, sent=b""):
            argv = ("git", "upload-pack", "--stateless-rpc", *flags, repository)
            self.send_response(200)
            self.send_header("Content-Type", f"application/x-git-upload-pack-{kind}")
            self.end_headers()
            self.wfile.write(opening + harnez.call(*argv, input=sent, text=False).stdout)

        def do_GET(self):
            self.answer("advertisement", b"001e# service=git-upload-pack\n0000", "--advertise-refs")

        def do_POST(self):
            self.answer("result", b"", sent=self.rfile.read(int(self.headers["Content-Length"])))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/harnez.git"
        finally:
            server.shutdown()


def add_from_git(harnez, client):
    """Install the plugin from the URL of a repository with this one's marketplace."""
    clone = harnez.root / "harnez.git"
    for folder in (CHECKOUT / ".claude-plugin", SOURCE):
        shutil.copytree(folder, clone / folder.relative_to(CHECKOUT))
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        harnez.git(*step, cwd=clone)
    with git_server(harnez, clone) as url:
        for step in (["marketplace", "add", url], ["install", "harnez@harnez"]):
            done = harnez.call(client["client"], "plugin", *step)
            assert done.returncode == 0, done.stdout + done.stderr


def without_harnez(harnez):
    return {"PATH": harnez.env["PATH"].replace(f"{harnez.program.parent}:", "")}


def test_the_repositorys_plugin_says_once_how_to_get_the_program_and_then_uses_it(harnez, client):
    set_up(harnez, install=None)
    add_from_git(harnez, client)
    told = []
    for _ in range(2):
        run = drive(harnez, [bash("echo hi")], env=without_harnez(harnez), **client)
        (transcript,) = harnez.home.rglob(f"{run.session_id}.jsonl")
        told.append("uv tool install" in transcript.read_text())
        assert (seen(run), "hook_non_blocking" in transcript.read_text()) == (
            [(False, "hi")],
            False,
        )
    assert told == [True, False]
    drive(harnez, [bash("HTO=1s tail -f fail.sh")], **client)
    assert columns(harnez, "outcome", "timeout_s") == [("timeout", 1)]
    assert harnez.run("doctor").returncode == 0


def test_every_kind_of_install_at_once_acts_as_one(harnez, client):
    harnez.track()
    harnez.configure('[exec]\ntimeout = "1s"\n')
    set_up(harnez, install=None)
    add_from_git(harnez, client)
    harnez.ok("install", "claude-code", "--mcp")
    harnez.ok("install", "claude-code", "--scope", "project")
    committed = harnez.project / ".claude/settings.json"
    settings = json.loads(committed.read_text()) | {"hooks": old_hooks("/a/teammate/bin")}
    committed.write_text(json.dumps(settings))
    commands = ["HTO=30s sh -c 'sleep 3; echo slept'", "sh fail.sh", "tail -f fail.sh"]
    run = drive(harnez, map(bash, commands), **client)
    assert (run.results[0].text, len(run.results[1].tips)) == ("slept", 1)
    assert run.results[2].text.count("stopped after 1s") == 1
    assert json.dumps(run.requests[0]).count("shell commands are stopped after") == 1
    assert "mcp__plugin_harnez_harnez__harnez_rate" in json.dumps(run.requests[-1])
    env_files = (harnez.home / ".claude/session-env" / run.session_id).glob("*hook-*.sh")
    assert sum(path.read_text().count("; : harnez; }") for path in env_files) == 1
    assert columns(harnez, "outcome", "timeout_s") == [("ok", 30), ("failed", 1), ("timeout", 1)]


def test_a_projects_route_beats_the_users(harnez, client):
    set_up(harnez, install=("--route", "observe"))
    harnez.ok("install", "claude-code", "--scope", "project")
    drive(harnez, [bash("HTO=1s sh -c 'sleep 30'")], **client)
    harnez.ok("uninstall", "--scope", "project")
    drive(harnez, [bash("HTO=1s sh -c 'sleep 2'")], **client)
    assert columns(harnez, "outcome") == [("timeout",), ("ok",)]


def test_the_repositorys_plugin_sets_no_limit_where_the_route_is_observe(harnez, client):
    harnez.configure('[exec]\ntimeout = "1s"\n')
    set_up(harnez, install=None)
    add_from_git(harnez, client)
    harnez.ok("install", "claude-code", "--scope", "project", "--route", "observe")
    drive(harnez, [bash("sh -c 'sleep 3'"), bash("sh fail.sh")], **client)
    assert columns(harnez, "outcome", "timeout_s") == [("ok", None), ("failed", None)]


def test_a_teammate_without_harnez_notices_nothing_of_a_projects_install(harnez, client):
    set_up(harnez, RULES, install=None)
    turns = [bash(command) for command in ("make lint", "rm fail.sh", "touch other")]
    bare = drive(harnez, turns, **client)
    harnez.ok("install", "claude-code", "--scope", "project", "--allow-rate")
    for folder in (".claude/plugins", ".local"):
        shutil.rmtree(harnez.home / folder)
    run = drive(harnez, turns, env=without_harnez(harnez), **client)
    assert (seen(run), harnez.store.exists()) == (seen(bare), False)


@pytest.mark.parametrize("name", ["advise", "failures", "session"])
def test_a_slash_command_names_a_command_that_works(harnez, name):
    set_up(harnez)
    first = drive(harnez, [bash("sh fail.sh")], prompt=f"/harnez:{name}")
    command = json.dumps(first.requests[0]).partition("Run `harnez ")[2].partition("`")[0].split()
    assert command[0] == name
    harnez.ok(*command)


def test_another_hooks_lines_come_first_in_the_env_file_and_change_nothing(harnez):
    line = {"type": "command", "command": "echo 'export THEIRS=1 # set' >> \"$CLAUDE_ENV_FILE\""}
    set_up(harnez, ALLOW_ALL, install=None, hooks={"SessionStart": [{"hooks": [line]}]})
    turns = [bash("echo $THEIRS $PATH; no-such-program"), bash("sh fail.sh | tail -1")]
    bare = drive(harnez, turns)
    harnez.ok("install", "claude-code")
    assert seen(drive(harnez, [*turns, bash("HTO=1s tail -f fail.sh")]))[:2] == seen(bare)
    assert columns(harnez, "outcome", "masked_evidence")[1:] == [
        ("ok", "status"),
        ("timeout", None),
    ]


def test_a_session_that_outlives_an_uninstall_shows_no_error(harnez):
    set_up(harnez)
    run = drive(harnez, [bash("harnez uninstall"), bash("echo after")])
    (transcript,) = harnez.home.rglob(f"{run.session_id}.jsonl")
    assert (run.results[1].text, "hook_non_blocking" in transcript.read_text()) == ("after", False)
