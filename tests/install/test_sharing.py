"""What an install writes can be committed, and shared between homes."""

import json
from pathlib import Path

import pytest

from harnez.core import launcher
from harnez.hosts import HOSTS
from harnez.hosts.claude_code.plugin import PLUGIN, SOURCE
from tests.hosts.claude_code.samples import old_hooks
from tests.scratch import BIN, CHECKOUT, Scratch

EVERYTHING = ("--scope", "project", "--mcp", "--allow-rate")


def texts_in(folder):
    found = (path for path in Path(folder).rglob("*") if ".git" not in path.parts)
    return {str(path.relative_to(folder)): path.read_text() for path in found if path.is_file()}


@pytest.mark.parametrize("host_id", HOSTS)
def test_a_projects_files_hold_no_path_and_only_a_named_scope_changes_tracked_ones(harnez, host_id):
    harnez.git("init", "-q")
    harnez.ok("install", host_id, *EVERYTHING)
    committed = texts_in(harnez.project)
    for path in (harnez.root, CHECKOUT, BIN):
        assert [name for name, text in committed.items() if str(path) in text] == []
    harnez.git("add", ".")
    assert f"harnez uninstall {host_id} --scope project" in harnez.ok("uninstall")
    assert (texts_in(harnez.project), PLUGIN.is_registered()) == (committed, False)
    harnez.ok("uninstall", host_id, "--scope", "project")
    assert texts_in(harnez.project) == {}


def test_settings_that_two_homes_share_satisfy_both(harnez):
    other = Scratch(harnez.root / "other")
    harnez.ok("install", "claude-code", "--mcp", "--allow-rate")
    shared = harnez.home / ".claude/settings.json"
    text = shared.read_text()
    (other.home / ".claude").mkdir()
    (other.home / ".claude/settings.json").symlink_to(shared)
    other.ok("install", "claude-code", "--route", "observe", "--allow-rate")
    assert (shared.read_text(), "/" in text) == (text, False)
    assert "up to date" in harnez.ok("install", "claude-code")


def test_an_install_takes_out_the_hooks_and_the_path_that_an_earlier_release_wrote(harnez):
    harnez.ok("install", "claude-code", "--allow-rate")
    settings, record = harnez.home / ".claude/settings.json", harnez.store / "installs.json"
    wanted, rule = json.loads(settings.read_text()), "Bash(/old/bin/harnez rate:*)"
    allowed = [*wanted["permissions"]["allow"], rule]
    settings.write_text(json.dumps({"hooks": old_hooks("/old"), "permissions": {"allow": allowed}}))
    saved = json.loads(record.read_text())
    saved["installs"][0]["added_rules"].append(["permissions", "allow", rule])
    record.write_text(json.dumps(saved))
    harnez.ok("install", "claude-code")
    assert json.loads(settings.read_text()) == wanted


