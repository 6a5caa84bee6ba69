"""The watchdog that a hook starts. Here the test plays the client, to reach what a person does."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from harnez.core import launcher, platform
from harnez.hosts import adapter
from harnez.install.template import template_for
from harnez.runner.limits import native_limit
from tests.scratch import eventually

pytestmark = pytest.mark.needs_linux

_EVENTS = {
    "codex": ("PreToolUse", "PostToolUse", "Stop"),
    "gemini": ("BeforeTool", "AfterTool", "AfterAgent"),
    "qwen": ("PreToolUse", "PostToolUse", "Stop"),
}


class Client:
    def __init__(self, harnez, host_id):
        self.harnez, self.host = harnez, adapter(host_id)
        self.before, self.after, self.end = _EVENTS[host_id]
        self.shells = []
        launcher.write()

    def _call(self, command):
        return self.host.hooks.probe_watched(command, "s", str(self.harnez.project))

    def hook(self, event, command, env=None, **given):
        (entry,) = template_for(self.host.id, "shell")["hooks"][event]
        payload = self._call(command).payload | {"hook_event_name": event, "tool_call_id": "c"}
        payload["tool_input"] |= given
        text = json.dumps(payload, separators=(",", ":"))
        return self.harnez.call("sh", "-c", entry["hooks"][0]["command"], input=text, env=env)

    def start(self, command):
        call = self._call(command)
        env = self.harnez.env | call.variables
        shell = subprocess.Popen(["bash", "-c", call.script], env=env, start_new_session=True)
        self.shells.append(shell)
        return shell

    def has_watchdog(self):
        ours = {("harnez_watched", str(os.getpid())), ("HOME", str(self.harnez.home))}
        return any(ours <= platform.environment(pid).items() for pid in platform.pids())


@pytest.fixture(params=list(_EVENTS))
def client(harnez, request):
    harnez.configure('[exec]\ntimeout = "2s"\n')
    client = Client(harnez, request.param)
    yield client
    for shell in client.shells:
        with shell, suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    for path in harnez.store.glob("sessions/*.calls/open-*"):
        path.unlink()
    eventually(lambda: not client.has_watchdog())
    assert not (harnez.store / "harnez.log").exists()


def only(*hosts):
    return pytest.mark.parametrize("client", hosts, indirect=True)


def hold_until_moved(harnez, word):
    """Hold the watchdog of a command with this word until the project has the file `moved`."""
    wait = f"for _ in $(seq 2000); do [ -e {harnez.project}/moved ] || sleep 0.1; done"
    hold = f'case "$* $HARNEZ_SCRIPT" in *" _limit "*{word}*) {wait};; esac'
    python = harnez.write("python", f'#!/bin/sh\n{hold}\nexec {sys.executable} "$@"')
    python.chmod(0o755)
    launcher.write(str(python))


def test_the_wait_for_approval_does_not_count(client):
    client.hook(client.before, "sleep 100")
    time.sleep(3)
    began = time.monotonic()
    assert client.start("sleep 100").wait(30) == -signal.SIGTERM
    assert time.monotonic() - began > 1.9


def test_a_command_that_the_person_moved_to_the_background_goes_on(harnez, client):
    hold_until_moved(harnez, "sleep")
    client.hook(client.before, "sleep 4")
    shell = client.start("sleep 4")
    time.sleep(1.3)
    client.hook(client.after, "sleep 4")
    harnez.write("moved")
    assert shell.wait() == 0


@only("gemini")
def test_a_refused_calls_watchdog_spares_the_same_command_in_the_background(client):
    client.hook(client.before, "sleep 4")
    client.hook(client.before, "sleep 4", is_background=True)
    assert client.start("sleep 4").wait() == 0


@only("gemini")
def test_the_probe_has_no_call_id_where_the_client_gives_none(client):
    assert (
        client.host.hooks.call_id(client.host.hooks.read_hook(client._call("ls").payload)) is None
    )


@only("qwen")
def test_a_blocked_calls_watchdog_spares_a_later_command(harnez, client):
    client.hook(client.before, "sleep 4")
    harnez.write("transcript.jsonl", '{"functionResponse":{"id":"c"}}\n')
    assert client.start("sleep 4").wait() == 0


@only("qwen")
def test_it_is_spared_too_if_the_block_is_written_after_the_first_look(harnez, client):
    shell = platform.process(client.start("sleep 100").pid)
    harnez.write("transcript.jsonl", '{"functionResponse":{"id":"c"}}\n')
    call = ["sleep 100", vars(native_limit(1, False, is_hosts=False)), ["c"]]
    state = {"call": call, "shell": [shell.pid, shell.started], "times": [0, 1]}
    look = {"host": "qwen", "watched": os.getpid(), "state": json.dumps(state), "owner": 1}
    env = {f"harnez_{k}": str(v) for k, v in {**look, "call": harnez.write("call", "1")}.items()}
    env["HARNEZ_SCRIPT"] = json.dumps(client._call("sleep 100").payload | {"tool_call_id": "c"})
    harnez.call(*launcher.own_command("_limit"), env=env, check=True)
    assert client.shells[0].poll() is None


@only("gemini", "qwen")
def test_another_command_and_an_earlier_run_of_the_same_are_spared(client):
    earlier = client.start("sleep 5")
    time.sleep(0.1)
    client.hook(client.before, "sleep 5")
    other = client.start("timeout 4 tail -f /dev/null")
    assert (earlier.wait(), other.wait()) == (0, 124)


@pytest.mark.parametrize(
    ("client", "asked", "run"),
    [
        ("gemini", """bash -c 'sleep 100; echo "é"'""", 'sleep 100; echo "é"'),
        ("gemini", "HTO=1s sleep 100", "sleep 100"),
        ("qwen", "cd . && env A=1 sleep 100", None),
        ("qwen", "sleep $((50 + 50))", None),
    ],
    indirect=["client"],
)
def test_a_command_is_found_in_the_form_in_which_it_runs(client, asked, run):
    client.hook(client.before, asked)
    assert client.start(run or asked).wait(30) == -signal.SIGTERM


def test_a_call_keeps_its_limit_when_it_removes_the_config(harnez, client):
    harnez.configure_user('exec.timeout = "1500ms"')
    harnez.configure('exec.timeout = "1m"')
    command = "mv .harnez away; sleep 2.2; mv away .harnez; :"
    for _ in range(2):  # Python saves the first call's limit, and the second has the usual one.
        client.hook(client.before, command)
        assert client.start(command).wait() == 0
        client.hook(client.after, command)


@pytest.mark.parametrize("command", ["sleep 100", "sleep 100; :", "tail -f /dev/null; :"])
@only("codex", "qwen")
def test_a_command_is_found_where_shells_show_no_environment(client, monkeypatch, command):
    read = platform.environment

    def as_on_macos(pid):
        return {} if platform.program_name(pid) in ("bash", "sleep") else read(pid)

    monkeypatch.setattr(platform, "environment", as_on_macos)
    other, shell = client.start("sleep 200"), client.start(command)
    eventually(lambda: platform.program_name(other.pid) == "sleep")
    children = [platform.process(each.pid) for each in (other, shell)]
    hook = client.host.hooks.read_hook(client._call(command).payload)
    found = eventually(lambda: client.host.hooks.shell_of(hook, children, children[0].started), 5)
    assert found.pid == shell.pid


def test_the_watchdog_of_a_refused_call_ends_with_the_turn(client):
    client.hook(client.before, "sleep 100")
    time.sleep(1.5)
    assert client.has_watchdog()
    client.hook(client.end, "")
    eventually(lambda: not client.has_watchdog())


@pytest.mark.parametrize("value", ["1", "true"])
@only("codex")
def test_a_disabled_session_has_no_limit(client, value):
    client.hook(client.before, "sleep 3", env={"HARNEZ_DISABLE": value})
    assert client.start("sleep 3").wait() == 0


@only("gemini")
def test_the_hook_is_silent_and_lets_the_call_run_without_a_store(harnez, client):
    done = client.hook(client.before, "true", env={"HARNEZ_HOME": "/dev/null/none"})
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@only("gemini", "codex")
def test_markers_are_taken_out_though_the_limit_cannot_be_saved(harnez, client):
    harnez.configure("privacy.record = false")
    cksum = harnez.write("broken/cksum", "#!/bin/sh\nexit 1\n")
    cksum.chmod(0o755)
    env = {"PATH": f"{cksum.parent}:{harnez.env['PATH']}"}
    assert '{"command": "mkdir a"}' in client.hook(client.before, "HTO=0 mkdir a", env).stdout
    log = harnez.store / "harnez.log"
    assert "CalledProcessError" in log.read_text()
    log.unlink()


@only("gemini", "codex")
def test_a_project_that_is_not_recorded_needs_python_only_when_its_limit_may_change(harnez, client):
    def starts_python():
        client.hook(client.before, command := f"echo {next(numbers)}")
        client.hook(client.after, command)
        left = list(harnez.store.glob("sessions/*.calls/intent-*"))
        for path in (*left, *harnez.store.glob("sessions/*.limit")):
            assert str(harnez.project) not in path.read_text()
        for path in left:
            path.unlink()
        return bool(left)

    numbers = iter(range(9))
    harnez.configure('privacy.record = false\nexec.timeout = "1m"')
    assert [starts_python(), starts_python()] == [True, False]
    os.utime(harnez.project / ".harnez/config.toml", (1, 1))
    assert [starts_python(), starts_python()] == [True, False]
    harnez.project = harnez.write("sub/file").parent
    assert [starts_python(), starts_python()] == [True, False]
    harnez.write("pyproject.toml")
    assert starts_python()
