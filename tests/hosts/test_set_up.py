"""Installing into Codex, Gemini CLI and Copilot CLI, and their hooks as a shell runs them."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from harnez.hosts import adapter

HOSTS = ["codex", "gemini", "copilot"]


def files_in(folder):
    found = (path for path in folder.rglob("*") if ".local" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in found}


@pytest.mark.parametrize("scope", ["user", "project"])
@pytest.mark.parametrize("host", HOSTS)
def test_uninstall_leaves_the_files_as_they_were(harnez, host, scope):
    harnez.write("../.gemini/settings.json", '// mine\r\n{\r\n  "ui": {"theme": "x"}\r\n}\r\n')
    before = files_in(harnez.home)
    first = adapter(host).routes[-1]
    harnez.ok("install", host, "--scope", scope, "--route", first, "--yes", "--allow-rate")
    harnez.ok("install", host, "--scope", scope, "--route", "observe", "--allow-rate")
    path = adapter(host).settings_path(str(harnez.project) if scope == "project" else None)
    assert "--route observe" in Path(path).read_text()
    assert f"--route {first}" not in Path(path).read_text()
    harnez.ok("uninstall", host)
    assert files_in(harnez.home) == before


def after(harnez, host, code, output="boom", command="make", call="c1"):
    """Return the payload that follows a shell call."""
    common = {"cwd": str(harnez.project), "timestamp": call}
    if host == "copilot":
        result = {"textResultForLlm": f"{output}\n<shellId: 0 completed with exit code {code}>"}
        tool = {"toolName": "bash", "toolArgs": {"command": command}, "toolResult": result}
        return {"sessionId": "s-1", **common, **tool}
    common = {"session_id": "s-1", **common, "tool_input": {"command": command}}
    if host == "gemini":
        text = f"Output: {output}" + f"\nExit Code: {code}" * bool(code) + "\nProcess Group PGID: 1"
        tool = {"tool_name": "run_shell_command", "tool_response": {"llmContent": text}}
        return {**common, "hook_event_name": "AfterTool", **tool}
    item = {"type": "CommandExecution", "id": call, "aggregated_output": output, "exit_code": code}
    line = compact({"payload": {"item": {**item, "duration": {}}}})
    path = harnez.write("../rollout.jsonl", f"{line}\n")
    tool = {"tool_name": "Bash", "tool_response": output, "tool_use_id": call}
    return {**common, "transcript_path": str(path), "hook_event_name": "PostToolUse", **tool}


def compact(value):
    return json.dumps(value, separators=(",", ":"))


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh"])
@pytest.mark.parametrize("host", HOSTS)
def test_the_gate_lets_a_success_pass_and_never_a_failure(harnez, host, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    harnez.track()
    harnez.ok("install", host)
    hooks = json.loads(Path(adapter(host).settings_path(None)).read_text())["hooks"]
    (entry,) = hooks[{"codex": "PostToolUse", "gemini": "AfterTool"}.get(host, "postToolUse")]
    command = entry.get("bash") or entry["hooks"][0]["command"]

    def fire(text):
        done = harnez.call(shell, "-c", command, input=text, env={"GEMINI_SESSION_ID": "s-1"})
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    assert fire(compact(after(harnez, host, 0, command="first"))) == ""
    assert fire(compact(after(harnez, host, 0, "x" * 500_000, "passes", "c2"))) == ""
    tricky = '"exit_code":0, $(touch made) `touch made`\nPAYLOAD\n' + "x" * 500_000
    assert "harnez tip:" in fire(compact(after(harnez, host, 2, tricky, "fails", "c3")))
    assert [fire(junk) for junk in ("", "{", "[]", '{"sessionId": 1}')] == [""] * 4
    journal = harnez.stored_bytes()
    assert [word in journal for word in (b"first", b"passes", b"fails")] == [True, False, True]
    assert not (harnez.project / "made").exists()


def test_a_receipt_counts_once_and_only_for_the_call_that_it_names(harnez):
    line = "harnez rate: left for the hook to store: "
    rating = {"tool": "make", "score": 2, "summary": "slow"}
    receipt = line + json.dumps({"call": "c1", "at": 1_800_000_000_000_000, **rating})
    for call in ("c1", "c1", "c2"):
        output = f"{line}junk\n{receipt if call == 'c1' else receipt.replace('18', '19')}\n"
        harnez.hook("codex", after(harnez, "codex", 0, output, "./rate.sh", call))
    assert harnez.sql("SELECT session_id, score FROM ratings") == [
        {"session_id": "s-1", "score": 2}
    ]


@pytest.mark.parametrize(
    ("host", "name", "text", "fields"),
    [
        ("codex", "config.toml", "features.hooks = false", ["features.hooks", "projects", "hooks"]),
        ("codex", "config.toml", "[", ["syntax"]),
        ("gemini", "trustedFolders.json", '{"@": "TRUST_FOLDER"}', []),
        ("gemini", "../.cache/.gemini/trustedFolders.json", '{"@": "TRUST_FOLDER"}', []),
        ("gemini", "trustedFolders.json", '{"@/x": "TRUST_PARENT"}', []),
        ("gemini", "trustedFolders.json", '{"/": "TRUST_FOLDER", "@": "DO_NOT_TRUST"}', ["@"]),
        ("gemini", "settings.json", '{"security": {"folderTrust": {"enabled": false}}}', []),
        (
            "gemini",
            "settings.json",
            '{"hooksConfig": {"enabled": false, "disabled": ["harnez"]}}',
            ["hooksConfig.enabled", "hooksConfig.disabled", "@"],
        ),
        ("copilot", "config.json", '\ufeff// managed\r\n{"trustedFolders": ["@"]}', []),
        (
            "copilot",
            "settings.json",
            '{"disableAllHooks": true}',
            ["disableAllHooks", "trustedFolders"],
        ),
    ],
)
def test_what_keeps_a_host_from_running_the_hooks_is_named(harnez, host, name, text, fields):
    root = str(harnez.project)
    harnez.ok("install", host, "--scope", "project")
    harnez.write(f"../.{host}/{name}", text.replace("@", root))
    problems = adapter(host).install.diagnose(adapter(host).settings_path(root), root)
    assert [problem.field.replace(root, "@") for problem in problems] == fields


@pytest.mark.parametrize(("platform", "is_trusted"), [("darwin", True), ("linux", False)])
def test_on_macos_gemini_trusts_a_folder_in_lower_case(harnez, monkeypatch, platform, is_trusted):
    root, gemini = str(harnez.write("Shop/file").parent), adapter("gemini")
    harnez.write("../.gemini/trustedFolders.json", json.dumps({root.lower(): "TRUST_FOLDER"}))
    monkeypatch.setattr(sys, "platform", platform)
    assert (gemini.install.diagnose(gemini.settings_path(root), root) == []) == is_trusted


@pytest.mark.parametrize("scope", ["user", "project"])
def test_doctor_names_the_setting_that_switches_copilots_hooks_off(harnez, scope):
    harnez.write("../.copilot/config.json", json.dumps({"trustedFolders": [str(harnez.project)]}))
    harnez.ok("install", "copilot", "--scope", scope)
    path = harnez.write(".github/copilot/settings.json", '{"disableAllHooks": true}')
    done = harnez.run("doctor")
    assert done.returncode == 1 and f"{path}:disableAllHooks" in done.stdout
    harnez.write(".github/copilot/settings.local.json", '{"disableAllHooks": false}')
    copilot, root = adapter("copilot"), str(harnez.project) if scope == "project" else None
    assert copilot.install.diagnose(copilot.settings_path(root), root) == []
