"""Two users share one home. Root without its privileges plays the user, and `nobody` the other."""

import os
import shutil

import pytest

from tests.daemon.support import session_start

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("setpriv"), reason="needs root and setpriv"
)
_NOBODY = 65534


def as_user(harnez, *arguments):
    return harnez.call("setpriv", "--bounding-set=-all", harnez.program, *arguments)


def give_away(harnez, pattern):
    (path,) = harnez.store.glob(pattern) if pattern else [harnez.store]
    os.chown(path, _NOBODY, _NOBODY)
    path.chmod(0o700 if path.is_dir() else 0o600)
    return path


@pytest.mark.parametrize(
    "pattern", ["", "harnez.duckdb", "ingest.lock", "journal", "journal/*.jsonl", "transcripts/*"]
)
def test_a_report_names_the_other_owner_and_commands_still_run(harnez, pattern):
    harnez.stats()
    harnez.hook("claude-code", session_start(harnez, "one"))
    harnez.shell("true")
    path = give_away(harnez, pattern)
    said = as_user(harnez, "stats").stderr
    assert f"{path} belongs to nobody" in said and f"chown -R root {harnez.store}`" in said
    assert "belongs to nobody" in as_user(harnez, "doctor").stdout
    assert as_user(harnez, "exec", "--", "sh", "-c", "exit 3").returncode == 3
    os.chown(path, 0, 0)
    assert [call["exit_code"] for call in harnez.calls()] == [0, 3]


def test_an_install_names_the_owner_of_settings_that_it_cannot_read(harnez):
    settings = harnez.write("../.claude/settings.json", "{}")
    os.chown(settings, _NOBODY, _NOBODY)
    settings.chmod(0o600)
    done = as_user(harnez, "install", "claude-code")
    assert (done.returncode, "settings.json belongs to nobody" in done.stderr) == (1, True)


@pytest.mark.parametrize("has_database", [False, True])
def test_a_file_of_ones_own_that_cannot_be_read_is_named_too(harnez, has_database):
    if has_database:
        harnez.stats()
    harnez.shell("true")
    (journal,) = harnez.store.glob("journal/*.jsonl")
    journal.chmod(0)
    done = as_user(harnez, "stats")
    assert done.returncode == 0 and str(journal) in done.stderr and "cannot be read" in done.stderr
