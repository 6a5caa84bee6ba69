import json

import pytest

from harnez.agent.hook import respond
from harnez.agent.state import SessionState
from harnez.hosts import adapter
from tests.hosts.claude_code.samples import SESSION, Transcript, payload
from tests.hosts.test_chat_histories import qwen_lines, qwen_text

TWO_FAILED = "FAILED a.py::x\nFAILED a.py::y\n2 failed, 3 passed in 0.1s"
STEPS = {
    "pass": ("pytest", "5 passed in 0.1s"),
    "one file": ("pytest a.py", "2 passed in 0.1s"),
    "hidden pass": ("pytest | tail", "5 passed in 0.1s"),
    "fail": ("pytest", f"Exit code 1\n{TWO_FAILED}", True),
    "hidden": ("pytest 2>&1 | tail -5", TWO_FAILED),
    "echoed": ("make test; echo done", "make: *** [test] Error 1\ndone"),
    "unknown": ("pytest >/dev/null; echo done", "done"),
    "expected": ("HARNEZ_EXPECT_FAILURE=1 pytest", f"Exit code 1\n{TWO_FAILED}", True),
    "listed": ("pytest --markers", "@pytest.mark.skip(reason=None): skip the given test"),
    "odd output": ("pytest --odd", TWO_FAILED),
    "listed last": ("python3 gen.py | tail; tox -l", "written\npy312"),
    "odd, piped": ("pytest --odd | tail", "5 passed in 0.1s"),
    "odd pass": ("pytest --odd", "5 passed in 0.1s"),
    "lint": ("ruff check .", "All checks passed!"),
    "no check": ("cat nothing", "Exit code 1\ncat: nothing: No such file", True),
    "sed": ("sed -i 's/a/b/' src/b.py", ""),
    "unpushed": (
        "pytest && git push",
        "Exit code 1\n5 passed in 0.1s\nerror: failed to push",
        True,
    ),
    "not pushed": ("pytest && git push", f"Exit code 1\n{TWO_FAILED}", True),
    "both": ("pytest && ruff check .", "Exit code 1\n5 passed in 0.1s\nFound 1 error.", True),
    "notes": ("cat > /tmp/try.py <<E\nx\nE", ""),
}


@pytest.fixture
def work(harnez):
    transcript = Transcript(harnez)

    def then_stop(*steps):
        for step in steps:
            if step in STEPS:
                transcript.bash(*STEPS[step])
            else:
                transcript.result(transcript.use("Edit", {"file_path": str(harnez.project / step)}))
        host = adapter("claude-code")
        answer = respond(host, host.hooks.read_hook(payload(harnez, "Stop")), "shell") or {}
        assert set(answer) <= {"systemMessage"}
        return answer.get("systemMessage", "").removeprefix("harnez: ")

    return then_stop


@pytest.mark.parametrize(
    ("steps", "line"),
    [
        (["hidden"], 'the last check failed behind "| tail": pytest, 2 failed'),
        (["echoed"], 'the last check failed behind ";": make test'),
        (["pass", "fail", "no check"], "the last check failed: pytest, 2 failed"),
        (["fail", "lint"], "a check failed and has not passed since: pytest, 2 failed"),
        (["fail", "one file"], "a check failed and has not passed since: pytest, 2 failed"),
        (["pass", "src/a.py", "src/a.py"], "src/a.py was edited after the last check: pytest"),
        (["pass", "src/a.py", "sed"], "2 files were edited after the last check: pytest"),
        (["fail", "src/a.py", "hidden pass"], ""),
        (["pass", "README.md", "docs/conf.py", "notes", "../elsewhere.py"], ""),
        (["src/a.py", "no check"], ""),
        (["pass", "src/a.py", "lint"], "src/a.py was edited after the last test or build: pytest"),
        (["both"], "the last check failed: ruff check, 1 error"),
        (["not pushed"], "the last check failed: pytest, 2 failed"),
        (["unpushed"], ""),
        (["unknown"], ""),
        (["expected"], ""),
        ([], ""),
    ],
)
def test_a_turns_end(work, steps, line):
    assert work(*steps) == line


def test_nothing_is_said_twice(work):
    turns = [["fail"], [], ["src/a.py"], ["fail"], ["pass", "src/a.py"], ["src/b.py"]]
    assert [bool(work(*steps)) for steps in turns] == [True, False, False, True, True, False]


def test_it_can_be_turned_off_and_never_carries_a_tip(harnez, work):
    with SessionState(SESSION) as state:
        state.held_tips = ["for the agent"]
    assert work("fail")
    harnez.configure("[tips]\nverdict = false")
    assert work("fail") == ""
    with SessionState(SESSION) as state:
        assert state.held_tips == ["for the agent"]


def test_the_line_waits_for_the_next_turn_if_qwen_has_not_written_all_of_this_one(
    harnez, monkeypatch
):
    monkeypatch.setattr("harnez.hosts.hooks._FLUSH_TIMEOUT", 0.05)
    start, end = qwen_lines({"error": qwen_text(TWO_FAILED, 1)}, cwd=str(harnez.project))
    start["message"]["parts"][0]["functionCall"]["args"]["command"] = "pytest"
    answer = {**start, "message": {"parts": [{"text": "done"}]}}

    def stop_after(*lines):
        path = harnez.write("../s.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines))
        host = adapter("qwen")
        stop = payload(harnez, "Stop") | {"transcript_path": str(path)}
        return respond(host, host.hooks.read_hook(stop), "observe")

    assert stop_after(start, end) is None
    assert "the last check failed" in stop_after(start, end, answer)["systemMessage"]


def test_the_line_waits_for_claude_codes_answer_to_be_written_too(harnez, monkeypatch):
    monkeypatch.setattr("harnez.hosts.hooks._FLUSH_TIMEOUT", 0.05)
    transcript, host = Transcript(harnez), adapter("claude-code")
    stop = payload(harnez, "Stop", last_assistant_message="done")
    transcript.bash(*STEPS["fail"])
    assert respond(host, host.hooks.read_hook(stop), "shell") is None
    transcript.line("assistant", message={"id": "m", "role": "assistant", "content": "done"})
    assert respond(host, host.hooks.read_hook(stop), "shell")


@pytest.mark.parametrize(
    ("step", "status"),
    [
        ("odd pass", "passed"),
        ("odd, piped", "passed"),
        ("listed", "masked"),
        ("listed last", "masked"),
        ("odd output", "masked"),
    ],
)
def test_a_check_with_an_unknown_switch_passes_only_by_its_output(harnez, work, step, status):
    work("src/a.py", step)
    harnez.ok("import")
    assert harnez.sql("SELECT check_status, masked_count FROM session_summaries") == [
        {"check_status": status, "masked_count": int("|" in STEPS[step][0])}
    ]
    assert harnez.sql("SELECT error FROM internal.events WHERE error NOTNULL") == []
