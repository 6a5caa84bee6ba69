import re

import pytest

from harnez.cli.lessons import lessons as group
from harnez.lessons.effect import COLUMNS
from harnez.lessons.link import skill_text
from tests.docs import examples
from tests.scratch import CHECKOUT

GUIDE = (CHECKOUT / "docs/lessons.md").read_text()


def test_the_guides_examples_work(harnez, lessons):
    harnez.write("CLAUDE.md", "Doctrine.")
    harnez.configure(*examples("lessons.md", "toml"))
    lessons.commit()
    done = harnez.call("sh", "-ec", *examples("lessons.md", "sh"))
    assert (done.returncode, done.stderr) == (0, "")
    made = lessons.corpus.rules.get("use-uv")
    assert made.sentence in (harnez.project / ".claude/rules/harnez-lessons.md").read_text()
    assert harnez.git("status", "--porcelain") == ""
    lessons.write("rules/use-uv.md", *examples("lessons.md", "markdown"))
    assert lessons.corpus.rules.get("use-uv").trigger == made.trigger


def test_each_column_of_effect_is_documented():
    page = (CHECKOUT / "docs/lessons-effect.md").read_text()
    assert [name for name in COLUMNS if f"`{name}`" not in page] == []


@pytest.mark.parametrize("name", group.commands)
def test_each_command_has_an_example_and_a_row_in_the_guide(name):
    assert f"harnez lessons {name}" in group.commands[name].help.partition("Example:")[2]
    assert f"\n| `{name}" in GUIDE


def test_the_skill_uses_only_commands_and_options_that_exist():
    uses = re.findall(r"harnez lessons (\w+)([^`\n]*)", skill_text().replace("\\\n", ""))
    assert {"observe", "sweep", "compact"} <= {name for name, _ in uses}
    for name, rest in uses:
        options = {option for param in group.commands[name].params for option in param.opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= options
