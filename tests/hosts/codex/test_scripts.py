import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.hosts.codex.javascript import tool_calls
from tests.hosts.codex.test_transcript import command, counted, end_event, script, timed
from tests.hosts.test_transcripts import asked, imported, observed

COMMANDS = {
    'await tools.exec_command({cmd:"ls \\"a b\\"\\n","workdir":"/x"})': ['ls "a b"\n'],
    "tools.exec_command({ env: {cmd: 1}, 'cmd': 'it\\'s \\u00e9\\ud83d\\ude00' })": ["it's é😀"],
    'const cmd = "make"\nconst r = await tools.exec_command({cmd, tty: true})': ["make"],
    "const n = 7; tools.exec_command({cmd: `gh pr view ${n} \\${HOME} $1`})": [
        "gh pr view 7 ${HOME} $1"
    ],
    "tools.exec_command({cmd: String.raw`rg '\\d'`})": ["rg '\\d'"],
    'x.replace(/"/g, ""); tools.exec_command({cmd: "a"}), tools.exec_command({cmd: "b"})': [
        "a",
        "b",
    ],
    'const p = "tools.exec_command({cmd: 1})" // tools.exec_command({})': [],
    "files.map(f => tools.exec_command({cmd: `cat ${f}`}))": [None],
    'const a = "x" + y; tools.exec_command({cmd: a}); tools.exec_command({cmd: "x" + y})': [None]
    * 2,
}


@pytest.mark.parametrize("source", COMMANDS)
def test_a_command_is_read_only_where_the_script_spells_it_out(source):
    assert [arguments["cmd"] for _, arguments in tool_calls(source)] == COMMANDS[source]


@given(st.text(), st.text(alphabet="\"'`\\${}/*(,:= tols.cn"))
def test_any_string_comes_back_whole_and_no_text_after_it_raises(text, rest):
    source = f"tools.exec_command({{cmd: {json.dumps(text)}}}); {rest}"
    assert next(iter(list(tool_calls(source)))) == ("exec_command", {"cmd": text})


def printed(call, *blocks, head="Script completed", seconds=0.5):
    texts = [f"{head}\nWall time {seconds} seconds\nOutput:\n", *blocks]
    output = [{"type": "input_text", "text": text} for text in texts]
    return {"type": "custom_tool_call_output", "call_id": call, "output": output}


def result(**fields):
    return json.dumps({"chunk_id": "a", "wall_time_seconds": 2.0, **fields})


def runs(shows, *blocks, text="make", **fields):
    source = f"const r = await tools.exec_command({{cmd: {json.dumps(text)}}}); {shows}"
    return [script("s", source), printed("s", *blocks, **fields)]


def polls(shows, *blocks, chars="", **fields):
    given = json.dumps({"session_id": 7, "chars": chars})
    return [
        script("p", f"r = await tools.write_stdin({given}); {shows}"),
        printed("p", *blocks, **fields),
    ]


LABELS = "text(r.output); text(`SESSION_ID=${r.session_id}`); text(`EXIT=${r.exit_code}`)"
RUNNING = result(session_id=7, output="")
CUT = "Warning: truncated output (original token count: 9)\nTotal output lines: 1\n\n"
ENDINGS = {
    "whole": (runs("text(r)", result(exit_code=2, output="no")), ("failed", 2)),
    "cut": (runs("text(r)", CUT + result(exit_code=2, output="no")[:-3]), ("failed", 2)),
    "in two parts": (runs("text(rest); text(output)", result(exit_code=1), "no"), ("failed", 1)),
    "labelled": (runs(LABELS, "no", "SESSION_ID=undefined", "EXIT=4"), ("failed", 4)),
    "only the output": (runs("text(r.output)", "EXIT=4"), ("ok", None)),
    "left running": (runs("text(r.output)", "", seconds=10.1), (None, None)),
    "polled": (
        [*runs("text(r)", RUNNING), *polls("text(r)", result(exit_code=5, output=""))],
        ("failed", 5),
    ),
    "polled in vain": (
        [*runs(LABELS, "", "SESSION_ID=7"), *polls("text(r.output)", "", seconds=5.0)],
        (None, None),
    ),
    "ctrl-c": (
        [*runs("text(r)", RUNNING), *polls("text(r)", result(exit_code=1), chars="\x03")],
        ("cancelled", 1),
    ),
    "waited for": (
        [
            *runs("text(r)", head="Script running with cell ID 3"),
            asked("w", "wait", "", cell_id="3")[0],
            printed("w", result(exit_code=6, output="")),
        ],
        ("failed", 6),
    ),
    "refused": (
        runs("", "Script error:\nexec_command failed: rejected by user", head="Script failed"),
        ("denied", None),
    ),
    "never run": (
        runs("", "Script error:\nSyntaxError: Unexpected token", head="Script failed"),
        ("cancelled", None),
    ),
    "terminated": (runs("", head="Script terminated"), ("cancelled", None)),
}


