"""The commands of the guides for teams and on your data run as they are written."""

import re

import pytest

from tests.docs import examples


def commands(page):
    """Return the page's shell blocks, and then the commands of its console blocks."""
    typed = re.findall(r"(?m)^\$ (.*)", "".join(examples(page, "console")))
    return "\n".join([*examples(page, "sh"), *typed])


@pytest.mark.parametrize(
    ("page", "lines"),
    [
        (
            "5-teams",
            [
                "The settings are safe to commit.",
                "## Agents' tool calls",
                "ENG-482\nA check failed, and has not passed since.",
                "rated make 2/5 on ENG-482",
            ],
        ),
        (
            "6-your-data",
            ["API_KEY=[REDACTED] make test", "Saved 1 call", "Added 0 of", "Would remove 1 call"],
        ),
    ],
)
def test_the_commands_print_what_the_guide_says(harnez, page, lines):
    harnez.git("init", "--initial-branch", "dev/ENG-482-refunds")
    harnez.write("Makefile", "test:\n\t@echo FAILED tests/test_a.py::test_a; exit 1\n")
    harnez.shell("API_KEY=abc make test")
    done = harnez.call("sh", "-ec", commands(f"guide/{page}.md"))
    assert done.returncode == 0, done.stderr
    assert [line for line in lines if line not in done.stdout] == []
