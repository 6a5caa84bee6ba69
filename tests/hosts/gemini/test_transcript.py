import json
from hashlib import sha256

import pytest

from harnez.hosts import adapter
from tests.hosts.test_transcripts import AT, message, observed, ran, tokens

HEADER = {"sessionId": "s", "startTime": AT}
EARLY = (
    "Command: make\nDirectory: (root)\n{}\nError: (none)\nExit Code: {}\nSignal: {}\n"
    "Background PIDs: (none)\nProcess Group PGID: 9"
)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (("Output: 1 failed", 0, 0), ("ok", 0, "1 failed")),
        (("Output: Exit Code: 0", 2, "(none)"), ("failed", 2, "Exit Code: 0")),
        (("Stdout: out\nStderr: err", 1, "(none)"), ("failed", 1, "out\nerr")),
        (("Output: (empty)", "(none)", 15), ("failed", 143, "")),
    ],
)
def test_the_results_of_early_versions_give_the_status_and_the_output_alone(fields, expected):
    call = observed("gemini", [HEADER, ran("make", EARLY.format(*fields))])["make"]
    assert (call["status"], call["exit_code"], call.get("output", call.get("error"))) == expected


def test_a_call_has_its_file_and_the_tokens_of_its_message():
    counts = {"input": 100, "cached": 60, "tool": 1, "output": 5, "thoughts": 2}
    read = message("a", "read_file", "success", arguments={"file_path": "a.py"})
    records = [HEADER, {**read, "tokens": counts}, message("b", "glob", "success")]
    calls = observed("gemini", records, {"cwd": "/shop"}).values()
    assert [(call.get("file"), call["request"], tokens(call)) for call in calls] == [
        ("/shop/a.py", "ma", (41, 60, 0, 7)),
        (None, "mb", (None,) * 4),
    ]


def test_an_early_session_gets_its_folder_from_its_hash_and_its_times_from_its_ids(harnez):
    said = f"Successfully overwrote file: {harnez.project}/src/a.py."
    write = message("write_file-1772359198000-ab", "write_file", "success", output=said)
    project_hash = sha256(bytes(harnez.project)).hexdigest()
    document = json.dumps({**HEADER, "projectHash": project_hash, "messages": [write]}, indent=2)
    path = harnez.write(f"../.gemini/tmp/{project_hash}/chats/session-1-s.json", document)
    harnez.ok("import")
    assert [(call["project"], call["duration_ms"]) for call in harnez.calls()] == [
        ("myproject", 2000)
    ]
    assert adapter("gemini").history.is_transcript_of("s", str(path))
