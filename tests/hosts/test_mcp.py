import json
import re
from pathlib import Path

import pytest

from harnez.hosts.claude_code.plugin import PLUGIN
from tests.hosts.claude_driver import CLIENT, bash, drive
from tests.hosts.drivers import caches

pytestmark = pytest.mark.clients

SERVER = "mcp__plugin_harnez_harnez"


def tool(name, **arguments):
    return (f"{SERVER}__harnez_{name}", arguments)


def test_claude_code_reads_the_rules_and_uses_the_registered_tools(harnez):
    ticket = harnez.track()
    harnez.ok("init", "--policy", "direct-to-feedback", "--github-auth", "false")
    harnez.ok("install", "claude-code", "--mcp")
    turns = [
        bash("ls missing"),
        tool("rate", tool="ls", score=2, summary="wrong folder", ticket="117"),
        tool("feedback", kind="bug", severity="low", summary="The docs name a missing folder"),
        tool("stats"),
    ]
    run = drive(harnez, turns, "--allowedTools", SERVER, "Bash(ls:*)")
    assert "## Rating tool calls" in json.dumps(run.requests[0])
    assert json.loads(run.results[3].text)["rows"][0]["unrated_failure_count"] == 0
    (entry,) = harnez.json("feedback", "list")
    assert (entry["id"] in run.results[2].text, entry["reported_by"]) == (True, "claude-code")
    assert [(call["tool"], call["score"]) for call in harnez.calls()] == [
        ("Bash", 2),
        (f"{SERVER}__harnez_feedback", None),
        (f"{SERVER}__harnez_stats", None),
    ]
    assert harnez.sql("SELECT session_id, ticket FROM ratings") == [
        {"session_id": run.session_id, "ticket": ticket}
    ]


def test_the_hooks_tell_the_server_its_session_when_its_environment_is_stale(harnez):
    harnez.ok("install", "claude-code", "--mcp")
    path = Path(PLUGIN.folder(), ".mcp.json")
    config = json.loads(path.read_text())
    server = config["mcpServers"]["harnez"]
    stale = ["CLAUDE_CODE_SESSION_ID=before-clear", server["command"], *server["args"]]
    server.update(command="env", args=stale)
    path.write_text(json.dumps(config))
    turns = [tool("rate", tool="ls", score=2, summary="wrong folder")]
    run = drive(harnez, turns, "--allowedTools", SERVER)
    assert harnez.sql("SELECT session_id FROM ratings") == [{"session_id": run.session_id}]


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("host_id", ["codex", "gemini", "copilot"])
def test_the_other_clients_read_the_registration(harnez, host_id, scope):
    harnez.git("init", "-q")
    project, home = str(harnez.project), harnez.home / f".{host_id}"
    name, trust = {
        "codex": ("config.toml", f'[projects."{project}"]\ntrust_level = "trusted"\n'),
        "gemini": ("trustedFolders.json", json.dumps({project: "TRUST_FOLDER"})),
        "copilot": ("config.json", json.dumps({"trustedFolders": [project]})),
    }[host_id]
    harnez.write(home / name, trust)
    harnez.ok("install", host_id, "--mcp", "--scope", scope)
    offline = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
    program = CLIENT.with_name(host_id)
    done = harnez.call(program, "mcp", "list", env=offline | caches(harnez, program))
    assert re.search(r"(?m)^\W*harnez\b", done.stdout + done.stderr)
