import re
import sys

import pytest

from tests.docs import examples
from tests.scratch import CHECKOUT

TITLES = re.findall(r"(?m)^## (.*)", (CHECKOUT / "docs/reference/checks.md").read_text())


@pytest.mark.parametrize(
    "title", [t for t in TITLES if examples("reference/checks.md", "console", t)]
)
def test_an_example_prints_what_the_page_shows(harnez, title):
    harnez.configure(*examples("reference/checks.md", "toml", title))
    (console,) = examples("reference/checks.md", "console", title)
    for step in f"\n{console}".split("\n$ ")[1:]:
        command, _, shown = step.partition("\n")
        done = harnez.call("bash", "-c", command)
        assert (done.stderr + done.stdout).strip() == shown.strip()


def test_the_example_queries_show_a_failed_run(harnez):
    harnez.run("check", "commit-msg", "-", input="Added it")
    (script,) = examples("reference/checks.md", "sh", "Which checks trip agents")
    shown = harnez.call("sh", "-ec", script, check=True).stdout
    assert "100.0%" in shown
    assert re.search(r"commit-msg +mood +1", shown)


def test_the_example_validator_teaches_a_fix_that_passes(harnez):
    (script,) = examples("reference/checks.md", "python")
    harnez.write("packages/a/LICENCE_ID", "mit\n")
    assert "Write one of: MIT, Apache-2.0;" in harnez.call(sys.executable, "-c", script).stderr
    harnez.write("packages/a/LICENCE_ID", "MIT\n")
    assert harnez.call(sys.executable, "-c", script).returncode == 0
