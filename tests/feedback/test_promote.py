from concurrent.futures import ThreadPoolExecutor

import pytest

from harnez.core.project import find_project
from harnez.feedback.service import FeedbackService
from tests.feedback.github_mock import TRACKER
from tests.scratch import BIN

REPORT = ("feedback", "report", "--kind", "bug", "--severity", "high", "--summary", "Lost row")
TO_GITHUB = ("feedback", "promote", "lost-row", "--to", "github")


@pytest.fixture
def service(harnez):
    harnez.configure(f'[feedback]\ntracker = "{TRACKER}"')
    service = FeedbackService(find_project())
    fields = {"summary": "Lost row", "body": "$(id) é", "reported_by": "operator@example.com"}
    service.report(approved=True, kind="bug", severity="low", **fields)
    return service


def direct(harnez):
    policy = 'policy = "direct-to-github"\ngithub_auth = true'
    harnez.configure(f'[feedback]\n{policy}\ntracker = "{TRACKER}"')


@pytest.mark.parametrize(
    ("existing", "number"),
    [([], "001"), (["9-a.md"], "10"), (["0007-a.md", "archive/0041-b/notes.md"], "0042")],
)
def test_a_ticket_takes_the_next_number_and_links_both_ways(harnez, cli, service, existing, number):
    for name in existing:
        harnez.write(f"issues/{name}")
    cli("feedback", "promote", "lost-row", "--to", "ticket")
    entry = service.folder.find("lost-row").entry
    assert entry.promoted_ticket == f"myproject/{number}-lost-row"
    assert entry.id in (harnez.project / f"issues/{number}-lost-row.md").read_text()


def test_a_ticket_is_made_once_under_a_race_and_after_a_crash(harnez, service):
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda _: service.promote("lost-row", "ticket"), range(4)))
    assert sum(promotion.is_new for promotion in made) == 1
    service.folder.change(made[0].stored.path, promoted_ticket=None)
    assert service.promote("lost-row", "ticket").link == made[0].link
    assert len(list((harnez.project / "issues").iterdir())) == 1


def test_an_issue_is_made_once_without_the_reporters_address(cli, service, github):
    assert f"is now {TRACKER}/1" in cli(*TO_GITHUB)
    assert f"is already {TRACKER}/1" in cli(*TO_GITHUB)
    (issue,) = github.issues
    assert (issue["repositoryId"], issue["title"]) == ("widgets", "Lost row")
    assert issue["body"].startswith("$(id) é")
    assert service.folder.find("lost-row").entry.id in issue["body"]
    assert "operator@" not in issue["body"]


@pytest.mark.parametrize("fault", ["down", "lost answer"])
def test_after_a_failed_gh_a_retry_leaves_one_issue(cli, refused, service, github, fault):
    github.fault = fault
    assert "the entry is kept" in refused(*TO_GITHUB)
    github.fault = None
    cli(*TO_GITHUB)
    entry = service.folder.find("lost-row").entry
    assert (entry.promoted_github, entry.github_pending) == (f"{TRACKER}/1", False)
    assert len(github.issues) == 1


def test_direct_to_github_stores_and_then_promotes(harnez, github):
    direct(harnez)
    (filed,) = harnez.json(*REPORT)
    assert filed["promoted_github"] == github.issues[0]["url"]
    assert (harnez.project / filed["path"]).exists()


def test_without_gh_the_entry_is_kept(harnez):
    direct(harnez)
    done = harnez.run(*REPORT, env={"PATH": str(BIN)})
    assert (done.returncode, done.stdout[:9]) == (1, "Filed fb_")
    assert "gh is not installed" in done.stderr
    assert (harnez.project / ".harnez/feedback/lost-row.md").exists()


def test_a_host_that_only_the_repository_names_gets_no_enterprise_token(harnez, service, github):
    tracker = '[feedback]\ntracker = "https://other.localhost/acme/widgets/issues"'
    token = {"GH_ENTERPRISE_TOKEN": "from-the-environment"}
    harnez.configure(tracker)
    github.fault = "down"
    harnez.run(*TO_GITHUB, env=token)
    assert "from-the-environment" not in str(github.credentials)
    harnez.run(*TO_GITHUB, env={**token, "GH_HOST": "other.localhost"})
    assert "from-the-environment" in str(github.credentials)


def test_a_dated_file_among_the_tickets_does_not_set_the_next_number(harnez, service):
    harnez.write("issues/7-a.md")
    harnez.write("issues/2025-01-31-notes.md")
    assert service.promote("lost-row", "ticket").link == "myproject/8-lost-row"


def test_the_list_shows_where_an_entry_was_promoted_to(cli, service, github):
    assert "promoted to" not in cli("feedback", "list")
    cli("feedback", "promote", "lost-row", "--to", "ticket")
    cli(*TO_GITHUB)
    assert f"myproject/001-lost-row, {TRACKER}/1" in cli("feedback", "list")


@pytest.mark.parametrize("has_issues_folder", [False, True])
def test_the_commit_after_a_first_ticket_passes_harnezs_own_hooks(harnez, cli, has_issues_folder):
    harnez.git("init", "-q")
    if has_issues_folder:
        harnez.write("issues/.keep")
    cli("init", "--policy", "direct-to-feedback", "--github-auth", "no")
    harnez.ok("install", "git")
    cli(*REPORT)
    assert "Wrote AGENTS.md" in cli("feedback", "promote", "lost-row", "--to", "ticket")
    harnez.git("add", "-A")
    assert harnez.call("git", "commit", "-qm", "Add a ticket").stderr == ""


def test_promoting_writes_no_instructions_file_that_the_project_does_not_have(harnez, cli, service):
    own = harnez.write("CLAUDE.md", "Mine.")
    cli("feedback", "promote", "lost-row", "--to", "ticket")
    assert (own.read_text(), (harnez.project / "AGENTS.md").exists()) == ("Mine.", False)
