import shutil

import pytest

from harnez.agent.hook import respond
from harnez.hosts import adapter
from harnez.hosts.rewrite import rewritten
from tests.hosts.claude_code.samples import SESSION, Transcript, failure, payload, success

NOTIFICATION = (
    "<task-notification>\n<tool-use-id>{}</tool-use-id>\n<status>{}</status>\n"
    '<summary>Background command "serve" {}</summary>\n</task-notification>'
)


def outcomes(harnez):
    return [(call["tool"], call["outcome"], call["exit_code"]) for call in harnez.calls()]


def test_each_way_that_a_call_ends_has_its_outcome(harnez):
    transcript = Transcript(harnez).follow()
    no_match = {"stdout": "", "returnCodeInterpretation": "No matches found"}
    transcript.bash("echo", "Exit code 1\nonly printed", ago=9)
    transcript.bash("cd x && grep a b", toolUseResult=no_match, ago=8)
    transcript.bash("make", "Exit code 2\nboom", is_error=True, ago=7)
    transcript.bash("sleep 9", "Exit code 143\nCommand timed out after 1s", is_error=True, ago=6)
    transcript.bash("rm x", "no", is_error=True, toolDenialKind="permission-rule", ago=5)
    sibling = "<tool_use_error>Sibling tool call errored</tool_use_error>"
    transcript.bash("ls", sibling, is_error=True, ago=4)
    transcript.bash("HARNEZ_EXPECT_FAILURE=1 make", "Exit code 2", is_error=True, ago=3)
    edit = transcript.use("Edit", {"old_string": "file text"}, ago=2, agentId="a1")
    mismatch = "<tool_use_error>String to replace not found.\nString: file text</tool_use_error>"
    transcript.result(edit, mismatch, is_error=True)
    transcript.use("Read", {})
    assert outcomes(harnez) == [
        ("Bash", "ok", 0),
        ("Bash", "benign", 1),
        ("Bash", "failed", 2),
        ("Bash", "timeout", 143),
        ("Bash", "denied", None),
        ("Bash", "cancelled", None),
        ("Bash", "expected", 2),
        ("Edit", "failed", None),
        ("Read", "unknown", None),
    ]
    assert harnez.calls()[-2]["subagent_id"] == "a1"
    assert not any(text in harnez.stored_bytes() for text in (b"file text", b"only printed"))


def test_a_background_command_gets_its_real_end(harnez):
    transcript = Transcript(harnez).follow()
    started = {"stdout": "", "backgroundTaskId": "b1"}
    calls = [transcript.bash("serve", toolUseResult=started, ago=3 - n) for n in range(3)]
    harnez.hook("claude-code", success(harnez, "serve", calls[2], backgroundTaskId="b1"))
    assert {outcome for _, outcome, _ in outcomes(harnez)} == {"unknown"}
    endings = [
        ("failed", "failed with exit code 3"),
        ("killed", "was stopped after reaching its background time limit"),
        ("completed", "completed (exit code 0)"),
    ]
    for call, ending in zip(calls, endings, strict=True):
        transcript.line("queue-operation", content=NOTIFICATION.format(call, *ending))
    assert outcomes(harnez) == [("Bash", "failed", 3), ("Bash", "timeout", None), ("Bash", "ok", 0)]


def test_a_hook_and_the_transcript_make_one_row(harnez):
    transcript = Transcript(harnez).follow()
    call = transcript.bash("make", "Exit code 2\nboom", is_error=True)
    harnez.hook("claude-code", failure(harnez, "make", code=2, call=call))
    (row,) = harnez.calls()
    assert (row["error"], row["model"], row["duration_ms"]) == ("boom", "claude-test", 5)


def test_a_fork_repeats_no_call_but_a_reused_id_is_another_call(harnez):
    original = Transcript(harnez).follow()
    original.bash("make", call="toolu_0", ago=60)
    fork = Transcript(harnez, "00000000-fork").follow()
    fork.line("queue-operation")
    with fork.path.open("a") as file:
        file.write(original.path.read_text().replace(SESSION, fork.session))
    Transcript(harnez, "other").follow().bash("make", call="toolu_0")
    assert [call["session_id"] for call in harnez.calls()] == [SESSION, "other"]


