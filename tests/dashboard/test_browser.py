"""The real server in a real Chromium."""

from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.dashboard.sample import record_sample
from tests.dashboard.serving import CHROMIUM, chromium, serving
from tests.reports.sessions import NO_YAML, Agent

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
expect.set_options(timeout=60_000)

HOSTILE = "<img src=x onerror=alert(1)><a href=/x>'\"&amp;{{7*7}}</script>\u202e"


@pytest.fixture
def page(harnez):
    """The dashboard's first page. It may log no error, open no dialog and ask no other host."""
    trouble = []
    with serving(harnez) as link, chromium() as browser, closing(browser.new_page()) as page:
        origin = link.partition("/?")[0]
        page.set_default_timeout(60_000)
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: line.type == "error" and trouble.append(line.text))
        page.on("request", lambda r: r.url.startswith(origin) or trouble.append(r.url))
        page.goto(link)
        yield page
    assert trouble == []


def asked(page):
    query = {name: value for name, (value,) in parse_qs(urlsplit(page.url).query).items()}
    return {name: value for name, value in query.items() if name != "token"}


def go(page, section):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()
    expect(page.locator("h1")).to_have_text(section)


def charts_are_drawn(page, count):
    expect(page.locator(".chart[data-ready]")).to_have_count(count)


def tab_to(page, target):
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail("Tab never got there")


def test_the_page_follows_new_calls_keeps_the_focus_and_can_be_paused(harnez, page):
    expect(page.get_by_text("No calls yet")).to_be_visible()
    harnez.shell("exit 3")
    calls, failed = page.locator(".tile").nth(0), page.locator(".tile").nth(1)
    expect(failed).to_contain_text("100.0%")
    charts_are_drawn(page, 1)
    failed.focus()
    harnez.shell("true")
    expect(failed).to_contain_text("50.0%")
    expect(failed).to_be_focused()
    assert page.locator(".plot").evaluate("plot => plot.data[0].y.at(-1)") in (0.5, 0)
    page.get_by_role("button", name="Live").click()
    harnez.shell("true")
    page.wait_for_timeout(2500)
    expect(calls.locator("strong")).to_have_text("2")
    page.get_by_role("button", name="Paused").click()
    expect(calls.locator("strong")).to_have_text("3")


def test_the_keyboard_alone_filters_and_goes_from_a_chart_to_a_call(harnez, page):
    record_sample(harnez, days=4, sessions_a_day=1)
    page.reload()
    tab_to(page, page.locator("summary"))
    for key in ("Enter", "Tab", "Tab", "Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("Bash\n")
    expect(page.get_by_role("link", name="Remove the filter tool")).to_be_visible()
    assert asked(page) == {"tool": "Bash"}
    charts_are_drawn(page, 2)
    tab_to(page, page.locator(".chart").first)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".hovertext")).to_contain_text("calls")
    failures = page.locator("output").first.text_content().partition("· ")[2].split()[0]
    page.keyboard.press("Enter")
    expect(page.locator("#found")).to_contain_text(f"{failures} call")
    assert asked(page).keys() == {"tool", "kind", "since", "until"}
    tab_to(page, page.locator("tbody a").first)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("Call of")


def test_both_themes_and_a_phone_show_every_section(harnez, page):
    record_sample(harnez, days=4, sessions_a_day=1)
    page.reload()
    charts_are_drawn(page, 2)
    line = page.locator(".js-line").first
    expect(line).to_have_css("stroke", "rgb(199, 44, 72)")
    page.emulate_media(color_scheme="dark")
    expect(line).to_have_css("stroke", "rgb(255, 125, 143)")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 16, 20)")
    page.get_by_role("button", name="Switch between light and dark").click()
    expect(line).to_have_css("stroke", "rgb(199, 44, 72)")
    page.locator(".point").nth(1).click(force=True)
    expect(page.locator("h1")).to_have_text("Calls")
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")
    page.set_viewport_size({"width": 360, "height": 700})
    for section in ("Overview", "Failures", "Compare", "Sessions", "Tickets", "Lessons", "Calls"):
        go(page, section)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, section


def test_recorded_text_is_shown_as_text_on_every_page(page):
    agent = Agent(HOSTILE, model=HOSTILE, ticket=HOSTILE).call(HOSTILE, "failed", error=HOSTILE)
    agent.fails("pytest", f"{HOSTILE}\n{NO_YAML}").rates(1, HOSTILE)
    agent.runs(f"setup # {HOSTILE}", "pytest").runs("pytest | tail", suspect=HOSTILE)

    def is_text():
        expect(page.locator("main")).to_contain_text("<img src=x onerror=alert(1)>")
        assert page.locator("main img, main script, .plot a, a[href='/x']").count() == 0
        assert "\u202e" not in page.locator("main").inner_text()

    for section in ("Overview", "Compare", "Failures", "Tickets", "Calls", "Sessions"):
        go(page, section)
        is_text()
        if section not in ("Overview", "Compare"):
            with page.expect_navigation():
                page.locator(".wide > a").last.click()
            is_text()
    charts_are_drawn(page, 1)
    page.locator(".chart").press("Home")
    expect(page.locator(".hovertext")).to_contain_text("<a href=/x>'\"&amp;{{7*7}}")
    is_text()
