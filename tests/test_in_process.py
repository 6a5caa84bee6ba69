"""The shortcuts that tests take give what the real thing gives."""

import duckdb
import pytest

from harnez.store.database import snapshot, writing
from harnez.store.sql import scalar
from tests.scratch import Scratch


@pytest.mark.parametrize(
    "arguments",
    [
        ["sql", "SELECT current_setting('enable_progress_bar') AS bar, 'é' AS text"],
        ["sql", "DROP VIEW calls"],
        ["stats", "--no-such-flag"],
    ],
)
def test_a_command_ends_as_in_a_process_of_its_own(harnez, arguments):
    here, there = harnez.run(*arguments), Scratch.run(harnez, *arguments)
    assert (here.returncode, here.stdout, here.stderr) == (
        there.returncode,
        there.stdout,
        there.stderr,
    )


def test_a_reused_engine_leaves_the_file_whole_and_free_and_passes_no_setting_on(harnez):
    with writing() as db:
        db.execute("CREATE TABLE notes AS SELECT 'kept' AS note; SET threads = 13")
    with writing() as db:
        assert scalar(db, "SELECT current_setting('threads')") != 13
        db.execute("INSERT INTO notes VALUES ('added'); BEGIN; DELETE FROM notes")
    assert not list(harnez.store.glob("*.wal"))
    with snapshot() as db, snapshot() as second:
        assert scalar(second, "SELECT count(*) FROM notes") == 2
        with pytest.raises(duckdb.Error, match="read-only"):
            db.execute("DELETE FROM notes")
    there = Scratch.run(harnez, "sql", "FROM notes", "--format", "csv")
    assert there.stdout == "note\nkept\nadded\n"
