"""On the shell route a command does what it would without harnez."""

import shutil

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from harnez.core import launcher, paths
from harnez.hosts.rewrite import rewritten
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
        "unfinished",
        "tests",
        "careful",
        "strict",
        ". ./sourced.sh",
        "echo guarded",
        "sh -c 'env | grep -c __[h]arnez'",
        "echo 'unclosed",
        "fi",
    ]
)
JOINTS = st.sampled_from(["; ", " && ", " || ", " | cat; ", " | cat && ", "\n"])
ENDS = st.sampled_from(
    ["", "", " | cat", " \\", " |", " &&", ";", " # comment", "\n", "\ncat <<E\nopen"]
)
FUNCTIONS = """
shopt -s expand_aliases
alias greet='echo hello' pwd='echo no' trap=: test=false export=: unfinished='true &&'
sleep() { :; }
tests() { (exit 1) | tee log; return ${PIPESTATUS[0]}${pipestatus[1]}; }
careful() { builtin trap 'echo stopped; return 9' ERR; false; echo went on; }
strict() (set -e; false; echo went on)
"""
SOURCED = "(exit 1) | tee log; return ${PIPESTATUS[0]}${pipestatus[1]}\n"
GUARD = """
if [ -n "${ZSH_VERSION-}" ]; then
  TRAPDEBUG() { [[ $ZSH_DEBUG_CMD != echo\\ guarded* ]] || { echo refused; setopt errexit; }; }
else
  shopt -s extdebug
  builtin trap 'case $BASH_COMMAND in "echo guarded"*) echo refused; false;; esac' DEBUG
fi
"""
PROFILES = st.lists(
    st.sampled_from(
        [
            GUARD,
            "builtin trap 'echo left with $?' EXIT",
            "builtin trap 'echo an error' ERR",
            "builtin trap 'echo ended' TERM",
            "zshexit() { echo left; echo x >> exits; }; rm -f exits",
            "setopt csh_junkie_quotes",
            "set -a",
            "set -u",
            "set -C",
            "set -o pipefail",
            "IFS=:",
            "setopt warn_create_global warn_nested_var",
            "setopt ksh_arrays sh_word_split",
            "setopt rc_quotes extended_glob",
            "shopt -s extglob nocasematch lastpipe",
        ]
    ),
    max_size=3,
    unique=True,
)


@st.composite
def commands(draw):
    rest = draw(st.lists(st.tuples(JOINTS, SIMPLE).map("".join), max_size=3))
    return draw(SIMPLE) + "".join(rest) + draw(ENDS)


def use_profile(client, *lines):
    client.harnez.write("sourced.sh", SOURCED)
    client.snapshot.write_text("\n".join([FUNCTIONS, *lines, ":"]))


@settings(max_examples=150)
@given(command=commands(), profile=PROFILES)
@example(command="set -x; echo traced; false", profile=[])
@example(command="echo once; exit 1 2", profile=[])
@example(command="echo once; kill -- -$$", profile=[])
@example(command="cat exits | cat", profile=["zshexit() { echo x >> exits; }; rm -f exits"])
@example(command="careful | cat", profile=[])
@example(command="true | cat; careful", profile=[])
@example(command="ulimit -f 0; true | true", profile=[])
@example(command="echo '' | cat", profile=["setopt rc_quotes"])
def test_a_command_gives_what_the_bare_shell_gives(client, command, profile):
    use_profile(client, *profile)
    assert client.run(command) == client.run(command, bare=True)


@pytest.mark.parametrize("tests", ["tests", ". ./sourced.sh"])
def test_failing_tests_behind_a_pipe_in_the_profile_deploy_nothing(client, tests):
    use_profile(client)
    ran = client.run(f"{tests} && echo DEPLOYED | cat")
    assert (ran.output, ran.status) == ("", 1)


def test_the_persons_debug_trap_still_refuses_a_command(client):
    use_profile(client, GUARD)
    command = "true | cat; echo guarded > kept"
    assert "refused" in client.run(command).output
    assert not (client.harnez.project / "kept").exists()


def test_no_variable_or_function_of_ours_is_seen_whatever_the_options(client):
    use_profile(client, "set -a", "setopt warn_create_global")
    ran = client.run("{ env; set; typeset -f; } | grep -ai '^[^=]*__[h]arnez' | cut -c-99")
    assert (ran.output, ran.status) == ("", 0)


@pytest.mark.needs_linux
def test_the_agents_searches_find_nothing_of_the_watchdogs(client):
    searches = "pgrep -s0 -f '[w]atch|[p]ython|[s]ession-env' | grep -vx $$; pgrep -s0 -x sleep"
    client.harnez.write("search.sh", searches.replace("$$", "$1"))
    ran = client.call("sleep 1; sh search.sh $$; pgrep -s0 -x harnez | wc -l")
    assert ran.output == "1\n"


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
    script.write_text(script.read_text().replace(launcher.PYTHON, str(broken)))
    ran = client.run("HTO=1s sleep 2; echo ran")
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
    script.write_text(script.read_text().replace(launcher.PYTHON, str(python)))
    session = client.run("echo $$").output.strip()
    eventually(lambda: harnez.call("pgrep", "-s", session, "-r", "R,S").returncode == 1)
    assert not (harnez.project / "started").exists()
    client.run("sleep 2")
    assert (harnez.project / "started").exists()


@pytest.mark.parametrize(
    ("profile", "chosen"), [("unset LC_ALL", ""), ("export LC_ALL=POSIX; readonly LC_ALL", "POSIX")]
)
def test_the_command_and_the_watchdogs_python_have_the_users_locale(client, profile, chosen):
    client.snapshot.write_text(profile)
    python = client.harnez.write("python", '#!/bin/sh\necho "[$LC_ALL]" >new; mv new seen\n')
    python.chmod(0o755)
    script = client.env_file.with_name("harnez-watchdog.sh")
    script.write_text(script.read_text().replace(launcher.PYTHON, str(python)))
    wait = "for n in $(seq 100); do [ -e seen ] || sleep 0.1; done"
    ran = client.run(f'{wait}; cat seen; echo "[${{LC_ALL-}}]"')
    assert ran.output == f"[{chosen}]\n" * 2


def test_a_wrapped_command_runs_when_harnez_is_half_there(harnez):
    broken = harnez.root / "broken/harnez"
    shutil.copytree(paths.PACKAGE, broken, ignore=shutil.ignore_patterns("child.py", "__pycache__"))
    wrapped = rewritten("echo ran", "claude-code", [])
    wrapped = wrapped.replace(launcher.ENTRY, str(broken / "entry.py"))
    assert harnez.call("sh", "-c", wrapped).stdout == "ran\n"
    assert harnez.calls() == []


def test_uninstall_takes_the_watchdog_out_of_open_sessions(harnez):
    harnez.ok("install", "claude-code")
    client = Client(harnez)
    assert "still open" in harnez.ok("uninstall")
    assert client.call("HTO=100ms sleep 1.5").status == 0
