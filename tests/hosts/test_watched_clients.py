"""The `shell` route of the hosts that are watched from outside, through the real clients."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.hosts.chat_drivers import NODE_PATH, OpenCode, Pi, Qwen
from tests.hosts.drivers import EARLY_CODEX, PROMPT, Codex, Gemini
from tests.hosts.test_every_client import rows
from tests.hosts.test_watched import hold_until_moved

pytestmark = [pytest.mark.clients, pytest.mark.needs_linux]

# It ends well when asked to, as a server does, but needs a moment for that.
SERVER = """
import signal, sys, time
def leave(*_):
    time.sleep(0.3)
    open(sys.argv[1], "w")
    sys.exit(0)
signal.signal(signal.SIGTERM, leave)
time.sleep(200)
"""
TREE = (
    "echo so $0 far; (python3 server.py orphan &); setsid python3 server.py child & "
    "(echo piped $((1+1)); sleep 200) | tail -5; touch went-on"
)
STOPPED = "stopped after 2s, the time limit from exec.timeout"


@pytest.fixture(params=[Codex, Gemini, Qwen, Pi, OpenCode])
def client(harnez, request):
    client = request.param(harnez)
    harnez.configure('[exec]\ntimeout = "2s"\n')
    harnez.write("server.py", SERVER)
    return client


def only(*hosts):
    return pytest.mark.parametrize("client", hosts, indirect=True)


def made(harnez, *names):
    return [name for name in names if (harnez.project / name).exists()]


def test_a_command_that_hangs_is_stopped_with_its_children_and_rules_still_deny(harnez, client):
    client.relaunches = True
    harnez.ok("install", client.id, "--route", "shell")
    client.deny("mkdir")
    expected = [
        ("mkdir denied", "denied", None),
        (TREE, "timeout", 124),
        ("python3 server.py alone", "timeout", 124),
        ("HTO=0 sleep 3", "ok", 0),
        ("HTO=1s sleep 200", "timeout", 124),
        ("HARNEZ_EXPECT_FAILURE=1 sh -c 'exit 4'", "expected", 4),
        ("sh -c 'exit 4'", "failed", 4),
    ]
    run = client.drive([client.shell(command) for command, *_ in expected])
    assert rows(harnez, "command", "outcome", "exit_code") == expected
    cleaned_up = ["orphan", "child", "alone"]
    assert made(harnez, "denied", "went-on", *cleaned_up) == cleaned_up
    limits = rows(harnez, "timeout_s", "timeout_source")
    assert (limits[1], limits[4]) == ((2, "repo"), (1, "prefix"))
    assert (run.said.count(STOPPED), run.said.count("stopped after 1s")) == (2, 1)
    assert re.search(r"so \S*bash far", run.said) and "piped 2" in run.said
    assert "shell commands are stopped after 2s" in json.dumps(run.requests[PROMPT][0])
    assert not (harnez.store / "harnez.log").exists()

    doctor = harnez.run("doctor", env={"PATH": f"{Path(client.program).parent}:{NODE_PATH}"})
    assert "(shell route)" in doctor.stdout and "a test call became a row" in doctor.stdout
    harnez.ok("uninstall")
    files = [*client.home.glob("*.json"), *client.home.glob("*/*.js")]
    assert [path for path in files if "harnez" in path.read_text()] == []

    shutil.rmtree(harnez.store)
    harnez.ok("import")
    assert rows(harnez, "command", "outcome")[4] == expected[4][:2]


def test_a_command_cannot_tell_the_route_from_observe(harnez, client):
    harnez.write("own.sh", "own() { echo mine; }")
    harnez.configure("")
    look = "{ trap -p; own; echo $- $SHLVL $BASH_ENV; ls /proc/self/fd; env | cut -d= -f1 | sort; }"
    seen = {}
    for route in ("observe", "shell"):
        harnez.ok("install", client.id, "--route", route)
        turns = [client.shell(f"sleep 1.5; {look} >{route} 2>&1")]
        client.drive(turns, env={"BASH_ENV": str(harnez.project / "own.sh"), "SHLVL": "1"})
        seen[route] = (harnez.project / route).read_text().replace("OPENCODE_CALL_ID\n", "")
    assert seen["shell"] == seen["observe"] and "mine" in seen["shell"]


def test_of_parallel_calls_only_the_one_past_its_limit_is_stopped(harnez, client):
    harnez.ok("install", client.id, "--route", "shell")
    harnez.write("log")
    client.drive([[client.shell("HTO=0 sleep 5"), client.shell("tail -f log")]])
    assert sorted(rows(harnez, "command", "outcome", "exit_code")) == [
        ("HTO=0 sleep 5", "ok", 0),
        ("tail -f log", "timeout", 124),
    ]


@only(Qwen, Pi, OpenCode)
def test_a_call_keeps_its_limit_without_the_config_and_a_server_is_told_apart(harnez, client):
    harnez.ok("install", client.id, "--route", "shell")
    # It has to listen before its limit, so it loads as little as it can.
    listen = "s = _socket.socket(); s.bind(('127.0.0.1', 0)); s.listen(); s._accept()"
    command = f'mv .harnez away; python3 -S -c "import _socket; {listen}"; :'
    said = client.drive([client.shell(command)]).said
    assert STOPPED in said and "Run it in the background" in said
    assert harnez.sql("SELECT timeout_s, was_listening FROM internal.calls") == [
        {"timeout_s": 2, "was_listening": True}
    ]


@only(Qwen, Pi, OpenCode)
def test_calls_stay_apart_where_the_provider_repeats_their_ids(harnez, client):
    harnez.ok("install", client.id, "--route", "shell")
    harnez.write("wait.sh", 'until [ -e "$1" ]; do sleep 0.1; done; touch "$2"')
    server = "setsid -f sh wait.sh go lived >/dev/null 2>&1"
    wait = "touch go; HTO=1m sh wait.sh lived end"
    expected = [(server, "ok"), ("ls nope", "failed"), ("tail -f wait.sh", "timeout"), (wait, "ok")]
    turns = [*(client.shell(command) for command, _ in expected), client.missing_file()]
    client.drive(turns, env={"COUNTED_IDS": "1"})
    assert rows(harnez, "command", "outcome") == [*expected, (None, "failed")]


@only(Pi, OpenCode)
def test_an_open_session_has_no_limit_after_uninstall(harnez, client):
    harnez.ok("install", client.id, "--route", "shell")
    commands = ["true", f"HTO=1m harnez uninstall {client.id}", "sleep 4; touch over"]
    client.drive(list(map(client.shell, commands)))
    assert made(harnez, "over") == ["over"]


@only(Gemini, Qwen)
def test_a_background_command_has_no_limit(harnez, client):
    harnez.ok("install", client.id, "--route", "shell")
    background = client.shell("sleep 4; touch over", is_background=True)
    client.drive([background, client.shell("HTO=20s sh -c 'until [ -e over ]; do sleep 1; done'")])
    assert made(harnez, "over") == ["over"]


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
@only(Gemini, Qwen)
def test_on_the_screen_a_command_is_stopped_unless_the_person_presses_ctrl_b(harnez, client):
    harnez.ok("install", client.id, "--route", "shell")
    hold_until_moved(harnez, "began")
    moved = "touch began; until [ -e moved ]; do sleep 0.1; done; sleep 4; touch over"
    steps = [["wait_for_file", "began"], ["wait_for_file", "went-on", "C-b"], ["touch", "moved"]]
    turns = [client.shell("tail -f server.py"), client.shell(moved)]
    turns.append(("write_file", {"file_path": str(harnez.project / "went-on"), "content": ""}))
    client.screen(turns, [*steps, ["wait_for_file", "over"]])
    outcomes = [row for row in rows(harnez, "command", "outcome") if row[0]]
    assert outcomes[0] == ("tail -f server.py", "timeout")
    assert [(command, end == "timeout") for command, end in outcomes[1:]] == [(moved, False)]


@only(Qwen, Pi, OpenCode)
def test_the_agents_own_timeout_beats_the_usual_limit_and_a_marker_beats_both(harnez, client):
    harnez.ok("install", client.id, "--route", "shell")
    turns = [
        client.shell("python3 -c 'import time; time.sleep(3)'", **client.own_timeout(30)),
        client.shell("HTO=1s sleep 30", **client.own_timeout(60)),
        client.shell("""printf '[exec]\\ntimeout = "1m"\\n' > .harnez/config.toml"""),
        client.shell("python3 -c 'import time; time.sleep(3)'"),
    ]
    client.drive(turns)
    assert [outcome for (outcome,) in rows(harnez, "outcome")] == ["ok", "timeout", "ok", "ok"]


@only(Codex)
@pytest.mark.parametrize("sandbox", ["read-only", "danger-full-access"])
def test_codex_stops_a_command_in_a_terminal_and_one_that_it_no_longer_waits_for(
    harnez, client, sandbox
):
    harnez.ok("install", client.id, "--route", "shell")
    turns = [
        client.shell("sleep 200", **client.BACKGROUND),
        client.shell("sleep 201; echo on", tty=True),
        client.shell("sleep 202; echo on", login=False),
    ]
    client.chat(turns, [["say", PROMPT], ["wait_for_notice", "turn/completed"]], sandbox=sandbox)
    assert rows(harnez, "outcome", "exit_code") == [("timeout", 124)] * 3


def test_a_codex_that_names_no_call_is_refused_the_route(harnez):
    path = {"PATH": f"{EARLY_CODEX.parent}:{NODE_PATH}"}
    refused = harnez.run("install", "codex", "--route", "shell", env=path)
    assert refused.returncode and "would stop no command" in refused.stderr
    harnez.ok("install", "codex", "--route", "shell", "--any-version", env=path)
    assert "would stop no command" in harnez.run("doctor", env=path).stdout


@only(Codex, Gemini, Qwen, OpenCode)
def test_a_subagents_command_is_stopped_once_under_the_users_and_the_projects_hooks(harnez, client):
    harnez.ok("install", client.id, "--route", "shell")
    harnez.ok("install", client.id, "--route", "shell", "--scope", "project")
    start, finish = client.subagent("Do a part.")
    wait = "HTO=1m sh -c 'until [ -e over ]; do sleep 0.1; done'"
    inner = [client.shell("HTO=1s tail -f server.py"), client.shell("touch over"), *finish]
    client.drive([start, client.shell(wait)], others={"Do a part.": inner})
    # The client may leave before it has written the end of the subagent's last call.
    shell_calls = [call for call in harnez.calls() if call["command"] not in (None, "touch over")]
    assert sorted((call["outcome"], bool(call["subagent_id"])) for call in shell_calls) == [
        ("ok", False),
        ("timeout", True),
    ]
