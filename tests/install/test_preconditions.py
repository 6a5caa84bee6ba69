"""An install refuses a client that is too old, and a Python that lacks the libraries."""

import json
import os
import re
import sys
import sysconfig

import pytest

from harnez.doctor.hosts import check_client
from harnez.hosts import HOSTS, adapter
from tests.scratch import CHECKOUT


@pytest.fixture
def client(harnez, monkeypatch):
    monkeypatch.setenv("PATH", f"{harnez.root}/bin:{harnez.env['PATH']}")

    def put(program, script):
        harnez.write(harnez.root / "bin" / program, f"#!/bin/sh\n{script}\n").chmod(0o755)

    return put


@pytest.mark.parametrize("host", [*map(adapter, HOSTS)], ids=HOSTS)
def test_each_host_has_a_lowest_version(harnez, cli, refused, client, host):
    client(host.program, "echo 'A Client 0.0.9-beta.'")
    assert f"0.0.9 is too old; harnez needs {host.install.min_version}" in refused(
        "install", host.id
    )
    assert not os.path.exists(host.settings_path(None))
    client(host.program, f"echo {host.install.min_version}")
    cli("install", host.id)
    client(host.program, "echo 0.0.9")
    if host.install.plugin:  # It replaces hooks that would do harm there.
        assert "0.0.9 is too old" in harnez.run("install", host.id, env=os.environ).stderr
        assert "up to date" in cli("install", host.id)
    else:
        assert f"harnez uninstall {host.id}" in refused("install", host.id)


@pytest.mark.parametrize(
    "script", ["echo 2.1.1000", "echo 10.0.0", "echo 1.0.0; exit 1", "echo hm"]
)
def test_a_later_or_unknown_version_is_installed_for(cli, client, script):
    client("claude", script)
    assert "need Claude Code 2.1.132 or later" in cli("install", "claude-code")


def test_any_version_installs_the_plugin_for_an_old_client_and_warns(cli, client, capfd):
    client("claude", "echo 2.1.87")
    assert "installed in" in cli("install", "claude-code", "--any-version")
    assert "2.1.87 is too old" in capfd.readouterr().err


def test_a_newer_major_version_is_installed_for_with_a_warning(cli, client, capfd):
    for version, is_untested in (("opencode v2.9.0", False), ("3.0.1", True)):
        client("opencode", f"echo {version}")
        cli("install", "opencode")
        assert ("3.0.1 is newer than any" in capfd.readouterr().err) == is_untested
        (finding,) = check_client(adapter("opencode"), "observe", 0)
        assert finding.status == ("warning" if is_untested else "ok")


def test_the_newest_tested_major_version_is_that_of_the_pinned_clients():
    files = (CHECKOUT / "tests/hosts").rglob("package.json")
    pins = [pin for file in files for pin in json.loads(file.read_text())["dependencies"].items()]
    for host in map(adapter, HOSTS):
        majors = [int(v.split(".")[0]) for name, v in pins if re.search(rf"\b{host.program}", name)]
        assert host.install.newest_tested_major == (None if host.id == "cursor" else max(majors))


def test_one_old_client_does_not_keep_the_others_from_their_install(harnez, cli, client, capfd):
    client("claude", "echo '2.1.126 (Claude Code)'")
    client("codex", "echo codex-cli 0.200.0")
    assert "Codex: installed" in cli("install")
    assert "2.1.126 is too old" in capfd.readouterr().err
    assert not (harnez.home / ".claude").exists()


def test_libraries_that_only_the_console_script_knows_are_refused(harnez):
    harnez.call(sys.executable, "-m", "venv", "--without-pip", harnez.root / "bare", check=True)
    script = (
        f"import site, sys; sys.path.append({str(CHECKOUT)!r}); "
        f"site.addsitedir({sysconfig.get_path('purelib')!r}); "
        "from harnez.__main__ import main; main()"
    )
    done = harnez.call(harnez.root / "bare/bin/python", "-c", script, "install", "claude-code")
    assert (done.returncode, "lacks click, duckdb" in done.stderr) == (1, True)
    assert not (harnez.home / ".claude").exists()
