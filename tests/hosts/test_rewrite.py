"""Which commands the `rewrite` route leaves for the host's rules to see."""

import json
import os

import pytest

from harnez.core import platform
from harnez.hosts.claude_code import permissions as claude
from harnez.hosts.copilot import hooks as copilot
from harnez.hosts.rewrite import could_match, rewritten, unwrap
from harnez.hosts.settings import UNKNOWN


@pytest.mark.parametrize(
    ("rule", "command", "expected"),
    [
        ("Bash(rm:*)", "cd a && timeout 5 /bin/rm x", True),
        ("Bash(rm:*)", "r\\m x", True),
        ("Bash(rm:*)", "'r'\"m\" x", True),
        ("Bash(rm:*)", "$'\\x72m' x", True),
        ("Bash(rm:*)", "npm run format", False),
        ("Bash(*orm*)", "npm run format", True),
        ("shell(git push)", "git -C a  push", True),
        ("shell(git push)", "git status", False),
        ("Bash", "make", True),
        ("Bash(*)", "make", True),
        ("Read(./.env)", "grep -r key", True),
        ("url(example.com)", "make", True),
        ("WebFetch(domain:example.com)", "make", False),
        (UNKNOWN, "make", True),
    ],
)
def test_a_rule_could_match_unless_it_is_known_not_to(rule, command, expected):
    assert could_match(rule, command) is expected


def test_a_command_is_wrapped_once_and_a_rating_never(harnez):
    wrapped = rewritten("echo 'a'", "claude-code", [])
    assert unwrap(wrapped) == "echo 'a'" != wrapped
    assert harnez.call("sh", "-c", wrapped).stdout == "a\n"
    assert rewritten(wrapped, "claude-code", []) == wrapped
    assert rewritten(wrapped, "claude-code", ["Bash(echo *)"]) == "echo 'a'"
    assert rewritten("harnez rate --ok", "claude-code", []) == "harnez rate --ok"


@pytest.fixture
def start_with(monkeypatch):
    for module in (claude, copilot):
        monkeypatch.setattr(module, "client_pid", lambda _: os.getpid())
    return lambda words: monkeypatch.setattr(platform, "command_line", lambda _: words)


def asking(rule):
    return json.dumps({"permissions": {"ask": [rule], "allow": ["Bash"]}})


@pytest.mark.parametrize(
    ("arguments", "files", "expected"),
    [
        (
            ["--disallowed-tools=Edit,Bash(a b)", "Bash(c)", "-p", "d"],
            {},
            ["Edit", "Bash(a b)", "Bash(c)"],
        ),
        (["--settings", asking("Bash(a)")], {}, ["Bash(a)"]),
        (["--settings", "own"], {"own": asking("Bash(a)")}, ["Bash(a)"]),
        (["-p"], {".claude/settings.local.json": asking("Bash(a)")}, ["Bash(a)"]),
        (["-p"], {".claude/skills/s/SKILL.md": "---\ndisallowed-tools: Bash(a)\n---"}, ["Bash(a)"]),
        (["-p"], {".claude/settings.json": "{"}, [UNKNOWN]),
        (["--settings", "gone.json"], {}, [UNKNOWN]),
        (["--input-format", "stream-json"], {}, [UNKNOWN]),
        ([], {}, [UNKNOWN]),
    ],
)
def test_claude_codes_rules_are_read_or_else_unknown(
    harnez, start_with, arguments, files, expected
):
    start_with(arguments)
    for name, text in files.items():
        harnez.write(name, text)
    assert claude.restricting_rules(str(harnez.home), [str(harnez.project)]) == expected


@pytest.mark.parametrize(
    ("arguments", "files", "expected"),
    [
        (["--deny-tool", "shell(a)", "--deny-url=b"], {}, ["shell(a)", "url(b)"]),
        (["-p"], {"settings.json": '{"deniedUrls": ["b"]}'}, ["url(b)"]),
        (["-p"], {"settings.json": "{"}, [UNKNOWN]),
        (["-p"], {".cache/copilot/managed-settings/a": ""}, [UNKNOWN]),
        (["--acp"], {}, [UNKNOWN]),
    ],
)
def test_copilots_rules_are_read_or_else_unknown(harnez, start_with, arguments, files, expected):
    start_with(arguments)
    for name, text in files.items():
        harnez.write(harnez.home / name, text)
    assert copilot.restricting_rules(str(harnez.home), "copilot", str(harnez.project)) == expected
