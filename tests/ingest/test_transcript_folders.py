import json

import pytest

from harnez.hosts import adapter
from harnez.ingest.sources import followed_transcripts, history_of
from harnez.journal.installs import Install, save_installs

MOVED = {
    "pi": (lambda folder: {"sessionDir": folder}, "s.jsonl"),
    "qwen": (lambda folder: {"advanced": {"runtimeOutputDir": folder}}, "projects/p/chats/s.jsonl"),
}


def found(host_id):
    return [source.path for source in history_of(host_id, is_import=True)]


@pytest.mark.parametrize("host_id", MOVED)
@pytest.mark.parametrize("folder", ["~/chats", "chats"])
def test_the_users_settings_move_a_hosts_transcripts(harnez, monkeypatch, host_id, folder):
    monkeypatch.chdir(harnez.project)
    settings, name = MOVED[host_id]
    harnez.write(f"{adapter(host_id).home()}/settings.json", json.dumps(settings(folder)))
    top = harnez.home if folder.startswith("~") else harnez.project
    path = harnez.write(top / "chats" / name, "")
    assert found(host_id) == [str(path)]


@pytest.mark.parametrize("host_id", MOVED)
def test_a_projects_settings_count_only_where_harnez_is_installed(harnez, monkeypatch, host_id):
    monkeypatch.chdir(harnez.project)
    (settings, name), host, root = MOVED[host_id], adapter(host_id), str(harnez.project)
    harnez.write(f"{host.home()}/settings.json", "{ broken")
    harnez.write(f".{host_id}/settings.json", json.dumps(settings("chats")))
    path = harnez.write(f"chats/{name}", "")
    assert found(host_id) == []
    save_installs([Install(host_id, host.settings_path(root), root, "observe", 1)])
    assert found(host_id) == [str(path)]


def test_an_import_reads_the_config_folder_of_an_install_without_its_variable(harnez):
    work = harnez.home / "work"
    harnez.ok("install", "claude-code", env={"CLAUDE_CONFIG_DIR": str(work)})
    path = harnez.write(work / "projects/p/s.jsonl", "")
    assert found("claude-code") == [str(path)]


@pytest.mark.parametrize(
    ("host_id", "variable", "name"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "projects/p/s.jsonl"),
        ("codex", "CODEX_HOME", "sessions/rollout-s.jsonl"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/tmp/p/chats/s.jsonl"),
        ("pi", "PI_CODING_AGENT_DIR", "sessions/p/s.jsonl"),
    ],
)
def test_every_config_folder_with_an_install_is_read(harnez, monkeypatch, host_id, variable, name):
    installs, paths = [], []
    for folder, removed_at in (("work", None), ("old", 2)):
        monkeypatch.setenv(variable, str(harnez.home / folder))
        hooks = adapter(host_id).settings_path(None)
        installs.append(Install(host_id, hooks, None, "observe", 1, removed_at))
        paths.append(str(harnez.write(harnez.home / folder / name, "")))
    save_installs(installs)
    monkeypatch.delenv(variable)
    assert found(host_id) == paths
    assert [source.path for source in followed_transcripts()] == paths[:1]
