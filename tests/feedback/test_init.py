import os
import pty
import subprocess
import tomllib

import pytest

from harnez.feedback.instructions_files import INSTRUCTIONS_FILES
from tests.feedback.github_mock import HOST
from tests.scratch import BIN

TO_GITHUB = ("init", "--policy", "direct-to-github", "--github-auth", "true")
NO_AUTH = ("--github-auth", "false")


def saved(harnez):
    return tomllib.loads((harnez.project / ".harnez/config.toml").read_text())["feedback"]


def files(harnez):
    return {p: p.read_bytes() for p in harnez.project.rglob("*") if p.is_file()}


def with_remote(harnez, url):
    harnez.git("init", "-q")
    harnez.git("remote", "add", "origin", url)


def answering(harnez, typed):
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, typed.encode())
        return harnez.ok("init", stdin=terminal, stderr=subprocess.STDOUT, **_PIPED)
    finally:
        os.close(keyboard)
        os.close(terminal)


_PIPED = {"capture_output": False, "stdout": subprocess.PIPE}


def test_without_a_terminal_or_gh_it_takes_the_defaults(harnez):
    harnez.ok("init", env={"PATH": str(BIN)})
    assert saved(harnez) == {
        "policy": "human-gate",
        "github_auth": "unknown",
        "dir": ".harnez/feedback",
    }
    assert all("ask first" in (harnez.project / name).read_text() for name in INSTRUCTIONS_FILES)
    assert "alwaysApply: true" in (harnez.project / ".cursor/rules/harnez.mdc").read_text()


def test_it_asks_two_questions_and_offers_github_only_with_auth(harnez):
    shown = answering(harnez, "false\ndirect-to-feedback\n")
    assert shown.count("?") == 2
    assert "direct-to-github" not in shown
    assert saved(harnez)["policy"] == "direct-to-feedback"
    assert "direct-to-github" in answering(harnez, "true\n\n")
    assert saved(harnez)["policy"] == "direct-to-feedback"


@pytest.mark.parametrize(("host", "expected"), [(HOST, True), ("other.localhost", False)])
def test_gh_suggests_the_answer_for_the_remotes_host(harnez, cli, github, host, expected):
    with_remote(harnez, f"git@{host}:acme/widgets.git")
    cli("init", "--yes")
    assert saved(harnez)["github_auth"] is expected


@pytest.mark.parametrize("auth", ["false", "unknown"])
def test_direct_to_github_is_refused_without_auth(harnez, refused, auth):
    assert "needs GitHub auth true" in refused(*TO_GITHUB[:-1], auth)
    assert files(harnez) == {}


@pytest.mark.parametrize(
    ("remote", "site"),
    [
        ("git@example.com:acme/widgets.git", "https://example.com"),
        ("ssh://git@ssh.example.com:443/acme/widgets.git", "https://example.com"),
        ("https://me:" + "hunter2@example.com/acme/widgets.git", "https://example.com"),
        ("https://example.com:8443/acme/widgets/", "https://example.com:8443"),
    ],
)
def test_the_tracker_is_the_remotes_web_address(harnez, cli, remote, site):
    with_remote(harnez, remote)
    cli(*TO_GITHUB)
    assert saved(harnez)["tracker"] == f"{site}/acme/widgets/issues"
    assert f"{site}/acme/widgets/issues" in (harnez.project / "AGENTS.md").read_text()


def test_running_it_again_changes_nothing(harnez, cli):
    cli(*TO_GITHUB)
    before = files(harnez)
    assert "Wrote" not in cli("init", "--yes")
    assert files(harnez) == before


def test_losing_auth_takes_the_policy_back_to_the_gate(harnez, cli):
    cli(*TO_GITHUB)
    cli("init", *NO_AUTH)
    assert saved(harnez)["policy"] == "human-gate"


def test_the_config_keeps_its_comments_spelling_and_line_ends(harnez, cli):
    old = '\ufeff# Ours.\r\n[Feedback]\r\nGitHub-Auth = true  # CI\r\ndir = "notes"\r\n'
    config = harnez.configure(old)
    cli("init", *NO_AUTH)
    assert (
        config.read_bytes().decode() == old.replace("true", "false") + 'policy = "human-gate"\r\n'
    )


@pytest.mark.parametrize(
    "ours",
    [
        "[tool.harnez]\n",
        "tool.harnez.exec.timeout = 5\nmine = 1\n",
        "[tool.harnez.exec]\ntimeout = 5\n[x]\n[tool.harnez.tips]\n",
    ],
)
def test_a_config_in_pyproject_is_extended_there(harnez, cli, ours):
    path = harnez.write("pyproject.toml", f"# Ours.\n{ours}\n[tool.ruff]\nfix = true\n")
    cli("init", *NO_AUTH)
    tools = tomllib.loads(path.read_text())["tool"]
    assert (tools["harnez"]["feedback"]["policy"], tools["ruff"]) == ("human-gate", {"fix": True})
    assert "mine" not in tools["harnez"]["feedback"]
    assert not (harnez.project / ".harnez").exists()


@pytest.mark.parametrize(
    "text",
    [
        "[feedback",
        "version = 2",
        "feedback = 1",
        '[feedback]\ndir = "../out"',
        '[feedback]\ntracker = "https://me:' + 'hunter2@example.com/a/b/issues"',
    ],
)
def test_a_broken_config_is_reported_and_left(harnez, refused, text):
    config = harnez.configure(text)
    message = refused("init", *NO_AUTH)
    assert message.startswith(".harnez/config.toml:")
    assert "hunter2" not in message
    assert files(harnez) == {config: text.encode()}


def test_the_template_is_created_only_if_missing(harnez, cli):
    cli(*TO_GITHUB)
    made = harnez.project / ".github/ISSUE_TEMPLATE/bug_report.md"
    assert "name: bug_report" in made.read_text()
    made.rename(made.with_suffix(".yml"))
    cli(*TO_GITHUB)
    assert not made.exists()
    assert "bug_report.yml" in (harnez.project / "AGENTS.md").read_text()


@pytest.mark.parametrize(("typed", "meant"), [("y", True), ("Yes", True), ("n", False)])
def test_the_first_question_takes_yes_and_no(harnez, typed, meant):
    assert answering(harnez, f"{typed}\n\n").count("?") == 2
    assert saved(harnez)["github_auth"] is meant
