import sys

import pytest

from harnez.cli.output import emit

ROW = {"id": "0123456789ab", "failure_count": 12345, "command": "make " * 30, "fault": "語" * 50}


@pytest.fixture
def table(capsys, monkeypatch):
    def at_width(columns):
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        monkeypatch.setenv("NO_COLOR", "1")
        monkeypatch.setenv("TERM", "unknown")
        emit([ROW], "table")
        return capsys.readouterr().out.splitlines()

    return at_width


@pytest.mark.parametrize("columns", [55, 56, 80, 200])
def test_a_table_fits_the_terminal_and_keeps_ids_and_numbers_whole(table, columns):
    _, rule, row = table(columns)
    assert columns - 2 <= len(rule) <= columns
    assert row.split()[:3] == ["0123456789ab", "12,345", "make"]
    assert "語語語語" in row


def test_without_room_for_a_table_each_field_gets_a_line(table):
    assert [line.split()[0] for line in table(54) if line] == list(ROW)


def test_into_a_pipe_nothing_is_cut_and_wide_letters_line_up(capsys):
    emit(
        [{"name": "語語語", "n": 1, "last": "x" * 300}, {"name": "a", "n": 22, "last": None}],
        "table",
    )
    assert capsys.readouterr().out.splitlines() == [
        "name     n  last",
        "─" * 312,
        "語語語   1  " + "x" * 300,
        "a       22  -",
    ]
