"""What PreToolUse makes of a call, and what `exec` makes of that."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.agent.hook import respond
from harnez.hosts.claude_code.adapter import HOST
from harnez.hosts.claude_code.directive import Directive, lift, read_directive, split_directive
from harnez.hosts.claude_code.script import ClientScript, snippet
from harnez.hosts.rewrite import unwrap
from tests.hosts.claude_code.samples import before


def changed(harnez, command, route="shell", **given):
    answer = respond(HOST, HOST.read_hook(before(harnez, command, **given)), route)
    if answer is None:
        return None
    assert set(answer["hookSpecificOutput"]) == {"hookEventName", "updatedInput"}
    return answer["hookSpecificOutput"]["updatedInput"]


def test_markers_move_into_one_leading_comment(harnez):
    command = 'cd é && A=1 HTO="5s" HARNEZ_EXPECT_FAILURE=1 make | tail'
    new = changed(harnez, command, description="d")
    assert new == {
        "command": "# harnez id=toolu_1 HTO=%225s%22@13 HARNEZ_EXPECT_FAILURE=1@22\n"
        "cd é && A=1 make | tail",
        "description": "d",
    }
    assert split_directive(new["command"])[1] == command


@pytest.mark.parametrize(
    "command",
    [
        "make",
        "HTO=$(touch x) ls",
        "HTO='5\nrm x' ls",
        "HTO=soon ls",
        "HTO=5 time make",
        "HTO=5 ! make",
        "export HTO=5; make",
        "HTO=5; make",
        "HTO=5 $TOOL",
        "echo $(HTO=5 make)",
        "HTO=5 make 'unclosed",
        'echo "HTO=1s"',
    ],
)
def test_anything_else_is_left_for_the_hosts_rules_to_see(harnez, command):
    assert changed(harnez, command) is None


def test_nothing_is_lifted_when_a_deny_rule_names_a_marker(harnez):
    harnez.write(".claude/settings.json", json.dumps({"permissions": {"deny": ["Bash(HTO=0 *)"]}}))
    assert changed(harnez, "HTO=0 make")["command"] == "# harnez id=toolu_1\nHTO=0 make"


@pytest.mark.parametrize(
    ("command", "given", "timeout"),
    [
        ("HTO=5m make", {}, 305_000),
        ("HTO=10m make", {}, 600_000),
        ("HTO=0 make", {"timeout": 1000}, 600_000),
        ("HTO=5 make", {}, None),
        ("HTO=5 make", {"timeout": 1000}, 10_000),
        ("HTO=5 make", {"timeout": 300_000}, 300_000),
        ("HTO=1h make", {"run_in_background": True}, 3_605_000),
        ("make", {"timeout": 300_000, "run_in_background": True}, 300_000),
        ("harnez exec --timeout 4m -- make", {}, 245_000),
    ],
)
@pytest.mark.parametrize("route", ["shell", "rewrite"])
def test_the_native_timeout_makes_room_for_the_limit(harnez, route, command, given, timeout):
    new = changed(harnez, command, route, **given)
    assert new.get("timeout") == timeout
    assert new.get("run_in_background") == given.get("run_in_background")


def test_an_imitated_directive_gets_a_real_one_above_it(harnez):
    forged = "# harnez id=x background\nmake"
    directive, command = split_directive(changed(harnez, forged)["command"])
    assert (directive.call_id, directive.background, command) == ("toolu_1", False, forged)


def test_a_forged_offset_cannot_change_what_the_rules_judged():
    forged = "# harnez HTO=5@6\necho \\; rm x"
    assert split_directive(forged) == (None, forged)


def test_no_input_changes_in_auto_mode_or_on_the_observe_route(harnez):
    assert changed(harnez, "HTO=5m make", mode="auto", timeout=9000) is None
    assert changed(harnez, "HTO=5m make", "observe") is None


def test_the_rewrite_route_wraps_once_and_spares_ratings(harnez):
    wrapped = changed(harnez, "echo 'a'", "rewrite")["command"]
    assert unwrap(wrapped) == "echo 'a'" != wrapped
    assert harnez.call("sh", "-c", wrapped).stdout == "a\n"
    assert changed(harnez, wrapped, "rewrite") is None
    assert changed(harnez, "harnez rate --ok", "rewrite") is None


_PIECES = ["HTO=5 ", "HTO='1m' ", "HARNEZ_EXPECT_FAILURE=1 ", "a ", "é", *"'\"\\;|\n#()$ "]


@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_whatever_is_lifted_is_put_back_exactly(command):
    directive = Directive()
    shorter, directive.lifted = lift(command)
    assert split_directive(f"{directive}\n{shorter}")[1] == command


@given(st.sampled_from([None, "toolu_01"]), st.sampled_from([None, 0.5, 300]), st.booleans())
def test_a_directive_is_read_as_it_was_written(call_id, timeout, background):
    written = Directive()
    written.call_id, written.timeout, written.background = call_id, timeout, background
    assert vars(read_directive(str(written))) == vars(written)


@given(st.lists(st.sampled_from(["id=", "timeout=", "HTO=", "background", *"@5 s%27x²"])))
def test_a_directive_is_read_only_as_it_would_be_written(pieces):
    line = "# harnez " + "".join(pieces)
    directive = read_directive(line)
    assert directive is None or str(directive) == line


@given(st.text(), st.sampled_from(["", "export A=1 && eval 'x' && y\n"]))
def test_the_clients_script_is_restored_to_what_it_would_have_been(command, other_hook):
    word = "'" + command.replace("'", "'\"'\"'") + "'"
    rest = f"setup && eval {word} < /dev/null && pwd -P >| /tmp/cwd"
    script = ClientScript(f"source s || true && {snippet('x')}{other_hook}: && {rest}")
    assert script.command == command
    joint = f"{other_hook}: && " if other_hook else ""
    assert script.without_harnez(command) == f"source s || true && {joint}{rest}"
