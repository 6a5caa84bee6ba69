"""What a mistake in the config, or a cloned repository, may and may not bring about."""

import pytest

from harnez.core.errors import HarnezError
from harnez.core.project import find_project
from harnez.feedback.service import FeedbackService

REPORT = ("feedback", "report", "--kind", "bug", "--severity", "low", "--summary", "Lost ACME-12")
BAD_PATTERNS = '[privacy]\npatterns = ["ACME-[0-9]+", "("]\n'


@pytest.mark.parametrize(
    "config",
    [
        '[feedback]\npolicy = "human-gat"',
        '[feedback]\npolcy = "human-gate"',
        '[feedbak]\npolicy = "human-gate"',
        '[feedback]\npolicy = "human-gate"\n[unclosed',
    ],
)
def test_a_typo_does_not_open_the_gate_to_the_users_looser_policy(harnez, config):
    harnez.configure_user('[feedback]\npolicy = "direct-to-feedback"')
    harnez.configure(config)
    service = FeedbackService(find_project())
    assert service.report(kind="bug", severity="low", summary="Lost row").stored is None
    assert "the policy is human-gate" in str(service.settings.warnings[-1])


def test_nothing_is_filed_or_sent_while_the_privacy_patterns_are_broken(harnez, cli, refused):
    cli(*REPORT, "--approved")
    harnez.configure(BAD_PATTERNS)
    assert "privacy.patterns" in refused(*REPORT, "--approved")
    assert "privacy.patterns" in refused("feedback", "promote", "lost-acme-12", "--to", "github")
    assert "privacy.patterns" in refused("feedback", "serve", "--audience", "acme")
    assert cli("feedback", "list").count("Lost") == 1


def test_a_link_into_the_git_folder_is_not_written_through(harnez):
    harnez.git("init", "-q")
    config = harnez.project / ".git/config"
    before = config.read_bytes()
    (harnez.project / "AGENTS.md").symlink_to(".git/config")
    done = harnez.run("init", "--github-auth", "false")
    assert (done.returncode, config.read_bytes()) == (0, before)
    assert done.stderr.startswith("AGENTS.md:file")


def test_entries_are_not_put_into_the_git_folder(harnez):
    harnez.git("init", "-q")
    harnez.configure('[feedback]\ndir = ".git/refs/heads"')
    with pytest.raises(HarnezError, match="git's own folder"):
        FeedbackService(find_project())


def test_the_instructions_files_follow_the_roots_config_from_any_folder(harnez, cli):
    harnez.git("init", "-q")
    package = harnez.write("pkg/pyproject.toml", '[tool.harnez.feedback]\ndir = "pkg/notes"\n')
    before = package.read_text()
    answers = ("--policy", "direct-to-feedback", "--github-auth", "false")
    harnez.ok("init", *answers, cwd=package.parent)
    assert package.read_text() == before
    assert "up to date" in cli("generate", "--check")
    harnez.ok("generate", "--check", cwd=package.parent)
    harnez.ok("check", cwd=package.parent)
