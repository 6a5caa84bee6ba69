"""Claude Code's interactive screen: what the person sees, and what their keys do."""

import json
import shutil
import time

import pytest

from tests.hosts.claude_driver import bash
from tests.hosts.claude_screen import claude_screen
from tests.hosts.test_claude_code import columns, set_up
from tests.scratch import eventually

pytestmark = [
    pytest.mark.clients,
    pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux"),
]


def approve_for_good(harnez, call):
    """Returns the prompt's lines, and the rules that "don't ask again" saves."""
    saved = harnez.project / ".claude/settings.local.json"
    saved.unlink(missing_ok=True)
    with claude_screen(harnez, [call]) as screen:
        screen.type("go")
        screen.wait_for("Do you want to proceed?")
        screen.wait_for("to cancel")
        prompt = screen.text().partition("Bash command")[2].split()
        # The client ignores a key that comes just as the prompt appears.
        screen.wait_for(lambda: screen.press("2") or saved.exists())
        screen.wait_for(lambda: screen.run.results)
    return prompt, json.loads(saved.read_text())["permissions"]


def test_the_prompt_and_the_saved_rule_are_as_without_harnez(harnez):
    set_up(harnez, {}, install=None)
    harnez.git("init", "-q")  # The client saves a rule at the top of the nearest repository.
    bare = approve_for_good(harnez, bash("bash fail.sh", timeout=90_000))
    assert "fail.sh" in bare[0]
    harnez.ok("install", "claude-code")
    assert approve_for_good(harnez, bash("HTO=30 bash fail.sh", timeout=90_000)) == bare


def test_esc_gives_one_cancelled_row(harnez):
    set_up(harnez)
    with claude_screen(harnez, [bash("touch started; sleep 50")]) as screen:
        screen.type("go")
        screen.wait_for((harnez.project / "started").exists)
        screen.press("Escape")
        screen.wait_for("Interrupted")
        eventually(lambda: columns(harnez, "outcome", "timeout_s") == [("cancelled", 60)])


def test_a_command_that_the_person_backgrounds_has_no_limit(harnez):
    set_up(harnez)
    harnez.configure("exec.timeout = 10")
    with claude_screen(harnez, [bash("sleep 13; touch done")]) as screen:
        screen.type("go")
        screen.wait_for("in background")
        screen.press("C-b", "C-b")  # Inside tmux the client wants it twice.
        screen.wait_for((harnez.project / "done").exists)
        eventually(lambda: columns(harnez, "outcome", "timeout_s") == [("ok", None)])


def test_the_persons_own_command_has_no_limit_and_no_row(harnez):
    set_up(harnez)
    harnez.configure("exec.timeout = 1")
    with claude_screen(harnez, []) as screen:
        # The first runs before the session has a transcript.
        for name in ("first", "second"):
            screen.press("!")
            screen.type(f"sleep 3 </dev/null && echo 'a' > {name}; false")
            screen.wait_for((harnez.project / name).exists)
            time.sleep(2)
    assert harnez.calls() == []
