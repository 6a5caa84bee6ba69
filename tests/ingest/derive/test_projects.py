"""Folders that are gone by the time of an import."""

import pytest

from harnez.core.project import remote_of
from tests.hosts.claude_code.samples import Transcript
from tests.reports.sessions import query


@pytest.fixture
def projects_of(harnez, cli):
    def after_import(*folders):
        for folder in folders:
            transcript = Transcript(harnez, f"s{abs(hash(folder))}")
            call = transcript.use("Read", {"file_path": f"{folder}/src/a.py"}, cwd=folder)
            transcript.result(call, cwd=folder)
        cli("import")
        return {row["cwd"]: row for row in query("FROM calls")}

    return after_import


@pytest.mark.parametrize(
    "gone",
    ["{}/.worktrees/fix", "{}/.claude/worktrees/fix", "{}.worktrees/fix", "{}__worktrees/fix"],
)
def test_a_deleted_worktree_belongs_to_its_repository_whichever_is_seen_first(projects_of, gone):
    home, worktree = "/gone/shop", gone.format("/gone/shop")
    projects_of(worktree)
    rows = projects_of(home, "/gone/other")
    assert (
        rows[worktree]["project_id"]
        == rows[home]["project_id"]
        != rows["/gone/other"]["project_id"]
    )
    assert (rows[worktree]["project"], rows[worktree]["target"]) == ("shop", "src/a.py")


def test_the_users_map_moves_calls_that_are_stored_already(harnez, projects_of):
    assert {row["project"] for row in projects_of("/gone/a1", "/gone/a2").values()} == {"a1", "a2"}
    harnez.configure_user('[projects.folders]\n"/gone/a*" = "shop"')
    assert query("SELECT DISTINCT project, project_id FROM calls")[0]["project"] == "shop"
    assert len(query("FROM failure_rates_by_project")) == 1


def test_exclusion_follows_the_same_map(harnez, projects_of):
    harnez.configure_user(
        '[projects.folders]\n"/gone/try-*" = "secret"\n[privacy]\nexclude_projects = ["secret"]'
    )
    assert list(projects_of("/gone/try-1", "/gone/secret/.worktrees/x", "/gone/open")) == [
        "/gone/open"
    ]
    assert b"try-1" not in harnez.stored_bytes()


@pytest.mark.parametrize("pattern", ["/gone/code/shop", "~/clients/*"])
def test_a_folder_excludes_what_joins_its_project_by_name_alone(harnez, projects_of, pattern):
    (harnez.home / "clients/shop").mkdir(parents=True)
    harnez.configure_user(
        f'[projects.folders]\n"/gone/try" = "shop"\n[privacy]\nexclude_projects = ["{pattern}"]'
    )
    shop, other = (f"/home/gone/.codex/worktrees/1a2b/{name}" for name in ("shop", "other"))
    assert list(projects_of(shop, "/gone/try", other)) == [other]


def test_a_remote_without_a_name_is_none():
    assert remote_of("https://example.com/..git") is None
    assert remote_of("git@example.com:team/shop.git") == "example.com/team/shop"


def test_checkouts_of_one_name_in_different_homes_are_one_project(projects_of):
    laptop, desktop, namesake = "/Users/ann/api", "/home/ann/src/api", "/home/ann/src/old/api"
    rows = projects_of(laptop, desktop, namesake, f"{laptop}/.worktrees/fix")
    ids = [row["project_id"] for folder, row in rows.items() if folder != namesake]
    assert (len(set(ids)), rows[namesake]["project_id"] in ids) == (1, False)
