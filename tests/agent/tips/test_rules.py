import sys

import pytest

from harnez.agent.tips.rules import rule_tip
from harnez.calls.context import ProjectContext
from harnez.failures.signatures import Signature

SIGNATURE = "abcdefgh1234"
FAILURE = Signature(SIGNATURE, "pytest: FAILED test_total", "test_failure")
RULE = f"---\nsignatures: [{SIGNATURE}]\n---\nRun tests with uv.\n\nWhen there is a lock file.\n"
PATH = ".harnez/lessons/rules/use-uv.md"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_rule_of_a_signature_is_quoted(harnez, encoding):
    assert rule_tip(ProjectContext(), FAILURE) is None
    harnez.write(PATH, RULE.encode(encoding))
    assert (
        rule_tip(ProjectContext(), FAILURE)
        == 'Rule "use-uv" covers this failure: "Run tests with uv."'
    )
    assert rule_tip(ProjectContext(), FAILURE._replace(id="000000000000")) is None


@pytest.mark.parametrize(
    "text",
    [
        RULE.replace("---\n", "---\nstatus: retired\n", 1),
        RULE.replace("---\n", "---\nversion: 2\n", 1),
        f"It only mentions {SIGNATURE}.",
    ],
)
def test_a_rule_that_does_not_apply_is_not_quoted(harnez, text):
    harnez.write(PATH, text)
    assert rule_tip(ProjectContext(), FAILURE) is None


def test_the_tip_is_bounded_and_cannot_steer_a_terminal(harnez):
    for number in range(5):
        text = RULE.replace("Run", "\x1b[2J" + "long " * 1000)
        harnez.write(f".harnez/lessons/rules/{number}.md", text)
    tip = rule_tip(ProjectContext(), FAILURE)
    assert (tip.count("covers this failure"), tip.isprintable(), len(tip) < 900) == (2, True, True)


def test_only_the_user_can_lead_the_tip_out_of_the_project(harnez):
    harnez.write(harnez.home / "shared/rules/use-uv.md", RULE)
    (harnez.project / ".harnez").mkdir()
    (harnez.project / ".harnez/lessons").symlink_to(harnez.home / "shared")
    assert rule_tip(ProjectContext(), FAILURE) is None
    harnez.configure_user('[lessons]\ndir = "~/shared"')
    assert "use-uv" in rule_tip(ProjectContext(), FAILURE)


def test_a_failure_that_no_rule_names_loads_no_parser(harnez):
    harnez.write(PATH, RULE)
    script = (
        "import sys; from harnez.calls.context import ProjectContext;"
        "from harnez.agent.tips.rules import rule_tip;"
        "from harnez.failures.signatures import Signature;"
        "rule_tip(ProjectContext(), Signature(sys.argv[1], 'make: failed', 'other'));"
        "print(sorted({'yaml', 'duckdb'} & set(sys.modules)))"
    )
    assert harnez.call(sys.executable, "-c", script, "000000000000").stdout == "[]\n"
    assert harnez.call(sys.executable, "-c", script, SIGNATURE).stdout == "['yaml']\n"
