"""Commands whose caller has closed standard input, as a service manager may."""

import pytest


def test_install_needs_no_input(harnez):
    done = harnez.call("sh", "-c", "harnez install claude-code <&-")
    assert (done.returncode, done.stderr) == (0, "")
    assert "harnez@" in (harnez.home / ".claude/settings.json").read_text()


@pytest.mark.parametrize(
    "command",
    ["sql -", "lessons add -", "feedback report --kind bug --severity low --summary x --body -"],
)
def test_a_closed_input_reads_as_an_empty_one(harnez, command):
    closed, empty = (harnez.call("sh", "-c", f"harnez {command} {end}") for end in ("<&-", ""))
    assert (closed.returncode, closed.stderr) == (empty.returncode, empty.stderr)
