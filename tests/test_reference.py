"""The reference matches the code, and nothing in it is left unexplained."""

import re
import sys

import click
import pytest

from harnez.cli.main import GROUPS
from tests.scratch import CHECKOUT
from tools.reference import FOLDER, PAGES, command_contexts, settings


@pytest.mark.parametrize("name", PAGES)
def test_the_reference_is_what_make_docs_writes(harnez, name):
    # In a new process, since click keeps a command's help option as its first caller made it.
    script = f"from tools.reference import PAGES; print(PAGES[{name!r}](), end='')"
    made = harnez.call(sys.executable, "-c", script, cwd=CHECKOUT, check=True).stdout
    assert (FOLDER / name).read_text() == made


def test_every_setting_and_option_says_what_it_is_for():
    silent = [key for key, _, meaning in settings() if not meaning]
    for context in command_contexts():
        options = [p for p in context.command.params if isinstance(p, click.Option)]
        silent += [
            f"{context.command_path} {o.opts[0]}" for o in options if not (o.help or o.hidden)
        ]
    assert silent == []


def test_every_command_has_an_example_that_uses_only_its_own_flags():
    for context in command_contexts():
        example = context.get_help().partition("Example:")[2].partition("Options:")[0]
        lines = [line for line in example.splitlines() if context.command_path in line]
        assert lines, context.command_path
        if not isinstance(context.command, click.Group):
            words = lines[0].partition(context.command_path)[2].split()
            known = {"--", *(flag for p in context.command.params for flag in p.opts)}
            assert {word for word in words if word.startswith("--")} <= known, lines[0]


@pytest.mark.parametrize(
    ("typed", "offered"), [("harnez sta", "stats"), ("harnez stats --by pro", "program")]
)
def test_shell_completion_offers_commands_and_choices(harnez, typed, offered):
    words = {"COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert f"plain,{offered}\n" in harnez.ok(env={"_HARNEZ_COMPLETE": "bash_complete", **words})


def test_help_loads_no_commands_module(harnez):
    loaded = harnez.call(sys.executable, "-X", "importtime", "-m", "harnez", "--help").stderr
    assert set(re.findall(r"harnez\.cli\.(\w+)", loaded)) == {"main"}


def test_no_commands_help_or_completion_loads_a_slow_library(harnez):
    modules = {f"harnez.cli.{module}" for group in GROUPS.values() for module, _ in group.values()}
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    loaded = set(harnez.call(sys.executable, "-c", code).stdout.split())
    assert modules <= loaded
    assert not loaded & {"duckdb", "msgspec", "psutil", "pydantic", "rich", "tomlkit", "yaml"}
