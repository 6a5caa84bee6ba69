"""The guides to getting started and to time limits show what harnez does."""

import shlex

from tests.docs import examples
from tests.reports.sessions import Agent


def shown(page, section=None):
    """Yield each command's arguments, and the lines that the page shows under it."""
    for block in examples(page, "console", section):
        command, *lines = block.splitlines()
        yield shlex.split(command.removeprefix("$ harnez ")), lines


def test_the_first_commands_succeed_in_an_empty_home(harnez):
    for section in ("Import your history", "Get advice", "Uninstall"):
        ((arguments, _),) = shown("guide/1-getting-started.md", section)
        assert harnez.run(*arguments).returncode == 0


def test_a_slow_task_gets_the_limit_that_the_guide_shows(harnez):
    page, section = "guide/4-time-limits.md", "Give slow tasks more time for good"
    agent = Agent(timeout_s=60, timeout_source="default").is_killed("npm run build")
    agent.runs("HTO=10m npm run build", took=95, duration_ms=95_000, timeout_s=600)
    agent.runs("pytest", took=4, duration_ms=4_000)
    for arguments, lines in shown(page, section):
        printed = harnez.ok(*arguments).splitlines()
        assert [line for line in lines if line not in printed] == []
    (config,) = examples(page, "toml", section)
    assert config in (harnez.project / ".harnez/config.toml").read_text()
