import sys

import pytest

from harnez.store.schema import views
from tests.scratch import CHECKOUT

OLDEST_DUCKDB = CHECKOUT / ".clients/duckdb-1.4.0"
READ_VIEWS = """
import duckdb, sys
db = duckdb.connect(sys.argv[1], read_only=True)
print(duckdb.__version__, *(len(db.execute(f"FROM {view}").fetchall()) for view in sys.argv[2:]))
"""


@pytest.mark.clients
@pytest.mark.no_shortcuts
@pytest.mark.skipif(not (OLDEST_DUCKDB / "duckdb").exists(), reason="needs DuckDB 1.4.0")
def test_the_oldest_duckdb_that_the_docs_name_reads_every_view(harnez):
    harnez.run("exec", "--ticket", "PAY-1", "--", "ls", "missing")
    harnez.ok("stats")
    command = (sys.executable, "-c", READ_VIEWS, harnez.store / "harnez.duckdb", *views())
    _, *expected = harnez.call(*command).stdout.split()
    done = harnez.call(*command, env={"PYTHONPATH": str(OLDEST_DUCKDB)})
    assert (done.stdout.split(), done.stderr) == (["1.4.0", *expected], "")