def test_the_repositorys_plugin_is_the_one_that_an_install_writes(harnez):
    harnez.ok("install", "claude-code")
    assert texts_in(SOURCE) == texts_in(PLUGIN.folder()), "copy hooks/hooks.json from an install"
    (listed,) = json.loads((CHECKOUT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    assert CHECKOUT / listed["source"] == SOURCE


def test_the_plugins_commands_grant_no_permission_and_run_nothing_by_themselves():
    commands = texts_in(SOURCE / "commands")
    assert sorted(commands) == ["advise.md", "failures.md", "session.md"]
    assert not any("allowed-tools" in text or "!`" in text for text in commands.values())


def routes_in(harnez, plugin, *folders):
    """Return the route with which a plugin's hook starts harnez in each folder."""
    Path(launcher.hook_path()).write_text('echo "$2"; exit')
    (entry,) = json.loads(Path(plugin, "hooks/hooks.json").read_text())["hooks"]["PreToolUse"]
    data = {"CLAUDE_PLUGIN_DATA": str(harnez.home / ".claude/plugins/data/harnez-harnez")}
    fire = ("sh", "-c", entry["hooks"][0]["command"])
    envs = (data | {"CLAUDE_PROJECT_DIR": str(folder)} for folder in folders)
    return [harnez.call(*fire, env=env).stdout.strip() for env in envs]


def test_either_plugin_has_the_route_that_was_chosen_for_the_project(harnez):
    odd = harnez.project / "it's a [b]* $x"
    harnez.git("init", "-q", odd)
    harnez.ok("install", "claude-code", "--route", "rewrite", "--yes")
    harnez.ok("install", "claude-code", "--scope", "project", "--route", "observe", cwd=odd)
    for plugin in (PLUGIN.folder(), SOURCE):
        found = routes_in(harnez, plugin, odd, odd / "sub", f"{odd}2")
        assert found == ["observe", "observe", "rewrite"]
    harnez.ok("uninstall", "--scope", "project", cwd=odd)
    assert routes_in(harnez, SOURCE, odd) == ["rewrite"]


def test_a_project_keeps_observe_in_a_worktree_and_under_a_new_name(harnez):
    old, new, tree, other = (harnez.home / name for name in ("old", "new", "a tree", "other"))
    harnez.git("init", "-q", old)
    harnez.git("commit", "-q", "--allow-empty", "-m", "Start", cwd=old)
    harnez.git("worktree", "add", "-q", "--detach", tree, cwd=old)
    harnez.ok("install", "claude-code", "--scope=project", "--route=observe", cwd=old)
    harnez.ok("install", "claude-code", "--route=shell")
    assert routes_in(harnez, SOURCE, tree, tree / "sub", other) == ["observe", "observe", "shell"]
    old.rename(new)
    for again in (("--route=shell",), ("--scope=project",), ()):
        found = routes_in(harnez, SOURCE, new, new / "sub", tree, other)
        assert found == ["observe", "observe", "observe", "shell"]
        harnez.ok("install", "claude-code", *again, cwd=new)


def test_a_clone_without_an_install_gets_no_wrapper_and_no_limit_against_a_choice(harnez):
    clone, found = harnez.home / "clone", []
    for route in ("rewrite", "observe"):
        harnez.git("init", "-q", folder := harnez.home / route)
        harnez.ok("install", "claude-code", "--scope=project", "--route", route, "-y", cwd=folder)
        found += routes_in(harnez, PLUGIN.folder(), clone)
    assert (found, routes_in(harnez, SOURCE, clone)) == (["shell", "observe"], ["shell"])
    harnez.git("add", ".", cwd=folder)
    assert "its hooks still run" in harnez.ok("uninstall", cwd=folder)


def test_an_uninstall_names_the_repositorys_plugin(harnez):
    harnez.write("../.claude/settings.json", '{"enabledPlugins": {"harnez@harnez": true}}')
    assert "plugin uninstall harnez@harnez`" in harnez.run("uninstall").stderr


def test_other_marketplaces_and_plugins_stay(harnez):
    theirs = {"theirs": {"source": {"source": "github", "repo": "a/b"}}}
    known = harnez.write("../.claude/plugins/known_marketplaces.json", json.dumps(theirs))
    settings = harnez.write("../.claude/settings.json", '{"enabledPlugins": {"a@theirs": true}}')
    harnez.ok("install", "claude-code")
    harnez.ok("uninstall")
    assert json.loads(known.read_text()) == theirs
    assert settings.read_text() == '{"enabledPlugins": {"a@theirs": true}}'
    assert (PLUGIN.is_registered(), launcher.target()) == (False, None)


def test_an_uninstall_that_meets_a_broken_list_of_marketplaces_can_be_run_again(harnez):
    harnez.ok("install", "claude-code")
    known = harnez.home / ".claude/plugins/known_marketplaces.json"
    text = known.read_text()
    known.write_text("{")
    assert "known_marketplaces.json" in harnez.run("uninstall").stderr
    known.write_text(text)
    assert "removed from" in harnez.ok("uninstall")
    assert not (harnez.home / ".claude").exists()
