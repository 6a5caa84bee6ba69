"""The shortcuts that tests take give what the real thing gives."""

import pytest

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
