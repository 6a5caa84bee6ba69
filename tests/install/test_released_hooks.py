"""Hooks of earlier releases, and their open sessions, work after an upgrade in place."""

import json
import shlex

import pytest

from harnez.core import installation, paths
from harnez.hosts import adapter
from harnez.install.template import hook_command
from harnez.store.installs import Install, save_install
from tests.hosts.claude_code.samples import SESSION, Transcript, before, failure, payload
from tests.hosts.claude_code.shell import SHELLS, Client, shell_name

PYTHON, ENTRY = shlex.quote(installation.PYTHON), shlex.quote(f"{paths.PACKAGE}/entry.py")
IS_INSTALLED = f"[ -x {PYTHON} ] && [ -f {ENTRY} ]"
GATES = (
    "pass.sh claude-code/before.sh claude-code/batch.sh codex/after.sh copilot/after.sh "
    "gemini/after.sh"
)
SCRIPT = "${BASH_EXECUTION_STRING:-${ZSH_EXECUTION_STRING-}}"
SNIPPET = (
    f'{{ : harnez-begin; if [ "${{HARNEZ_INNER-}}" != "$PPID" ] && {IS_INSTALLED}; then '
    f'exec {PYTHON} -I -S {ENTRY} _shell "${{BASH:-${{ZSH_ARGZERO:-zsh}}}}" "$-:${{BASHOPTS-}}" '
    f'"{SCRIPT}"; fi; : harnez-end; }}\n'
)


def fire(harnez, sent, *gates):
    sourced = "".join(f". {shlex.quote(paths.shipped('hooks', gate))}; " for gate in gates)
    command = f"{sourced}{PYTHON} -I -S {ENTRY} hook claude-code --route shell"
    env = {"CLAUDE_CODE_SESSION_ID": SESSION}
    return harnez.call("sh", "-c", command, input=json.dumps(sent), env=env, check=True).stdout


@pytest.mark.parametrize("gate", GATES.split())
def test_each_file_that_they_source_is_still_there(harnez, gate):
    assert harnez.call("sh", "-n", paths.shipped("hooks", gate)).returncode == 0


def test_they_record_and_give_tips_and_claim_no_limit_that_an_old_session_lacks(harnez):
    harnez.track()
    Transcript(harnez).use("Bash", {"command": "make"}, "a")
    fire(harnez, before(harnez, "make", "a"), "claude-code/before.sh", "pass.sh")
    assert "harnez rate" in fire(harnez, failure(harnez, "make", call="a"))
    missed = {"tool_name": "Edit", "tool_input": {}, "tool_use_id": "b"}
    missed["tool_response"] = "<tool_use_error>String to replace not found</tool_use_error>"
    fire(harnez, payload(harnez, "PostToolBatch", tool_calls=[missed]), "claude-code/batch.sh")
    rows = [(call["tool"], call["outcome"], call["timeout_s"]) for call in harnez.calls()]
    assert rows == [("Bash", "failed", None), ("Edit", "failed", None)]


@pytest.mark.parametrize("shell", SHELLS, ids=shell_name)
def test_an_open_session_runs_each_command_once(harnez, shell):
    client = Client(harnez, shell)
    client.env_file.write_text(SNIPPET)
    command = "echo x >> once; cd /; yes | head -1; (exit 3) || echo $?"
    ran = client.run(command)
    assert (harnez.project / "once").read_text() == "x\n"
    assert ran == client.run(command, bare=True)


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
