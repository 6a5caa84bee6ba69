"""The docs' examples run, and their links lead somewhere."""

import re
import tomllib

import pytest

from harnez.config.load import load_config
from harnez.core.project import find_project
from tests.docs import examples
from tests.scratch import CHECKOUT

PAGES = [*CHECKOUT.glob("*.md"), *sorted((CHECKOUT / "docs").rglob("*.md"))]
# The other pages' commands need some set-up, and run in the tests of their own subject.
SELF_CONTAINED = [
    f"reference/{name}.md" for name in ("exec", "store", "rating", "stats", "claude-code")
]


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if examples(page, language)]


@pytest.mark.parametrize("name", SELF_CONTAINED)
def test_the_commands_succeed(harnez, name):
    harnez.track()
    done = harnez.call("sh", "-ec", "\n".join(examples(name, "sh")))
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout


@pytest.mark.parametrize("page", pages_with("toml"))
def test_the_settings_are_valid(harnez, page):
    for text in examples(page, "toml"):
        if tomllib.loads(text).keys() & set(load_config(find_project()).config.__struct_fields__):
            harnez.configure_user(text)
            assert load_config(find_project()).problems == []


def test_the_queries_run(harnez):
    harnez.shell("false")
    (query,) = examples("reference/stats.md", "sql")
    assert harnez.sql(query)[0]["failure_rate"] == 1


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
