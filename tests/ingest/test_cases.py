"""Small invented transcripts, each with one query and its right answer."""

import json
from pathlib import Path

import pytest

from tests.reports.sessions import query

FOLDER = Path(__file__).with_name("cases")
CASES = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", CASES)
def test_an_import_gives_the_right_answer(cli, name):
    cli("import", str(FOLDER / name), "--format", "json")
    case = CASES[name]
    assert next(iter(query(case["sql"])[0].values())) == case["expected"], case["why"]
