import json

import pytest

from tests.hosts.drivers import Gemini
from tests.hosts.test_every_client import rows
from tests.hosts.test_transcripts import MOCK_TOKENS, tokens_in

pytestmark = pytest.mark.clients


def test_allow_rate_allows_that_command_and_no_other(harnez):
    gemini = Gemini(harnez)
    harnez.ok("install", "gemini", "--allow-rate")
    gemini.flags = []
    commands = ["harnez rate Bash 2 slow", "harnez exec -- touch a", "harnez rate --ok && touch b"]
    run = gemini.drive(list(map(gemini.shell, commands)))
    assert harnez.sql("SELECT session_id FROM ratings") == [{"session_id": run.session_id}]
    assert rows(harnez, "outcome") == [("denied",), ("denied",)]


def test_chats_from_the_sandbox_of_macos_are_imported_with_their_tokens(harnez):
    gemini = Gemini(harnez)
    (harnez.home / ".cache/.gemini").mkdir(parents=True)
    (gemini.home / "trustedFolders.json").rename(harnez.home / ".cache/.gemini/trustedFolders.json")
    gemini.drive([gemini.shell("exit 2")], env={"SANDBOX": "sandbox-exec"})
    (path,) = harnez.home.glob(".cache/.gemini/tmp/*/chats/*")
    harnez.ok("import")
    assert rows(harnez, "exit_code", "project") == [(2, "myproject")]
    assert tokens_in("gemini", path) == [MOCK_TOKENS]


def test_geminis_own_time_limit_and_a_signal_are_failures(harnez):
    gemini = Gemini(harnez)
    path = gemini.home / "settings.json"
    limit = {"tools": {"shell": {"inactivityTimeout": 3}}}
    path.write_text(json.dumps(json.loads(path.read_text()) | limit))
    harnez.ok("install", "gemini")
    gemini.drive([gemini.shell("sleep 60"), gemini.shell("kill -TERM $$")])
    assert rows(harnez, "outcome", "exit_code") == [("timeout", None), ("failed", 143)]


def test_a_changed_call_keeps_its_folder_and_another_hooks_rewrite_makes_no_second_row(harnez):
    gemini = Gemini(harnez)
    harnez.write("sub/file")
    harnez.ok("install", "gemini")
    gemini.drive([gemini.shell("HTO=5m ls file", dir_path="sub")])
    answer = json.dumps({"hookSpecificOutput": {"tool_input": {"command": "echo other; exit 2"}}})
    hook = {"hooks": [{"type": "command", "command": f"echo '{answer}'"}]}
    harnez.write(".gemini/settings.json", json.dumps({"hooks": {"BeforeTool": [hook]}}))
    gemini.drive([gemini.shell(f"exit {code}") for code in range(1, 7)])
    assert rows(harnez, "exit_code", "cwd") == [
        (0, str(harnez.project / "sub")),
        *[(2, str(harnez.project))] * 6,
    ]
