"""Tickets from the names of branches, and a project's own pattern and link."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harnez.calls.context import ProjectContext
from harnez.config.load import load_config
from harnez.core.project import find_project
from harnez.core.tickets import matched_by, named_in
from harnez.hosts import adapter
from tests.hosts.claude_code.samples import Transcript
from tests.reports.sessions import query

NAMED = {
    "ENG-482": "ENG-482 dev/ENG-482-slug ann/eng-482-slug Eng-482_slug ENG-482/part fix-ENG-482 "
    "feature-eng-482-slug eng-482-404-page hotfix/ENG-482 release/ENG-482 "
    "dev/eng-482-slug eng-482 ENG-482-support eng-482-support-dark-mode",
    "OPS-7": "OPS-7-logs",
    "OPS-53": "bo/ops-53-logs ops-53",
    "PLATFORM-120": "platform-120-cache",
    "731": "731-dev-server fix/731-dev-server fix/731 fix-731 issue-731 ann/fix-issue-731-cart "
    "gh-731 issues/731 feature/#731-cart 731_cart 731-2fa-login",
    "4": "4-add-login",
    "404": "fix/404 404-dev-server 404-not-saved",
    None: "main release-2 Release-2 fix/utf-8-names fix/UTF-8-names node-20 feat/react-18-upgrade "
    "feat/zod-4 python-3-12 sha-256 CVE-2025-1234 20260205-cli 260205-cli 2026-01-31 2026-plan "
    "release/12 temp/3 v3 3.12 patch-1 revert-731-cart pr-1415 fix/404-page 64-bit-build phase-2 "
    "dependabot/pip/lib-123 renovate/ember-42 edition-2024 tidy-cart-2 001-spec - / ²-x "
    "fix/404-not-found 403-forbidden 429-too-many-requests 500-server-error feat/python-312 "
    "ubuntu-2204 python-312-support fix/GPT-4-support GPT-4-prompts RHEL-10-upgrade",
}


@pytest.mark.parametrize("expected", NAMED)
def test_a_branch_names_a_key_a_number_or_nothing(expected):
    branches = NAMED[expected].split()
    assert {branch: named_in(branch) for branch in branches} == dict.fromkeys(branches, expected)


@given(st.text("eEnNgG0148-_/.# ²"))
def test_a_ticket_is_always_a_part_of_its_branch(branch):
    assert (named_in(branch) or "") in branch.upper().replace("_", "-").replace("#", "")


@pytest.mark.parametrize(
    ("pattern", "branch", "expected"),
    [
        (r"(?:^|/)(sc\d+)", "ann/Sc12-cart", "SC12"),
        (r"\d+$", "cart-1321", "1321"),
        (r"(a)|(b\d)", "b2", "B2"),
        (r".*", "<script>", None),
        (r"x*", "main", None),
        (r"(a|aa)+$", "a" * 200 + "!", None),
        (r"(?R)", "a", None),
    ],
)
def test_a_projects_pattern_gives_a_plain_name_or_nothing_and_always_ends(
    pattern, branch, expected
):
    assert matched_by(pattern, branch) == expected


@pytest.mark.parametrize(
    "setting",
    [
        'link = "javascript:alert(1)//{ticket}"',
        'link = " https://example.com/{ticket}"',
        'link = "https://example.com/\\u001b[2J{ticket}"',
        "link = 'https://example.com/\"onclick=\"{ticket}'",
        'link = "https://example.com/"',
        'pattern = "("',
        'pattern = "((a{1000}){1000}){1000}"',
    ],
)
def test_a_bad_pattern_or_link_is_reported_and_ignored(harnez, setting):
    harnez.write(".harnez/config.toml", f"[tickets]\n{setting}\n")
    loaded = load_config(find_project())
    assert [problem.field for problem in loaded.problems] == [f"tickets.{setting.split()[0]}"]
    assert (loaded.config.tickets.link, loaded.config.tickets.pattern) == (None, None)


def test_a_given_ticket_is_known_in_each_of_its_forms(harnez):
    harnez.git("init", "-q", "-b", "731-cart")
    known = ProjectContext().known_ticket
    assert [known(text) for text in ("eng-4", "#12", "myproject/731", "release-2", "other/12")] == [
        *("ENG-4", "myproject/12", "myproject/731"),
        *(None, None),
    ]
    harnez.write("issues/117-rate.md")
    assert [known(text) for text in ("117", "118", "731")] == [
        "myproject/117-rate",
        None,
        "myproject/731",
    ]


def work_on(harnez, *branches, session="s", **more):
    transcript = Transcript(harnez, session)
    for at, branch in enumerate(branches):
        more["ago"] = 100 - at
        call = transcript.use("Bash", {"command": f"echo {branch}"}, gitBranch=branch, **more)
        transcript.result(call, gitBranch=branch, **more)


def tickets():
    return [row["ticket"] for row in query("FROM calls ORDER BY started_at, id")]


def test_imported_work_is_found_by_its_key_and_rated_without_a_warning(harnez):
    harnez.write(".harnez/config.toml", '[tickets]\nlink = "https://example.com/t/{ticket}"\n')
    work_on(harnez, "dev/eng-482-slug", "HEAD", "release-2", "731-dev-server", "main")
    harnez.ok("import")
    assert tickets() == ["ENG-482", "ENG-482", None, "myproject/731", None]
    assert "https://example.com/t/ENG-482" in harnez.ok("ticket", "Eng-482")
    assert harnez.json("ticket", "#731")[0]["link"] == "https://example.com/t/731"
    rated = harnez.run("rate", "Bash", "4", "fine", "eng-482", "--session", "s")
    assert (rated.stdout, rated.stderr) == ("rated Bash 4/5 on ENG-482\n", "")
    assert not any(row["rateable"] for row in query("FROM calls"))


@pytest.mark.no_shortcuts
def test_stored_calls_get_their_tickets_when_their_transcripts_are_read_again(
    harnez, cli, monkeypatch
):
    work_on(harnez, "dev/ENG-482-slug")
    history = adapter("claude-code").history
    with monkeypatch.context() as earlier:
        earlier.setattr(type(history), "version", history.version - 1)
        earlier.setattr(ProjectContext, "branch_ticket", lambda *_: None)
        cli("import")
        assert tickets() == [None]
    assert tickets() == ["ENG-482"]


def test_two_projects_of_one_name_have_their_own_tickets_and_rows(harnez):
    folders = [harnez.write(f"../{top}/api/.harnez/config.toml").parent.parent for top in "ab"]
    for number, folder in enumerate(folders, 1):
        work_on(harnez, *["731-cart"] * number, session=f"s{number}", cwd=str(folder))
    harnez.ok("import")
    assert len(set(tickets())) == 2
    assert [harnez.json("ticket", "731", cwd=each)[0]["call_count"] for each in folders] == [1, 2]
    table = harnez.ok("stats", "--by", "project")
    assert all(f"api ({find_project(str(folder)).id})" in table for folder in folders)
