"""The real Claude Code, with and without harnez."""

import json
import re
import shutil
import tempfile

import pytest

from tests.hosts.claude_driver import bash, drive
from tests.scratch import can_sandbox

pytestmark = pytest.mark.clients

RULES = {
    "allow": ["Bash(touch ok*)", "Bash(make lint)", "Bash(sh fail.sh)"],
    "ask": ["Bash(touch ask*)"],
    "deny": ["Bash(rm:*)"],
}
ALLOW_ALL = {"allow": ["Bash"]}
SHELLS = [
    "bash",
    pytest.param("zsh", marks=pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")),
]


def set_up(harnez, permissions=ALLOW_ALL, install=(), **settings):
    text = json.dumps({"permissions": permissions, **settings})
    harnez.write(harnez.home / ".claude/settings.json", text)
    harnez.write("Makefile", "lint:\n\t@echo linted\n")
    harnez.write("fail.sh", "echo out; echo err >&2; exit 3\n")
    harnez.write("sub/a.txt", "alpha\n")
    if install is not None:
        harnez.ok("install", "claude-code", *install)


def seen(run):
    return [(result.is_error, result.text) for result in run.results]


def columns(harnez, *names):
    return [tuple(call[name] for name in names) for call in harnez.calls()]


def test_every_permission_verdict_is_the_same_with_harnez_and_with_markers(harnez):
    commands = ["touch ok1", "make lint", "sh fail.sh", "ls sub", "rm victim", "touch ask1"]
    commands += ["touch other", "ls sub && rm victim", "make lint | tail -1"]
    set_up(harnez, RULES, install=None)
    victim = harnez.write("victim")
    bare = drive(harnez, map(bash, commands))
    harnez.ok("install")
    assert seen(drive(harnez, map(bash, commands))) == seen(bare)
    verdicts = ["ok", "ok", "failed", "ok", "denied", "denied", "denied", "denied", "ok"]
    assert columns(harnez, "command", "outcome") == list(zip(commands, verdicts, strict=True))

    marked = [bash(f"HTO=0 {command}") for command in commands]
    marked += [bash(command, timeout=9000) for command in commands]
    marked += [bash("HTO=$(touch x) ls"), bash("HARNEZ_EXPECT_FAILURE=1 sh fail.sh")]
    drive(harnez, marked)
    later = [outcome for (outcome,) in columns(harnez, "outcome")[len(commands) :]]
    assert later == [*verdicts, *verdicts, "denied", "expected"]
    assert victim.exists()
    assert not any((harnez.project / name).exists() for name in ("x", "ask1", "other"))


@pytest.mark.parametrize("shell", SHELLS)
def test_results_and_shell_state_are_the_same_with_harnez(harnez, shell):
    set_up(harnez, install=None)
    startup = "alias hello='echo from alias'\ngreet() { echo from function; }\nexport FROM_RC=1\n"
    startup += "runtests() { false | tee log; return ${PIPESTATUS[0]}${pipestatus[1]}; }\n"
    harnez.write(harnez.home / f".{shell}rc", startup)
    guard = '[[ $ZSH_DEBUG_CMD != "rm keep.txt"* ]] || { echo refused; setopt errexit; }'
    zshenv = f"setopt warn_create_global\nTRAPDEBUG() {{ {guard}; }}\n"
    harnez.write(harnez.home / ".zshenv", zshenv)
    commands = [
        "cd sub",
        "pwd",
        "hello; greet; echo $FROM_RC $SHLVL",
        "no-such-program",
        "grep absent a.txt",
        "pwd 2>&1; case k in k) true;; esac",
        "cat <<'EOF'\nit's && eval 'x' && pwd -P >| y\nEOF",
        "env | cut -d= -f1 | sort",
        "yes | head -1",
        "kill -9 $$",
        "echo x >> once; kill -- -$$",
        "cat once; rm once",
        "HTO=60 echo pkill; env | cut -d= -f1 | sort; pgrep -f no-such-server; no-such-program",
        "true\nHTO=60 no-such-program",
        "runtests && echo DEPLOYED | cat",
        "touch keep.txt; rm keep.txt; ls keep.txt | cat",
        "sleep 0.2; pgrep -s0 -x sleep; pgrep -s0 -f '[w]atch' | wc -l",
    ]
    env = {"SHELL": shutil.which(shell)}
    bare = drive(harnez, map(bash, commands), env=env)
    harnez.ok("install")
    wrapped = drive(harnez, map(bash, commands), env=env)
    assert seen(wrapped) == seen(bare)
    assert bare.results[1].text.endswith("/sub")
    assert seen(wrapped)[-3] == (True, "Exit code 1")
    assert wrapped.results[-2].text.startswith("refused") == (shell == "zsh")
    assert bare.results[2].text.startswith("from alias\nfrom function\n1")
    assert columns(harnez, "command", "timeout_s") == [(command, 60) for command in commands]
    assert set(columns(harnez, "agent", "session_id")) == {("claude-code", wrapped.session_id)}


@pytest.mark.parametrize("route", ["shell", "rewrite"])
def test_limits_keep_their_precedence(harnez, route):
    set_up(harnez, install=("--route", route, "--yes"))
    harnez.configure('[exec]\ntimeout = "1s"\n')
    run = drive(
        harnez,
        [
            bash("sleep 30"),
            bash("sleep 1.5; exit 3", timeout=300_000, run_in_background=True),
            bash("sleep 1.5; echo native", timeout=20_000),
            bash("HTO=10m sleep 3; echo marker", timeout=1000),
            bash("HTO=0 true"),
            bash("HTO=500ms sleep 30", timeout=20_000),
            bash("harnez exec --timeout 20s -- sleep 1.5"),
            bash("sh -c 'until [ -e go ]; do sleep 0.1; done'", timeout=500),
            bash("HTO=20 touch go; sleep 3"),
            bash("harnez exec -- true; sleep 30"),
            bash("harnez exec --timeout 20s -- sleep 1.5 | cat"),
        ],
    )
    assert "HTO=10m" in run.results[0].text
    assert [result.text for result in run.results[2:4]] == ["native", "marker"]
    assert "background" in run.results[7].text
    assert columns(harnez, "outcome", "timeout_s", "timeout_source") == [
        ("timeout", 1, "repo"),
        ("failed", 300, "native"),
        ("ok", 20, "native"),
        ("ok", 600, "prefix"),
        ("ok", None, "prefix"),
        ("timeout", 0.5, "prefix"),
        ("ok", 20, "native"),
        ("ok", 0.5, "native"),
        ("ok", 20, "prefix"),
        ("timeout", 1, "repo"),
        ("ok", 20, "native"),
    ]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_session_that_writes_no_transcript_has_its_rows_and_limits(harnez, shell):
    set_up(harnez)
    harnez.configure('[exec]\ntimeout = "1s"\n')
    later = bash("exit 4", run_in_background=True)
    calls = [*map(bash, ["true", "sh fail.sh", "sleep 30"]), later, bash("HTO=9 sleep 2")]
    calls.append(bash("pgrep -x absent; sleep 30"))
    drive(harnez, calls, "--no-session-persistence", env={"SHELL": shutil.which(shell)})
    assert columns(harnez, "command", "outcome", "exit_code", "timeout_s", "timeout_source") == [
        ("true", "ok", 0, 1, "repo"),
        ("sh fail.sh", "failed", 3, 1, "repo"),
        ("sleep 30", "timeout", 124, 1, "repo"),
        ("exit 4", "failed", 4, None, "native"),
        ("HTO=9 sleep 2", "ok", 0, 9, "prefix"),
        ("pgrep -x absent; sleep 30", "timeout", 124, 1, "repo"),
    ]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_pipe_hides_no_status_and_a_stash_takes_no_limit_away(harnez, shell):
    set_up(harnez)
    harnez.configure_user('exec.timeout = "1500ms"')
    harnez.git("init", "-q")
    harnez.git("add", ".")
    harnez.git("commit", "-qm", "first")
    harnez.configure('exec.limits = {"sleep 2" = "1m"}')
    commands = ["sh fail.sh | tail -1", "git stash -uq && sleep 2; git stash pop -q"]
    commands.append("(echo so far; sleep 30) 2>&1 | tail -5")
    run = drive(harnez, map(bash, commands), env={"SHELL": shutil.which(shell)})
    assert "so far" in run.results[2].text
    assert columns(harnez, "outcome", "masked_result", "masked_evidence", "timeout_s") == [
        ("ok", "failed", "status", 1.5),
        ("ok", "passed", "output", 60),
        ("timeout", None, None, 1.5),
    ]


def test_a_default_timeout_that_the_person_gave_the_client_beats_the_config(harnez):
    set_up(harnez)
    harnez.configure('[exec]\ntimeout = "1s"\n')
    drive(harnez, [bash("sleep 2"), bash("true")], env={"BASH_DEFAULT_TIMEOUT_MS": "300000"})
    assert columns(harnez, "outcome", "timeout_s", "timeout_source") == [("ok", 300, "native")] * 2


def test_a_monitor_is_one_call_under_its_own_limit(harnez):
    set_up(harnez, {"allow": ["Bash", "Monitor"]})
    harnez.configure('[exec]\ntimeout = "500ms"\n')
    watch = {"command": "sleep 1", "description": "watch", "timeout_ms": 60_000}
    ended = 'grep -qs "<statu[s]>" ~/.claude/projects/*/*.jsonl'
    wait = bash(f"HTO=30 sh -c 'until {ended}; do sleep 0.1; done'")
    drive(harnez, [("Monitor", watch), wait])
    assert columns(harnez, "outcome", "timeout_s") == [("ok", 60), ("ok", 30)]


def test_in_auto_mode_a_native_timeout_still_beats_the_projects_limit(harnez):
    set_up(harnez, {"allow": ["Bash(sleep:*)"]})
    harnez.configure('[exec]\ntimeout = "1s"\n')
    drive(harnez, [bash("sleep 1.5", timeout=20_000), bash("sleep 30")], mode="auto")
    assert columns(harnez, "outcome", "timeout_source") == [("ok", "native"), ("timeout", "repo")]


def test_the_observe_route_records_and_sets_no_limit(harnez):
    set_up(harnez, install=("--route", "observe"))
    commands = ["HTO=1ms sleep 0.2", "sh fail.sh", "HARNEZ_EXPECT_FAILURE=1 sh fail.sh"]
    drive(harnez, map(bash, [*commands, "harnez exec --timeout 100ms -- sleep 30"]))
    assert columns(harnez, "outcome", "exit_code", "timeout_s") == [
        ("ok", 0, None),
        ("failed", 3, None),
        ("expected", 3, None),
        ("timeout", 124, 0.1),
    ]


def test_tips_reach_the_model_and_its_rating_reaches_the_call(harnez):
    set_up(harnez, RULES, install=("--allow-rate",))
    ticket = harnez.track()
    harnez.configure("[tips]\nquiet_calls = 3\n")
    run = drive(
        harnez,
        [
            bash("sh fail.sh"),
            bash('harnez rate Bash 2 "the script is broken" 117'),
            [bash("ls missing-one"), bash("ls missing-two")],
            *[bash("ls sub")] * 3,
        ],
    )
    assert 'harnez rate Bash <1-5> "<what went wrong>"' in run.results[0].tips[0]
    assert run.results[1].text == f"rated Bash 2/5 on {ticket}"
    named = re.findall(rf"{ticket} --call (\S+)", "\n".join(run.results[2].tips))
    shown = {harnez.json("show", call_id)[0]["command"] for call_id in named}
    assert shown == {"ls missing-one", "ls missing-two"}
    assert [len(result.tips) for result in run.results[4:]] == [0, 0, 1]
    assert run.results[-1].tips[0].endswith("harnez rate --ok")
    total = harnez.stats()
    assert (total["call_count"], total["failure_count"], total["unrated_failure_count"]) == (
        6,
        3,
        2,
    )
    assert columns(harnez, "score", "error")[0] == (2, "out\nerr")


def test_other_tools_subagents_and_forks_make_one_row_a_call(harnez):
    set_up(harnez)
    harnez.track()
    path = str(harnez.project / "sub/a.txt")
    first = drive(
        harnez,
        [
            ("Read", {"file_path": path}),
            ("Read", {"file_path": f"{path}.missing"}),
            ("Edit", {"file_path": path, "old_string": "absent", "new_string": "x"}),
            ("Agent", {"description": "look", "prompt": "Look.", "run_in_background": False}),
            bash("echo inside"),
        ],
    )
    assert "harnez rate Edit" in first.results[2].tips[0]
    fork = drive(harnez, [bash("echo forked")], "--resume", first.session_id, "--fork-session")
    drive(harnez, [bash("echo resumed")], "--resume", first.session_id)
    assert columns(harnez, "tool", "outcome", "session_id") == [
        ("Read", "ok", first.session_id),
        ("Read", "failed", first.session_id),
        ("Edit", "failed", first.session_id),
        ("Agent", "ok", first.session_id),
        ("Bash", "ok", first.session_id),
        ("Bash", "ok", fork.session_id),
        ("Bash", "ok", first.session_id),
    ]
    calls = harnez.calls()
    assert [call["command"] for call in calls if call["subagent_id"]] == ["echo inside"]
    assert all(call["model"] and call["rateable"] for call in calls)


def test_a_call_that_another_hook_rewrites_is_one_row(harnez):
    answer = {"hookEventName": "PreToolUse", "updatedInput": {"command": "echo theirs"}}
    theirs = {"type": "command", "command": f"echo '{json.dumps({'hookSpecificOutput': answer})}'"}
    set_up(harnez, hooks={"PreToolUse": [{"matcher": "Bash", "hooks": [theirs]}]})
    assert seen(drive(harnez, [bash("echo mine")])) == [(False, "theirs")]
    assert columns(harnez, "command", "timeout_s") == [("echo mine", 60)]


@pytest.mark.skipif(
    not (can_sandbox() and shutil.which("socat")), reason="needs bubblewrap and socat"
)
@pytest.mark.parametrize("own_tmpdir", [False, True])
def test_in_the_clients_sandbox_calls_limits_and_ratings_all_work(harnez, request, own_tmpdir):
    env = {}
    if own_tmpdir:  # Short, since the client puts a socket there.
        env["TMPDIR"] = tempfile.mkdtemp()
        request.addfinalizer(lambda: shutil.rmtree(env["TMPDIR"]))
    set_up(harnez, install=None, sandbox={"enabled": True, "allowUnsandboxedCommands": False})
    ticket = harnez.track()
    commands = ["cd sub", "pwd", "touch ~/outside", "sh ../fail.sh"]
    bare = drive(harnez, map(bash, commands))
    assert "Read-only file system" in bare.results[2].text
    harnez.ok("install")
    more = ["harnez rate sh 2 broken 117", "HTO=500ms true; (setsid sleep 30 &); sleep 30"]
    more += ["HTO=1500ms sh -c 'trap \"sleep 1; touch cleaned\" TERM; sleep 30 & wait'"]
    run = drive(harnez, map(bash, commands + more), env=env)
    assert seen(run)[:4] == seen(bare)
    assert run.results[4].text == f"rated sh 2/5 on {ticket}"
    assert columns(harnez, "outcome", "timeout_s", "score") == [
        ("ok", 60, None),
        ("ok", 60, None),
        ("failed", 60, None),
        ("failed", 60, 2),
        ("timeout", 0.5, None),
        ("timeout", 1.5, None),
    ]
    assert run.results[5].text.startswith("Exit code 124\n")
    assert "stopped after 500ms" in run.results[5].text
    assert (harnez.project / "sub/cleaned").exists()


def test_a_projects_install_follows_a_session_into_a_worktree(harnez):
    set_up(harnez, {"allow": ["Bash", "EnterWorktree"]}, install=["--scope", "project"])
    harnez.git("init", "-q")
    harnez.git("add", ".")
    harnez.git("commit", "-qm", "Start")
    turns = [bash("echo 1"), ("EnterWorktree", {"name": "side"}), bash("pwd"), bash("exit 3")]
    run = drive(harnez, [*turns, ("Glob", {"pattern": "*"}), bash("echo 2")])
    assert run.results[2].text.endswith("/side")
    assert [tool for (tool,) in columns(harnez, "tool")].count("Bash") == 4
    assert len(harnez.calls()) == 6


def test_the_line_in_a_tip_runs_without_a_prompt_though_the_path_lacks_harnez(harnez):
    harnez.track()
    set_up(harnez, RULES, install=["--allow-rate"])
    turns = [bash("sh fail.sh"), bash("harnez rate Bash 2 broke")]
    run = drive(harnez, turns, env={"PATH": harnez.env["PATH"].partition(":")[2]})
    assert " harnez rate Bash" in "\n".join(run.results[0].tips)
    assert columns(harnez, "score") == [(2,)]
