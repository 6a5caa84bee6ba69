"""The guide to finding failures shows what its commands print on the sample data."""

import re

from tests.dashboard.sample import record_sample
from tests.docs import examples


def words(text):
    """Return the words of a text, without the ids and figures that depend on the day."""
    return re.sub(r"\S*\d\S*|\b[a-z]{12}\b|─+|rising|falling|steady", "", text).split()


def test_the_guide_shows_what_its_commands_print(harnez):
    record_sample(harnez)
    blocks = examples("guide/2-finding-failures.md", "console")
    assert blocks
    for block in blocks:
        command, _, shown = block.removeprefix("$ ").partition("\n")
        done = harnez.call("sh", "-ec", command)
        assert (done.returncode, done.stderr) == (0, "")
        for part in shown.split("…"):
            assert " ".join(words(part)) in " ".join(words(done.stdout)), command