@pytest.mark.parametrize("name", ENDINGS)
def test_a_scripts_command_ends_as_the_script_printed(name):
    steps, expected = ENDINGS[name]
    (call,) = (c for c in observed("codex", timed(*steps)).values() if c["tool"] == "Bash")
    assert (call.get("status"), call.get("exit_code")) == expected


def test_results_go_to_their_calls_in_order_and_a_computed_command_is_unread():
    both = 'text(await tools.exec_command({cmd: "a"})); text(await tools.exec_command({cmd: "b"}))'
    steps = [script("s", both), printed("s", result(exit_code=0), result(exit_code=1)), counted(1)]
    steps += [script("t", "names.map(cmd => tools.exec_command({cmd}))"), printed("t", "PRIVATE")]
    state = {}
    calls = observed("codex", timed(*steps), state).values()
    assert [(c.get("exit_code"), c.get("output_tokens"), c.get("unread")) for c in calls] == [
        (0, 5, None),
        (1, 5, None),
        (None, None, "computed exec_command"),
    ]


def test_where_commands_have_items_a_script_adds_only_its_polls():
    steps = [runs("")[0], command("c", 0), printed("s"), *polls("")]
    calls = observed("codex", timed(*steps, history_mode="paginated")).values()
    assert [call["tool"] for call in calls] == ["Bash", "write_stdin"]


def test_output_without_a_status_shows_a_hidden_failure_and_a_named_copy_is_joined(harnez):
    start, end = runs("text(r)", text="ls")
    named = end_event("exec-1", 0, command=["ls"], cwd=str(harnez.project))
    steps = [{**start, "call_id": "t"}, 1, named, 1, {**end, "call_id": "t"}, 5]
    steps += runs("text(r.output)", "zsh:1: command not found: python\n", text="python seed.py")
    files = {"sessions/rollout-a.jsonl": timed(*steps, cwd=str(harnez.project))}
    assert imported(harnez, "codex", files, "command", "exit_masked", "masked_result") == [
        ("ls", False, None),
        ("python seed.py", True, "failed"),
    ]


@pytest.mark.parametrize(
    ("tool", "text", "status"),
    [
        ("spawn_agent", "collab spawn failed: too many agents", "failed"),
        ("list_mcp_resources", "resources/list failed: no such server", "failed"),
        ("close_agent", "invalid agent id x", "failed"),
        ("update_plan", "Plan updated", "ok"),
        ("wait_agent", '{"status": "the build failed"}', "ok"),
        ("mcp__ci__log", "the build failed: see below", "ok"),
    ],
)
def test_codexs_own_tools_tell_of_a_failure_in_words(tool, text, status):
    assert observed("codex", timed(*asked("c", tool, text)))["c"]["status"] == status


def test_a_command_under_a_name_that_the_tool_does_not_take_is_not_read():
    lines = [script("s", 'await tools.exec_command({command: "make"})')]
    (call,) = observed("codex", timed(*lines)).values()
    assert (call["unread"], call.get("command")) == ("computed exec_command", None)
