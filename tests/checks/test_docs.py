import re
import sys

import pytest

from tests.scratch import CHECKOUT

PAGE = (CHECKOUT / "docs/checks.md").read_text()
SECTIONS = {section.partition("\n")[0]: section for section in PAGE.split("\n## ")}


def block(title, language):
    return re.search(rf"```{language}\n(.*?)```", SECTIONS[title], re.DOTALL)[1]


@pytest.mark.parametrize("title", [title for title in SECTIONS if "```console" in SECTIONS[title]])
def test_an_example_prints_what_the_page_shows(harnez, title):
    harnez.configure(block(title, "toml"))
    for step in f"\n{block(title, 'console')}".split("\n$ ")[1:]:
        command, _, shown = step.partition("\n")
        done = harnez.call("bash", "-c", command)
        assert (done.stderr + done.stdout).strip() == shown.strip()


def test_the_example_queries_show_a_failed_run(harnez):
    harnez.run("check", "commit-msg", "-", input="Added it")
    shown = harnez.call("sh", "-ec", block("Which checks trip agents", "sh"), check=True).stdout
    assert "100.0%" in shown
    assert re.search(r"commit-msg +mood +1", shown)


def test_the_example_validator_teaches_a_fix_that_passes(harnez):
    script = block("Your own validator", "python")
    harnez.write("packages/a/LICENCE_ID", "mit\n")
    assert "Write one of: MIT, Apache-2.0;" in harnez.call(sys.executable, "-c", script).stderr
    harnez.write("packages/a/LICENCE_ID", "MIT\n")
    assert harnez.call(sys.executable, "-c", script).returncode == 0
