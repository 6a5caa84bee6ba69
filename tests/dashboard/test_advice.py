"""The pages of advice and of lessons, which also read each project's own files."""

import re
from html import unescape

import pytest
from starlette.testclient import TestClient

from harnez.core.project import find_project
from harnez.dashboard.app import create_app
from tests.dashboard.reading import TOKEN, found, get, text_of
from tests.reports.sessions import DAY, Agent

NO_MATCH = "zsh: no matches found: *.py"


@pytest.fixture
def shop(harnez):
    """Another project than the one in which the dashboard runs."""
    (harnez.home / "shop/issues").mkdir(parents=True)
    return harnez.home / "shop"


def links(page, path):
    """Return the address and the text of each link to `path`."""
    pairs = re.findall(rf'href="({path}\?[^"]*)">([^<]*)<', page.text.partition("<tbody>")[2])
    return [(unescape(link), text) for link, text in pairs]


def ids(page, path):
    return [re.search(r"id=(\w+)", link)[1] for link, _ in links(page, path)]


def test_each_figure_of_a_line_leads_to_exactly_its_calls_or_sessions(harnez, client):
    calls = []
    for number, days in enumerate((20, 3, 2, 1)):
        agent = Agent(f"s{number}", ago=days * DAY)
        calls += [agent.fails("pytest", request=f"{number}{n}", input_tokens=50).last for n in "ab"]
        agent.runs("PYTHONPATH=src pytest").fails("make", "error: no rule").edits().runs("make")
    for path in ("/", "/advice"):
        page = get(client, path, since="7d")
        figures = [pair for pair in links(page, "/calls") if "advice=" in pair[0]]
        assert [text for _, text in figures] == ["6", "3", "300"]
    failures, known, tokens = (ids(client.get(link), "/call") for link, _ in figures)
    assert (failures, known, tokens) == (calls[:1:-1], calls[:4:-1], calls[:1:-1])
    ((link, count),) = links(page, "/sessions")
    sessions = client.get(link)
    assert (count, ids(sessions, "/session")) == ("3", ["s3", "s2", "s1"])
    assert ids(client.get(links(sessions, "/calls")[0][0]), "/call") == calls[:5:-1]
    assert "PYTHONPATH=src pytest" in text_of(sessions)
    gone = client.get(figures[0][0].replace("since=7d", "since=1h"))
    assert "Under these filters there is no advice" in text_of(gone)


def test_a_line_of_the_machine_has_the_calls_of_every_project_and_is_not_applied(client, shop):
    for folder in (None, None, shop):
        Agent(cwd=folder).fails("ls *.py", NO_MATCH)
    page = get(client, "/advice", project="shop")
    assert "This machine" in text_of(page) and "--apply" not in page.text
    link, count = links(page, "/calls")[0]
    assert (count, found(client, link)) == ("3", 3)


@pytest.mark.parametrize("cover", ["rule", "limit"])
def test_applying_a_line_in_any_project_is_news_to_an_open_page(harnez, client, shop, cover):
    for agent in (Agent(cwd=shop), Agent(cwd=shop)):
        if cover == "rule":
            agent.fails("pytest").runs("PYTHONPATH=src pytest")
        else:
            agent.is_killed("make build").runs("HTO=5m make build", took=90)
    (row,) = harnez.json("advise")
    for path in ("/", "/advice"):
        assert row["advice"].replace("`", "") in text_of(get(client, path))
    page = get(client, "/advice", since="7d", project="shop")
    command = re.search(r'class="copy"[^>]*>harnez ([^<]*)', page.text)[1]
    assert command == f"advise --apply {row['id']} --since 7d"
    before = get(client, "/pulse").text
    assert get(client, "/pulse").text == before
    harnez.ok(*command.split(), cwd=shop)
    assert get(client, "/pulse").text != before
    assert "covered by" in get(client, "/advice").text
    assert "What to change first" not in get(client, "/").text


def test_an_export_without_text_gives_the_lines_that_need_none(harnez):
    for _ in range(2):
        Agent().fails("pytest").runs("PYTHONPATH=src pytest")
        Agent().is_killed("make build").runs("HTO=5m make build", took=90)
    harnez.ok("export", "parquet", "team")
    app = create_app(TOKEN, find_project(), str(harnez.project / "team"))
    client = TestClient(app, base_url="http://127.0.0.1")
    page, rows = get(client, "/advice"), harnez.json("advise", "--from", "team")
    assert rows and all(row["advice"].replace("`", "") in text_of(page) for row in rows)
    assert "For the rest, export with --include-text" in text_of(page)
    assert "PYTHONPATH" not in page.text
    assert found(client, links(page, "/calls")[0][0]) == 2
    assert f"--from {harnez.project}/team<" in page.text


def test_lessons_are_those_of_the_chosen_project_wherever_the_dashboard_runs(harnez, client, shop):
    Agent(cwd=shop).fails("pytest")
    signature = harnez.json("failures")[0]["signature"]
    for root, sentence in ((shop, "Use uv."), (harnez.project, "Use tox.")):
        rule = f"---\nsignatures: [{signature}]\n---\n{sentence}\n"
        harnez.write(root / ".harnez/lessons/rules/tests.md", rule)

    def rules(**query):
        return re.findall(r"Use \w+", text_of(get(client, "/lessons", **query)))

    assert rules() == ["Use uv", "Use tox"]
    assert (rules(project="SHOP"), rules(project="myproject")) == (["Use uv"], ["Use tox"])
    assert "not on this machine" in text_of(get(client, "/lessons", project="other"))
    harnez.write(shop / ".harnez/config.toml", "[lessons]\ndir = 3\n")
    assert rules() == ["Use tox"] and "lessons.dir" in text_of(get(client, "/lessons"))