def test_calls_from_before_harnez_knew_the_session_are_not_rateable(harnez):
    harnez.track()
    transcript = Transcript(harnez)
    transcript.bash("old", "Exit code 1", is_error=True, ago=60)
    transcript.follow().bash("new", "Exit code 1", is_error=True)
    assert [call["rateable"] for call in harnez.calls()] == [False, True]


def test_a_session_with_harnez_disabled_is_not_read_from_its_transcript(harnez):
    harnez.ok("install", "claude-code")
    harnez.hook("claude-code", payload(harnez, "SessionStart"), env={"HARNEZ_DISABLE": "1"})
    transcript = Transcript(harnez)
    transcript.bash("hidden")
    transcript.follow().bash("seen")
    assert [call["command"] for call in harnez.calls()] == ["seen"]


def test_a_chosen_session_name_covers_what_only_the_transcript_saw(harnez):
    harnez.hook("claude-code", payload(harnez, "SessionStart"), env={"HARNEZ_SESSION": "nightly"})
    transcript = Transcript(harnez)
    transcript.result(transcript.use("Read", {}), "gone", is_error=True)
    harnez.ok("rate", "read", "2", "wrong path", "--session", "nightly")
    assert [(call["session_id"], call["score"]) for call in harnez.calls()] == [("nightly", 2)]


def test_odd_lines_cost_no_call_and_a_half_written_one_waits(harnez):
    transcript = Transcript(harnez).follow()
    transcript.bash("one \ud83d", ago=2)
    transcript.line("something-new", message=7)
    transcript.line("assistant", message=7)
    transcript.bash("two", "Exit code 1", is_error=True)
    whole = b"\xef\xbb\xbf" + transcript.path.read_bytes().replace(b"\n", b"\r\n\r\n")
    whole = whole.replace(b"\r\n\r\n", b"\r\n{broken\n", 1)
    transcript.path.write_bytes(whole[:-40])
    assert outcomes(harnez) == [("Bash", "ok", 0), ("Bash", "unknown", None)]
    with transcript.path.open("ab") as file:
        file.write(whole[-40:])
    assert outcomes(harnez) == [("Bash", "ok", 0), ("Bash", "failed", 1)]
    assert harnez.sql("SELECT sum(broken_lines) AS n FROM internal.cursors") == [{"n": 2}]


def test_a_transcript_that_is_replaced_is_read_anew_and_loses_nothing(harnez):
    transcript = Transcript(harnez).follow()
    transcript.bash("one", ago=1)
    assert len(harnez.calls()) == 1
    shutil.move(transcript.path, harnez.root / "moved")
    transcript.bash("two, which is longer")
    assert [call["command"] for call in harnez.calls()] == ["one", "two, which is longer"]


def test_a_wrapper_that_the_agent_typed_stays_in_its_command(harnez):
    typed = rewritten("make", "claude-code", [])
    Transcript(harnez).follow().bash(typed)
    assert " exec --host " in harnez.calls()[0]["command"]


@pytest.mark.parametrize(
    ("written", "subagent", "is_told"),
    [
        ("failures", None, True),
        ("nothing", None, False),
        ("failures", "a", True),
        ("all", "a", False),
    ],
)
def test_a_run_of_failures_is_named_only_if_the_transcript_rules_out_a_pass(
    harnez, monkeypatch, written, subagent, is_told
):
    monkeypatch.setattr("harnez.hosts.hooks._FLUSH_TIMEOUT", 0.05)
    transcript, host = Transcript(harnez), adapter("claude-code")
    transcript.path.touch()
    if subagent:
        transcript.path = harnez.write(transcript.path.with_suffix("") / "subagents/agent-a.jsonl")
    for call in ("one", "two", "three"):
        if written == "all":
            transcript.bash("make", ago=-1)
        if written != "nothing":
            transcript.use("Bash", {"command": "make"}, call)
        hook = host.hooks.read_hook(failure(harnez, "make", call=call, agent_id=subagent))
        answer = respond(host, hook, "shell")
    assert ("3 times running" in str(answer)) == is_told
