import json
import re

import pytest

from harnez.cli.lessons import lessons as group
from harnez.lessons.effect import COLUMNS
from harnez.lessons.link import skill_text
from tests.docs import examples
from tests.lessons.calls import ERROR
from tests.scratch import CHECKOUT

GUIDE = (CHECKOUT / "docs/reference/lessons.md").read_text()


def test_the_guides_examples_work(harnez, lessons):
    harnez.write("CLAUDE.md", "Doctrine.")
    harnez.configure(*examples("reference/lessons.md", "toml"))
    lessons.commit()
    failure = {"command": "pytest", "exit_code": 1, "error": ERROR}
    harnez.ok("record", "--session", "s1", input=json.dumps(failure))
    done = harnez.call("sh", "-ec", *examples("reference/lessons.md", "sh"))
    assert (done.returncode, done.stderr) == (0, "")
    made = lessons.corpus.rules.get("ask-first")
    committed = harnez.git("show", "HEAD:CLAUDE.md")
    assert made.sentence in committed and "uv run pytest" in committed
    assert harnez.git("status", "--porcelain") == ""
    lessons.write("rules/ask-first.md", *examples("reference/lessons.md", "markdown"))
    assert lessons.corpus.rules.get("ask-first").trigger == made.trigger


def test_the_guide_to_rules_shows_what_its_commands_print(harnez):
    def lines(text):
        text = re.sub(r"(?m)^  \w{8}: ", "  ID: ", re.sub(r"/\d{4}-\d\d/", "/MONTH/", text))
        return [line for line in text.splitlines() if line]

    shown = lines("".join(examples("guide/3-making-them-stop.md", "console")))
    commands = [line.removeprefix("$ ") for line in shown if line.startswith("$ ")]
    script = "\n".join([*examples("guide/3-making-them-stop.md", "sh"), *commands])
    done = harnez.call("sh", "-ec", script, timeout=600)
    assert (done.returncode, done.stderr) == (0, "")
    assert lines(done.stdout) == [line for line in shown if not line.startswith("$ ")]


def test_each_column_of_effect_is_documented():
    page = (CHECKOUT / "docs/reference/lessons-effect.md").read_text()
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
