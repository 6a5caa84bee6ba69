"""The real Prettier and `harnez check` accept the same generated files."""

import pytest

from tests.scratch import CHECKOUT

pytestmark = pytest.mark.clients

PRETTIER = CHECKOUT / ".clients/node_modules/.bin/prettier"
OTHER_STYLE = ("--prose-wrap", "always", "--print-width", "50", "--tab-width", "4")


@pytest.mark.parametrize("policy", ["human-gate", "direct-to-feedback", "direct-to-github"])
def test_what_init_writes_needs_no_formatting_and_survives_any(harnez, policy):
    harnez.git("init", "-q")
    harnez.git("remote", "add", "origin", "https://example.com/acme/widgets.git")
    harnez.track()
    harnez.write("CLAUDE.md", "# Mine\n")
    harnez.write("QWEN.md")
    harnez.ok("init", "--policy", policy, "--github-auth", "true")
    assert harnez.call(PRETTIER, "--list-different", ".").stdout == ""
    cursor = (".cursor/rules/harnez.mdc", "--parser", "markdown")
    assert harnez.call(PRETTIER, "--list-different", *cursor).stdout == ""

    before = (harnez.project / "AGENTS.md").read_text()
    harnez.call(PRETTIER, "--write", *OTHER_STYLE, ".", check=True)
    assert (harnez.project / "AGENTS.md").read_text() != before
    harnez.ok("check")
    assert "up to date" in harnez.ok("generate")


@pytest.mark.parametrize("style", [(), OTHER_STYLE])
def test_rules_and_their_bundles_still_agree_after_formatting(harnez, style):
    harnez.git("init", "-q")
    harnez.shell("no-such-program")
    (failure,) = harnez.json("failures")
    sentence = "Delete *.pyc and __pycache__, then run `make  test`, before you try that again."
    harnez.ok("lessons", "learn", failure["signature"], sentence)
    harnez.call(PRETTIER, "--write", *style, ".", check=True)
    assert "Delete" in (harnez.project / "AGENTS.md").read_text()
    harnez.ok("check")
