import os
import shutil

import pytest

from harnez.core.errors import HarnezError
from harnez.export.folder import reading_from
from harnez.export.parquet import export_parquet
from harnez.maintenance.backup import back_up, restore
from tests.maintenance.support import commands, record

NO_UTF_8 = os.fsdecode(b"a\xffb")
UNUSABLE = {"a?b=c": "question mark", "a\\b": "backslash", NO_UTF_8: "not UTF-8"}


@pytest.fixture(params=UNUSABLE, ids=UNUSABLE.values())
def unusable(harnez, request):
    folder = harnez.root / request.param
    try:
        folder.mkdir()
    except OSError:
        pytest.skip("this file system refuses the name")
    return folder, UNUSABLE[request.param]


def test_such_a_store_is_refused_by_name_and_has_every_call_once_moved(harnez, unusable):
    folder, reason = unusable
    link = harnez.root / "link"
    link.symlink_to(folder)
    assert harnez.shell("echo runs", env={"HARNEZ_HOME": str(folder)}).stdout == "runs\n"
    for home in (folder, link):
        done = harnez.run("stats", env={"HARNEZ_HOME": str(home)})
        assert (done.returncode, reason in done.stderr, done.stdout) == (1, True, "")
    shutil.move(folder, harnez.store)
    assert commands() == ["echo runs"]


def test_such_a_backup_is_refused_by_name(harnez, unusable):
    folder, reason = unusable
    record("kept")
    with pytest.raises(HarnezError, match=reason):
        back_up(str(folder / "saved.duckdb"), overwrite=False)
    back_up("saved.duckdb", overwrite=False)
    with pytest.raises(HarnezError, match=reason):
        restore(str(shutil.move("saved.duckdb", folder)))


@pytest.mark.parametrize("name", ["a?b=c", "a\\b"])
def test_an_export_works_in_such_a_folder(name):
    record("kept")
    export_parquet(name)
    with reading_from(name) as db:
        assert db.execute("SELECT count(*) FROM calls").fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("name", "reason"), [(NO_UTF_8, "not UTF-8"), ("a\\[b]", "backslash")], ids=ascii
)
def test_an_export_that_could_not_be_read_is_refused(name, reason):
    with pytest.raises(HarnezError, match=reason):
        export_parquet(name)
    with pytest.raises(HarnezError, match=reason), reading_from(name):
        pass
