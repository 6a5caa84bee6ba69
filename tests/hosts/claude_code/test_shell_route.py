"""On the shell route a command does what it would without harnez."""

import shutil

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from harnez.core import installation, paths
from harnez.hosts.rewrite import wrap
from tests.hosts.claude_code.shell import SHELLS, Client, shell_name
from tests.scratch import eventually


@pytest.fixture(params=SHELLS, ids=shell_name)
def client(harnez, request):
    return Client(harnez, request.param)


SIMPLE = st.sampled_from(
    [
        "echo 'a  b' \"$0\" $# $? $-",
        "false",
        "(exit 3)",
        "exit 4",
        "no-such-program",
        "cd /",
        "printf 'x\\0y' >&2",
        "echo $(echo a) $(false) `echo b`",
        'echo "[$!]"; jobs; wait',
        "env | grep -v '^_=' | sort | cksum",
        "echo $LINENO $SHLVL $BASH_SUBSHELL ${FUNCNAME-} ${BASH_SOURCE-}",
        "echo ${PIPESTATUS[*]} ${pipestatus[*]}",
        "echo word; echo $_",
        "trap 'echo bye $?' EXIT",
        "trap 'echo error' ERR",
        "trap",
        "set -e",
        "set -u -o pipefail",
        "echo ${UNSET?}",
        "echo $((1/0))",
        "shift 1 2",
        "return 5",
        "break",
        "f() { return 6; }; f",
        "for n in 1 2; do echo $n | cat; done",
        "yes | head -1",
        "cat <<E\nit's $((1+1))\nE\n:",
        "ls /dev/fd",
        "greet",
        "echo 'unclosed",
        "fi",
    ]
)
JOINTS = st.sampled_from(["; ", " && ", " || ", " | cat; ", "\n"])
ENDS = st.sampled_from(["", "", " \\", " |", " &&", " # comment", "\n", "\ncat <<E\nopen"])


@st.composite
def commands(draw):
    rest = draw(st.lists(st.tuples(JOINTS, SIMPLE).map("".join), max_size=3))
    return draw(SIMPLE) + "".join(rest) + draw(ENDS)


@settings(max_examples=150)
@given(command=commands())
@example(command="set -x; echo traced; false")
@example(command="echo once; exit 1 2")
@example(command="echo once; kill -- -$$")
def test_a_command_gives_what_the_bare_shell_gives(client, command):
    aliases = "alias greet='echo hello' pwd='echo no' trap=: test=false export=:"
    client.snapshot.write_text(f"shopt -s expand_aliases; {aliases}\nsleep() {{ :; }}\n")
    assert client.run(command) == client.run(command, bare=True)


def test_start_up_files_and_other_hooks_run_once(harnez, client):
    count = "echo {} >> ran\n".format
    client.snapshot.write_text(count("snapshot"))
    client.other_hook = count("hook")
    harnez.write(harnez.home / ".zshenv", count("profile"))
    env = {"BASH_ENV": str(harnez.home / ".zshenv")}
    ran = client.run("sleep 1.5; no-such-program", env)
    assert (harnez.project / "ran").read_text().split() == ["profile", "snapshot", "hook"]
    assert ran == client.run("no-such-program", env, bare=True)


@pytest.mark.parametrize("ending", ["kill -32 $$", "kill -9 $$", "exit 1 2"])
def test_nothing_starts_a_command_again(harnez, client, ending):
    client.run(f"echo x >> f; {ending}")
    assert (harnez.project / "f").read_text() == "x\n"


def test_commands_run_when_python_cannot_start_and_the_log_says_so(harnez):
    client = Client(harnez)
    broken = harnez.write("python", "#!/bin/sh\nexit 127\n")
    broken.chmod(0o755)
    script = client.env_file.with_name("harnez-watchdog.sh")
    script.write_text(script.read_text().replace(installation.PYTHON, str(broken)))
    ran = client.run("HTO=1s sleep 1.5; echo ran")
    assert (ran.output, ran.status) == ("ran\n", 0)
    assert "no time limit" in harnez.run("doctor").stdout


def test_commands_run_when_the_sessions_scripts_are_gone(harnez, client):
    client.env_file.with_name("harnez.sh").unlink()
    assert client.run("echo ran; exit 3") == client.run("echo ran; exit 3", bare=True)


def test_the_agents_search_for_python_finds_nothing_of_ours(harnez):
    harnez.configure("exec.timeout = 30")
    client = Client(harnez)
    _, command = client.ask("sleep 9; :")
    finish = client.start(f"echo $$ > pid; {command}")
    eventually(lambda: b'"wrapper"' in harnez.stored_bytes())
    session = (harnez.project / "pid").read_text().strip()
    eventually(lambda: harnez.call("pgrep", "-g", session, "-f", "python").returncode == 1, 4)
    harnez.call("pkill", "-g", session)
    assert finish().status != 124


def test_a_command_of_under_a_second_starts_no_python(harnez):
    client = Client(harnez)
    script = client.env_file.with_name("harnez-watchdog.sh")
    python = harnez.write("python", "#!/bin/sh\ntouch started\n")
    python.chmod(0o755)
    script.write_text(script.read_text().replace(installation.PYTHON, str(python)))
    client.run("true")
    eventually(lambda: harnez.call("pgrep", "-f", script).returncode == 1)
    assert not (harnez.project / "started").exists()
    client.run("sleep 3")
    assert (harnez.project / "started").exists()


def test_a_wrapped_command_runs_when_harnez_is_half_there(harnez):
    broken = harnez.root / "broken/harnez"
    shutil.copytree(paths.PACKAGE, broken, ignore=shutil.ignore_patterns("child.py", "__pycache__"))
    wrapped = wrap("echo ran", "claude-code").replace(installation.ENTRY, str(broken / "entry.py"))
    assert harnez.call("sh", "-c", wrapped).stdout == "ran\n"
    assert harnez.calls() == []


def test_uninstall_takes_the_watchdog_out_of_open_sessions(harnez):
    harnez.ok("install", "claude-code")
    client = Client(harnez)
    assert "still open" in harnez.ok("uninstall")
    assert client.call("HTO=100ms sleep 1.5").status == 0
