import re

from harnez.store.schema import views


def test_no_table_macro_holds_a_with_clause_which_duckdb_1_4_0_could_not_read():
    macros = {name: text for name, text in views().items() if "AS TABLE" in text}
    assert "failure_signatures" in macros
    assert [name for name, text in macros.items() if re.search(r"\bWITH\b", text)] == []
