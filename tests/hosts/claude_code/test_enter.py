"""The snippet, run by a real shell inside a script like the client's."""

import shutil
import subprocess
import sys

import pytest

from harnez.core import installation, paths
from harnez.hosts.rewrite import wrap
from tests.hosts.claude_code.samples import SESSION, before, payload

ENV = {"CLAUDE_CODE_SESSION_ID": SESSION}


@pytest.fixture
def snippet(harnez):
    env_file = harnez.write(harnez.home / "env.sh")
    for _ in range(2):
        start = payload(harnez, "SessionStart")
        harnez.hook("claude-code", start, env={"CLAUDE_ENV_FILE": str(env_file)})
    (line,) = env_file.read_text().splitlines()
    return line


def client_runs(harnez, snippet, command, env=None):
    script = f"true && {snippet}\n: && eval '{command}' < /dev/null && pwd -P >| /dev/null"
    return harnez.call("bash", "-c", script, env={**ENV, **(env or {})})


def test_a_projects_python_settings_cannot_break_the_call(harnez, snippet):
    harnez.write("os.py", "raise SystemExit(99)")
    env = {"PYTHONPATH": str(harnez.project), "PYTHONHOME": "/nowhere"}
    done = client_runs(harnez, snippet, "HTO=5m printenv PYTHONHOME", env)
    assert (done.stdout, done.stderr) == ("/nowhere\n", "")
    (call,) = harnez.calls()
    assert (call["agent"], call["session_id"], call["timeout_s"]) == ("claude-code", SESSION, 300)


def test_a_call_loads_no_heavy_module(harnez, snippet):
    harnez.configure('[exec]\ntimeout = "5m"\n')
    client_runs(harnez, snippet, "true")
    done = client_runs(harnez, snippet.replace(" -S ", " -S -X importtime "), "true")
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "harnez.journal.writer" in loaded
    assert not loaded & {"re", "json", "typing", "enum", "tomllib", "site", "click", "duckdb"}


def test_only_the_agents_command_is_stored_not_other_hooks_text(harnez, snippet):
    client_runs(harnez, f"{snippet}\nexport X=other-hooks-value", "echo hi")
    assert [call["command"] for call in harnez.calls()] == ["echo hi"]
    assert b"other-hooks-value" not in harnez.stored_bytes()


def test_a_script_of_unknown_shape_runs_once_and_without_a_limit(harnez, snippet):
    done = harnez.call("bash", "-c", f"{snippet}\n{snippet}\necho ran; exit 3", env=ENV)
    assert (done.stdout, done.returncode) == ("ran\n", 3)
    assert [(call["command"], call["timeout_s"]) for call in harnez.calls()] == [(None, None)]


def test_the_command_runs_when_harnez_is_gone_or_half_there(harnez, snippet):
    broken = harnez.root / "broken/harnez"
    snippet = snippet.replace(installation.ENTRY, str(broken / "entry.py"))
    assert client_runs(harnez, snippet, "echo ran").stdout == "ran\n"
    shutil.copytree(paths.PACKAGE, broken, ignore=shutil.ignore_patterns("child.py", "__pycache__"))
    done = client_runs(harnez, snippet, "echo ran; exit 3")
    assert (done.stdout, done.stderr, done.returncode) == ("ran\n", "", 3)
    wrapped = wrap("echo ran", "claude-code").replace(installation.ENTRY, str(broken / "entry.py"))
    assert harnez.call("sh", "-c", wrapped).stdout == "ran\n"
    assert harnez.calls() == []


@pytest.mark.skipif(sys.platform != "linux", reason="renames through /proc")
def test_the_wrapper_does_not_look_like_python_or_like_the_command(harnez, snippet):
    done = client_runs(harnez, snippet, "cat /proc/$PPID/comm /proc/$PPID/cmdline")
    assert done.stdout.rstrip("\0") == "harnez\nharnez"


def test_in_auto_mode_the_native_setting_travels_by_a_side_file_once(harnez, snippet):
    assert harnez.hook("claude-code", before(harnez, "true", mode="auto", timeout=300_000)) is None
    for _ in range(2):
        client_runs(harnez, snippet, "true")
    limits = [(call["timeout_s"], call["timeout_source"]) for call in harnez.calls()]
    assert limits == [(300, "native"), (60, "default")]


def test_a_login_shell_stays_one(harnez, snippet):
    script = f"{snippet}\n: && eval 'shopt -q login_shell' && pwd -P >| /dev/null"
    for flags, status in ((["-l"], 0), ([], 1)):
        argv = ["bash", "-c", *flags, script]
        assert harnez.call(*argv, env=ENV, stdin=subprocess.DEVNULL).returncode == status
