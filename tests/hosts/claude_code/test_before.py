"""What PreToolUse makes of a call."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.agent.hook import respond
from harnez.hosts.claude_code import HOST
from harnez.hosts.claude_code.running import command_in
from harnez.hosts.markers import split_markers, with_markers
from tests.hosts.claude_code.samples import before, failure


def changed(harnez, command, route="shell", **given):
    answer = respond(HOST, HOST.hooks.read_hook(before(harnez, command, **given)), route)
    if not answer:
        return None
    assert "permissionDecision" not in answer["hookSpecificOutput"]
    return answer["hookSpecificOutput"].get("updatedInput")


@pytest.mark.parametrize(
    "command",
    [
        "make",
        "HTO=$(touch x) ls",
        "HTO='5\nrm x' ls",
        "HTO=5 harnez exec -- ls",
        "HTO=5 time make",
        "HTO=5 ! make",
        "export HTO=5; harnez exec -- make",
        "HTO=5; echo $HTO",
        "true && export HTO=5; make",
        "echo 'unclosed && HTO=5 make",
        "cat <<E\nHTO=5 make <>f",
        'echo "HTO=1s"',
    ],
)
def test_anything_else_is_left_for_the_hosts_rules_to_see(harnez, command):
    assert changed(harnez, command) is None


@pytest.mark.parametrize(
    ("command", "judged"),
    [
        ("HTO=10min rm x", "rm x"),
        ("HTO= \t\\\n  HARNEZ_TICKET='PAY 17' rm x", "rm x"),
        ("export HTO=5; HARNEZ_TICKET=7 && HTO=1 rm x", "rm x"),
        ("HTO=5 rm x; for n (1 2) echo $n", "rm x; for n (1 2) echo $n"),
        ("HTO=5 $TOOL", "$TOOL"),
        ("cd . && HTO=0 rm x <>f", "cd . && rm x <>f"),
        ("cd . && HTO=0 rm x <<E\nopen", "cd . && rm x <<E\nopen"),
        ("a; HTO=0 rm x; case a in a) :;;& esac", "a; rm x; case a in a) :;;& esac"),
        ('bash -c "HTO=0 rm \\"x\\""', 'bash -c "rm \\"x\\""'),
        ("HTO=5 echo $(HTO=5 rm x)", "echo $(rm x)"),
        ("é && bash -lc 'cd a && HTO=5 rm x'", "é && bash -lc 'cd a && rm x'"),
        ("HTO=5 harnez uninstall", "harnez uninstall"),
    ],
)
def test_a_literal_marker_is_taken_out_however_it_is_written(command, judged):
    shorter, removed = split_markers(command)
    assert (shorter, with_markers(shorter, removed)) == (judged, command)


def test_a_marker_stays_only_for_a_rule_about_it_that_matches(harnez):
    rules = {"deny": ["Bash(HTO=0 *)"], "allow": ["Bash(HTO=5 make)"]}
    harnez.write(".claude/settings.json", json.dumps({"permissions": rules}))
    assert changed(harnez, "cd a && HTO=0 make")["command"] == "cd a && HTO=0 make"
    assert changed(harnez, "HTO=5 make")["command"] == "make"


@pytest.mark.parametrize(
    ("command", "given", "timeout"),
    [
        ("HTO=5m make", {}, 308_000),
        ("HTO=10m make", {}, 600_000),
        ("HTO=0 make", {"timeout": 1000}, 600_000),
        ("HTO=5 make", {}, None),
        ("HTO=5 make", {"timeout": 1000}, 13_000),
        ("HTO=5 make", {"timeout": 300_000}, 300_000),
        ("HTO=1h make", {"run_in_background": True}, 3_608_000),
        ("make", {"timeout": 300_000, "run_in_background": True}, 300_000),
        ("harnez exec --timeout 4m -- make", {}, 248_000),
    ],
)
@pytest.mark.parametrize("route", ["shell", "rewrite"])
def test_the_native_timeout_makes_room_for_the_limit(harnez, route, command, given, timeout):
    new = changed(harnez, command, route, **given) or given
    assert new.get("timeout") == timeout
    assert new.get("run_in_background") == given.get("run_in_background")


@pytest.mark.parametrize("route", HOST.routes)
def test_no_input_changes_in_auto_mode(harnez, route):
    assert changed(harnez, "HTO=5m make", route, mode="auto", timeout=9000) is None


def test_markers_are_taken_out_and_nothing_is_added(harnez):
    command = 'cd é && A=1 HTO="5s" HARNEZ_EXPECT_FAILURE=1 make | tail'
    new = changed(harnez, command, description="d")
    assert new == {"command": "cd é && A=1 make | tail", "description": "d"}
    assert changed(harnez, "bash x.sh", timeout=9000) is None


def test_a_limit_from_the_config_raises_the_native_timeout_as_a_marker_does(harnez):
    harnez.configure('[exec]\ntimeout = "4m"\n[exec.limits]\n"npm run build" = "5m"\nmake = "90s"')
    command = "cd web && npm run build | tail"
    assert changed(harnez, command) == {"command": command, "timeout": 308_000}
    assert changed(harnez, "make") is changed(harnez, "npm run lint") is None


def test_a_bad_marker_is_explained_to_the_agent_and_a_bad_variable_once_to_the_person(harnez):
    answer = harnez.hook("claude-code", before(harnez, "HTO=soon ls"))
    assert "the usual limit applies" in answer["hookSpecificOutput"]["additionalContext"]
    first, second = (
        harnez.hook("claude-code", before(harnez, "ls"), env={"HTO": "soon"}) for _ in range(2)
    )
    assert list(first) == ["systemMessage"] and "not a duration" in first["systemMessage"]
    assert second is None


_PIECES = ["HTO=5 ", "HTO='1m' ", "HARNEZ_EXPECT_FAILURE=1 ", "a ", "é", *"'\"\\;|\n#()$ "]


@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_markers_that_are_taken_out_are_put_back_exactly(rest):
    command = f"HTO=5 make\n{rest}"
    shorter, removed = split_markers(command)
    assert with_markers(shorter, removed) == command
    assert shorter.startswith("make\n")


def test_a_failure_is_recorded_and_judged_with_the_markers_that_were_taken_out(harnez):
    harnez.track()
    command = "HARNEZ_EXPECT_FAILURE=1 make"
    shorter = changed(harnez, command)["command"]
    assert harnez.hook("claude-code", failure(harnez, shorter, call="toolu_1")) is None
    assert [(c["command"], c["outcome"]) for c in harnez.calls()] == [(command, "expected")]


@given(st.text(), st.sampled_from(["", "export A=1 && eval 'x' && y\n"]))
def test_the_command_is_found_in_the_clients_script(command, other_hook):
    word = "'" + command.replace("'", "'\"'\"'") + "'"
    rest = f"setup && eval {word} < /dev/null && pwd -P >| /tmp/cwd"
    assert command_in(f"source s || true && {{ x; : harnez; }}\n{other_hook}: && {rest}") == command
