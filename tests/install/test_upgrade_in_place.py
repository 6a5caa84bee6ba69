"""Hooks that were installed before an upgrade in place stop no command, and ask for an install."""

import json

import pytest

from harnez.core import launcher, paths
from harnez.hosts import adapter
from harnez.install.template import hook_command
from harnez.journal.installs import Install, save_install
from tests.hosts.claude_code.samples import Transcript, before, failure, old_hooks, payload


def fire(harnez, sent, *gates):
    """Run a hook in the form that names its gates' files, and not the entry point."""
    files = (paths.shipped("hooks", gate) for gate in gates)
    command = "".join(f"[ -r {file} ] && . {file}; " for file in files)
    command += f"{launcher.ISOLATED} hook claude-code --route shell 2>/dev/null || :"
    return harnez.call("sh", "-c", command, input=json.dumps(sent), check=True).stdout


def test_they_record_give_tips_and_tell_the_person_once(harnez):
    harnez.track()
    harnez.ok("install", "claude-code")
    harnez.write(".claude/settings.json", json.dumps({"hooks": old_hooks("/gone")}))
    start = payload(harnez, "SessionStart")
    current = harnez.call("sh", "-c", hook_command("claude-code", "shell"), input=json.dumps(start))
    answers = [current.stdout, fire(harnez, start), fire(harnez, payload(harnez, "Stop"))]
    reminder = "Run `harnez install claude-code --scope project`,"
    assert [reminder in each for each in answers] == [False, True, False]
    Transcript(harnez).use("Bash", {"command": "make"}, "a")
    assert fire(harnez, before(harnez, "make", "a"), "claude-code/before.sh", "pass.sh") == ""
    assert "harnez rate" in fire(harnez, failure(harnez, "make", call="a"))
    missed = {"tool_name": "Edit", "tool_input": {}, "tool_use_id": "b"}
    missed["tool_response"] = "<tool_use_error>String to replace not found</tool_use_error>"
    batch = payload(harnez, "PostToolBatch", tool_calls=[missed])
    fire(harnez, batch, "hidden.sh", "claude-code/batch.sh")
    rows = [(call["tool"], call["outcome"]) for call in harnez.calls()]
    assert rows == [("Bash", "failed"), ("Edit", "failed")]


@pytest.mark.parametrize(
    ("host", "event", "tool"),
    [("codex", "PreToolUse", "Bash"), ("gemini", "BeforeTool", "run_shell_command")],
)
def test_a_hook_of_a_route_that_is_gone_observes_until_an_install_gives_shell(
    harnez, host, event, tool
):
    def answer(command):
        call = {"hook_event_name": event, "tool_name": tool, "tool_input": {"command": command}}
        sent = json.dumps({"session_id": "s", "cwd": str(harnez.project), **call})
        return harnez.call("sh", "-c", hook_command(host, "rewrite"), input=sent, check=True).stdout

    assert answer("make") == ""
    assert '{"command": "make"}' in answer("HTO=0 make")
    save_install(Install(host, adapter(host).settings_path(None), None, "rewrite", 1))
    assert "(shell route)" in harnez.ok("install", host)


@pytest.mark.parametrize("host", ["pi", "opencode"])
def test_a_shim_still_learns_the_usual_limit_and_tells_the_person_once(harnez, host):
    def ask(moment, **more):
        sent = {"moment": moment, "session_id": "s", "cwd": str(harnez.project), **more}
        return harnez.hook(host, sent, "--route", "shell") or {}

    harnez.ok("install", host, "--route", "shell")
    harnez.write(adapter(host).settings_path(None), f"harnez hook {host} --route shell")
    usual = ask("before", call_id="a", input={"command": "make"})["limit"]["usual"]
    assert (usual["seconds"], "HTO" in usual["words"], bool(usual["files"])) == (60, True, True)
    notices = [ask(moment).get("notice") or "" for moment in ("start", "end", "end")]
    assert [f"`harnez install {host}`" in each for each in notices] == [False, True, False]
