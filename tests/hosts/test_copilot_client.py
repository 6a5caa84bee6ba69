import json

import pytest

from harnez.install.template import template_for
from tests.hosts.drivers import Copilot
from tests.hosts.test_every_client import rows
from tests.hosts.test_transcripts import MOCK_TOKENS, tokens_in

pytestmark = pytest.mark.clients


@pytest.mark.parametrize("route", ["shell", "rewrite"])
def test_claude_codes_hooks_neither_record_nor_change_a_call_of_copilots(harnez, route):
    copilot = Copilot(harnez)
    harnez.track()
    witness = {"hooks": [{"type": "command", "command": "touch claude-hooks-ran"}]}
    harnez.ok("install", "claude-code", "--scope", "project", "--route", route, "--yes")
    settings = json.loads((harnez.project / ".claude/settings.json").read_text())
    settings |= template_for("claude-code", route)  # Where an earlier release put them.
    settings["hooks"]["PreToolUse"].append(witness)
    harnez.write(".claude/settings.json", json.dumps(settings))
    harnez.ok("install", "copilot")
    copilot.deny("mkdir")
    run = copilot.drive([copilot.shell("HTO=5m sh -c 'exit 2'"), copilot.shell("mkdir made")])
    assert (harnez.project / "claude-hooks-ran").exists()
    assert rows(harnez, "agent", "outcome", "timeout_s") == [
        ("copilot", "failed", None),
        ("copilot", "denied", None),
    ]
    assert len(run.tips) == 1


@pytest.mark.parametrize("route", ["observe", "rewrite"])
def test_a_failure_that_is_read_from_the_background_is_one_row_with_a_tip(harnez, route):
    copilot = Copilot(harnez)
    harnez.track()
    harnez.ok("install", "copilot", "--route", route, "--yes")
    is_read = """grep -qs '"toolName":"read_bas[h]"' ~/.copilot/session-state/*/events.jsonl"""
    late = f"until {is_read}; do sleep 0.1; done; sleep 0.5; echo late; exit 3"
    turns = [
        copilot.shell(late, mode="async", shellId="a"),
        ("read_bash", {"shellId": "a", "delay": 30}),
        copilot.shell("sleep 100", mode="async", shellId="b"),
        ("stop_bash", {"shellId": "b"}),
    ]
    run = copilot.drive(turns)
    assert rows(harnez, "tool", "outcome", "error") == [
        ("Bash", "failed", "late"),
        ("read_bash", "ok", None),
        ("Bash", "cancelled", None),
        ("stop_bash", "ok", None),
    ]
    assert ["rate Bash" in tip for tip in run.tips] == [True]


def test_a_wait_is_no_time_limit_and_a_call_without_a_command_fails_once(harnez):
    copilot = Copilot(harnez)
    harnez.ok("install", "copilot", "--route", "rewrite", "--yes")
    waits = [copilot.shell("true", initial_wait=seconds) for seconds in (30, 300)]
    copilot.drive([*waits, ("bash", {"description": "Nothing"})])
    assert rows(harnez, "outcome", "timeout_s") == [("ok", 60), ("ok", None), ("failed", None)]
    assert not (harnez.store / "harnez.log").exists()
    (path,) = copilot.home.glob("session-state/*/events.jsonl")
    assert tokens_in("copilot", path) == [MOCK_TOKENS] * 3


def test_the_mcp_tool_rates_without_a_prompt_as_the_installer_says(harnez):
    copilot = Copilot(harnez)
    assert "--allow-tool 'harnez(harnez_rate)'" in harnez.ok("install", "copilot", "--mcp")
    copilot.flags = ["--allow-tool", "harnez(harnez_rate)"]
    rate = ("harnez-harnez_rate", {"tool": "view", "score": 2, "summary": "no such file"})
    copilot.drive([copilot.missing_file(), rate])
    assert rows(harnez, "tool", "score") == [("view", 2)]
