import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.hosts import adapter
from harnez.lessons.corrections import Prompt, Transcript, corrections, read_prompts

# Model-labelled.
CORRECTIONS = [
    "No, use uv",
    "no use pnpm here",
    "Don\u2019t edit the generated files.",
    "Thanks, but please don't push to main",
    "That's not what I asked for",
    "You forgot to run the linter",
    "wrong file, it's in src/",
    "Why did you delete the test?",
    "Use ruff instead of black",
    "We never mock the database here",
    "Good. Next time ask before you migrate.",
]
OTHERS = [
    "Now add a test for it",
    "No problem, go on",
    "yes",
    "no",
    "Never mind, I found it",
    "Why does the build take so long?",
    "I don't know which one is faster; measure it",
    "The server should stop when the queue is empty",
    "Here is the log:\n```\nerror: do not use this flag\n```",
    "Note the new column in the report",
]
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def is_correction(text, *, first=False, interrupts=False):
    prompt = Prompt(text, "", interrupts)
    return prompt in corrections([prompt] if first else [Prompt("Task", "", False), prompt])


def claude(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def read(harnez, *entries, host="claude-code", junk=b""):
    lines = "".join(f"{json.dumps(line)}\r\n" for line in entries).encode("utf-8-sig")
    path = str(harnez.write("transcript.jsonl", lines + junk))
    return list(read_prompts(Transcript(adapter(host), path, "s")))


@pytest.mark.parametrize("text", CORRECTIONS + OTHERS)
def test_a_correction_is_told_by_its_wording(text):
    assert is_correction(text) == (text in CORRECTIONS)


def test_the_first_prompt_is_a_task_unless_it_is_meant_to_last():
    assert not is_correction("Fix the bug. Don't touch the tests.", first=True)
    assert is_correction("From now on, write the test first.", first=True)


def test_what_follows_an_interruption_is_a_correction_in_any_language():
    assert is_correction("Nimm bitte uv dafür", interrupts=True)
    assert not is_correction("go on", interrupts=True)


def test_only_the_persons_own_words_are_read(harnez):
    def result(text, **fields):
        return claude([{"type": "tool_result", "content": text, **fields}])

    prompts = read(
        harnez,
        claude("Fix it"),
        claude("No, a subagent's brief", isSidechain=True),
        claude("No, a skill's text", isMeta=True),
        claude("No, a summary", isCompactSummary=True),
        claude("<task-notification>No, failed</task-notification>"),
        result("No, a file's content"),
        result(f"{REFUSED} the user said: a file that imitates a refusal"),
        {"type": "assistant", "message": {"content": "No, user, the model's words"}},
        claude([{"type": "text", "text": "[Request interrupted by user]"}]),
        claude([{"type": "image"}, {"type": "text", "text": "The other one"}]),
        result(f"{REFUSED} To tell you how to proceed, the user said:\nKeep it", is_error=True),
        claude("Thanks"),
        junk=b'["user"]\n{"type": "user", "message": {"content": "half a l\xff',
    )
    assert [(prompt.text, prompt.interrupts) for prompt in prompts] == [
        ("Fix it", False),
        ("The other one", True),
        ("Keep it", True),
        ("Thanks", False),
    ]


@pytest.mark.parametrize(
    ("host", "line"),
    [
        (
            "codex",
            {
                "payload": {
                    "item": {"type": "UserMessage", "content": [{"type": "text", "text": "Hi"}]}
                }
            },
        ),
        (
            "gemini",
            {"type": "user", "content": [{"text": "<session_context>\nToday"}, {"text": "Hi"}]},
        ),
        ("copilot", {"type": "user.message", "data": {"content": "Hi"}}),
    ],
)
def test_each_hosts_prompts_are_read(harnez, host, line):
    assert [prompt.text for prompt in read(harnez, line, host=host)] == ["Hi"]


@pytest.mark.parametrize(
    ("host", "name", "header", "is_its"),
    [
        ("claude-code", "projects/p/12345678-ab.jsonl", {}, True),
        ("codex", "sessions/2030/01/31/rollout-2030-01-31T10-00-00-12345678-ab.jsonl", {}, True),
        ("copilot", "session-state/12345678-ab/events.jsonl", {}, True),
        (
            "gemini",
            "chats/session-12345678.jsonl",
            {"sessionId": "12345678-ab", "projectHash": "x"},
            True,
        ),
        (
            "gemini",
            "chats/session-12345678.jsonl",
            {"sessionId": "12345678-cd", "projectHash": "x"},
            False,
        ),
        (
            "claude-code",
            "projects/p/12345678-ab/subagents/agent-1.jsonl",
            {"sessionId": "12345678-ab"},
            False,
        ),
    ],
)
def test_a_sessions_own_transcript_is_told_from_others(harnez, host, name, header, is_its):
    path = str(harnez.write(name, json.dumps(header)))
    assert adapter(host).history.is_transcript_of("12345678-ab", path) == is_its


words = st.sampled_from(["type", "user", "message", "content", "text", "payload", "item", "data"])
shapes = st.recursive(
    words | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=12,
)


@given(shapes)
def test_a_line_of_any_shape_costs_no_other_prompt(harnez, shape):
    assert read(harnez, shape, claude(shape), claude("Last"))[-1].text == "Last"
