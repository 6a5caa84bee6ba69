import json
import sys

import pytest

from harnez.checks import Reporter, one_of
from tests.checks.support import violations

VALIDATOR = """
import sys
from harnez.checks import Reporter, one_of

reporter = Reporter("licence", source="tools/licence.py")
reporter.add("a.toml", "licence", f"Write {one_of(['GPL', 'MIT'], 'mit')}; scanners read it.")
sys.exit(reporter.finish(*sys.argv[1:]))
"""


def recorded(harnez):
    texts = (path.read_text() for path in harnez.store.glob("journal/*"))
    return [json.loads(line) for text in texts for line in text.splitlines() if line]


def test_a_projects_validator_reports_and_is_recorded_like_a_built_in_one(harnez):
    done = harnez.call(sys.executable, "-c", VALIDATOR, env={"CLAUDE_CODE_SESSION_ID": "s1"})
    assert done.returncode == 1
    assert done.stderr == (
        "a.toml:licence — Write one of: MIT, GPL; scanners read it. [tools/licence.py]\n"
    )
    (event,) = recorded(harnez)
    assert (event["kind"], event["tool"], event["status"]) == ("check", "licence", "failed")
    assert (event["session_id"], event["agent"]) == ("s1", "claude-code")
    (row,) = json.loads(harnez.call(sys.executable, "-c", VALIDATOR, "json").stdout)
    assert list(row) == ["check", "path", "field", "instruction", "source"]


def test_a_clean_run_prints_nothing_and_is_recorded(harnez, capsys):
    assert Reporter("licence").finish() == 0
    assert capsys.readouterr() == ("", "")
    assert [event["status"] for event in recorded(harnez)] == ["ok"]


def test_neither_a_message_nor_a_secret_in_a_field_is_stored(harnez):
    harnez.configure('[privacy]\npatterns = ["acme-[0-9]+"]\n')
    reporter = Reporter("keys")
    reporter.add("a.md", "acme-12345", "private words")
    reporter.finish()
    assert json.loads(recorded(harnez)[0]["data"])["fields"] == ["[REDACTED]"]
    assert b"12345" not in harnez.stored_bytes()
    assert b"private words" not in harnez.stored_bytes()


@pytest.mark.parametrize("switch", ["variable", "config"])
def test_with_recording_off_the_check_still_runs(harnez, monkeypatch, switch):
    if switch == "variable":
        monkeypatch.setenv("HARNEZ_DISABLE", "1")
    else:
        harnez.configure("[privacy]\nrecord = false\n")
    harnez.write("bugs.md")
    assert violations("tracking-files")
    assert recorded(harnez) == []


def test_a_store_that_cannot_be_written_changes_no_result(harnez, monkeypatch):
    monkeypatch.setenv("HARNEZ_HOME", str(harnez.write("not-a-folder") / "store"))
    assert violations("tracking-files") == []


def test_a_long_list_of_options_keeps_the_closest_and_counts_the_rest():
    text = one_of([f"term{n}" for n in range(100)], "term99")
    assert text.startswith("one of: term99, ")
    assert text.endswith("(and 70 more)")
