"""The real server in a real Chromium."""

from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.dashboard.sample import NO_DRIVER, record_sample
from tests.dashboard.serving import CHROMIUM, chromium, serving, url_of
from tests.reports.sessions import BAD_TOTAL, DAY, NO_YAML, Agent
from tests.scratch import eventually

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
expect.set_options(timeout=60_000)

HOSTILE = "<img src=x onerror=alert(1)><a href=/x>'\"&amp;{{7*7}}</script>\u202e"

CUT_OFF = """[...document.querySelectorAll("td, .badge, nav [aria-current]")].filter((part) => {
    const { width, right, bottom } = part.getBoundingClientRect();
    let isCut = !part.matches(".wide") && part.scrollWidth > part.clientWidth + 1;
    for (let box = part.parentElement; box; box = box.parentElement) {
        const edges = box.getBoundingClientRect();
        const clips = getComputedStyle(box).overflowX !== "visible";
        isCut ||= clips && (right > edges.right + 1 || bottom > edges.bottom + 1);
    }
    return part.textContent.trim() && (!width || right > innerWidth || isCut);
}).map((part) => part.textContent.trim())"""
SELECTED = "getSelection().toString()"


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
        page.open = lambda path: page.goto(url_of(link, path))
        page.open("/")
        yield page
    assert trouble == []


def asked(page):
    query = {name: value for name, (value,) in parse_qs(urlsplit(page.url).query).items()}
    return {name: value for name, value in query.items() if name != "token"}


def go(page, section):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()
    expect(page.locator("h1")).to_have_text(section)
    page.wait_for_load_state()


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
    charts_are_drawn(page, 3)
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
    charts_are_drawn(page, 3)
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
    rules = harnez.project / ".harnez/lessons/rules"
    (rules / "use-uv.md").rename(rules / "run-the-tests-with-uv-and-never-with-plain-pytest.md")
    Agent().fails("pytest -q", NO_DRIVER)
    Agent().fails("pytest -q", NO_DRIVER).runs("uv run pytest -q")
    for section in page.get_by_role("navigation", name="Sections").inner_text().split():
        go(page, section)
        assert page.evaluate(CUT_OFF) == [], section
        assert page.evaluate("document.documentElement.scrollWidth") == 360, section
    for path in ("/calls?kind=masked", "/failures?sort=recent", "/advice"):
        page.open(path)
        assert page.evaluate(CUT_OFF) == [], path
    expect(page.get_by_text("covered by run-the-tests")).to_be_visible()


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


def test_a_verdict_is_of_the_whole_ticket_and_a_call_opens_its_whole_session(page):
    agent = Agent("s", ticket="cart", model="zeta").runs(*(f"echo {n}" for n in range(60)))
    Agent("s", ago=1000, ticket="cart", model="alpha").runs("pytest").edits()
    for narrowed in ("tool=Bash", "program=pytest"):
        page.open(f"/tickets?{narrowed}")
        expect(page.locator("tbody .badge")).to_have_text("stale")
        page.get_by_role("link", name="cart").click()
        expect(page.locator(".verdict")).to_contain_text("edited after the last test")
    page.open(f"/call?id={agent.last}&program=echo")
    page.get_by_role("link", name="s", exact=True).click()
    expect(page.locator(".tile strong").first).to_have_text("62")
    expect(page.locator("tr[aria-current]")).to_contain_text("echo 59")
    expect(page.locator("tr[aria-current]")).to_be_in_viewport()
    page.set_viewport_size({"width": 1280, "height": 400})
    for button, first in (("Previous", "echo 0"), ("Next", "echo 50")):
        page.get_by_role("link", name=button).click()
        expect(page.get_by_role("link", name=first, exact=True)).to_be_in_viewport()


def test_a_session_names_all_its_models_and_projects(harnez, page):
    (harnez.home / "api").mkdir()
    Agent("s", model="zeta").runs("ls")
    Agent("s", ago=1000, model="alpha", cwd=harnez.home / "api").runs("ls")
    names = ["myproject", "api", "claude-code", "zeta", "alpha"]
    page.open("/sessions?model=alpha")
    expect(page.locator("tbody .tag")).to_have_text(names)
    page.locator(".wide > a").click()
    expect(page.locator(".titles .tag")).to_have_text(names)


def test_the_line_that_rates_a_failure_runs_as_copied_and_the_page_stays_live(harnez, page):
    ticket = harnez.track()
    call = Agent("s", ticket="117").fails("npm test", "\x1b[31merror\x1b[0m: no cart").last
    harnez.ok("rate", "npm", 2, "from another terminal", 117)
    page.open("/sessions")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.open(f"/ticket?id={ticket}")
    expect(page.locator(".tile").first).to_contain_text("in 1 session")
    expect(page.get_by_text("attached to no call")).to_be_visible()
    line = f"harnez rate npm 2 'it failed' --call {call}"
    for path in (f"/ticket?id={ticket}", "/calls", "/session?id=s", f"/call?id={call}"):
        page.open(path)
        expect(page.locator(".copy")).to_have_text(line)
    expect(page.locator("pre").nth(1)).to_have_text("error: no cart")
    page.open(f"/ticket?id={ticket}")
    page.locator(".copy").click()
    Agent("s", ago=1000, ticket="117").fails("make")
    expect(page.locator(".copy")).to_have_count(2)
    assert page.evaluate(SELECTED) == line
    harnez.call("sh", "-c", page.evaluate(SELECTED), check=True)
    expect(page.get_by_role("region", name="Ratings")).to_contain_text("it failed")
    expect(page.locator(".copy")).to_contain_text(["harnez rate make"])


def test_every_filter_in_force_is_visible_and_a_project_has_its_name(harnez, page):
    for folder in ("one/api", "two/api"):
        (harnez.home / folder / "issues").mkdir(parents=True)
        Agent(cwd=harnez.home / folder).runs("ls")
    Agent(ago=9 * DAY).runs("ls")
    page.open("/calls?since=30d&until=7d")
    expect(page.locator(".chips b")).to_have_text(["30d", "7d"])
    for name in ("myproject", "api"):
        page.open("/compare")
        page.get_by_role("link", name=name).first.click()
        expect(page.locator(".chips b")).to_contain_text(name)
        expect(page.locator(".tile strong").first).to_have_text("1")


def test_a_double_click_zooms_the_timeline_out_even_on_a_call_and_one_click_opens_it(page):
    Agent("s").runs(*["make"] * 9)
    page.clock.install(time=0)
    page.open("/session?id=s")
    page.get_by_role("button", name="Live").click()
    charts_are_drawn(page, 1)
    span = "plot => plot._fullLayout.xaxis.range.map(Date.parse).reduce((a, b) => b - a)"
    plot, point = page.locator(".plot"), page.locator(".point")
    whole = plot.evaluate(span)

    def centre(mark):
        box = mark.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def has_label(x):
        page.mouse.move(x, y, steps=2)
        page.clock.run_for(100)
        return page.locator(".hovertext", has_text="make").count()

    (left, y), (right, _) = centre(point.nth(2)), centre(point.nth(6))
    page.mouse.move(left - 30, y)
    page.mouse.down()
    page.mouse.move(right + 30, y, steps=5)
    page.mouse.up()
    eventually(lambda: plot.evaluate(span) < 0.7 * whole)
    page.clock.pause_at(3600)  # However slow the machine, two clicks are now a double click.
    eventually(lambda: has_label((left + right) / 2))
    page.mouse.dblclick((left + right) / 2, y)
    page.clock.run_for(1000)
    eventually(lambda: plot.evaluate(span) > 0.95 * whole)
    eventually(lambda: has_label(left))
    expect(page.locator("h1")).to_contain_text("Session of")
    page.mouse.click(left, y)
    page.clock.resume()
    expect(page.locator("h1")).to_have_text("Call of make")


def test_what_is_not_known_is_a_dash_and_a_page_past_the_end_is_the_last(harnez, page):
    agent = Agent("s", ticket="cart", host=None).runs(*["ls"] * 50).fails("pytest")
    agent.runs("pytest | tail", suspect=BAD_TOTAL).call("Read", None, ended_at=None)
    signature = harnez.json("failures")[0]["signature"]
    harnez.write(".harnez/lessons/rules/new.md", f"---\nsignatures: [{signature}]\n---\nDo it.\n")
    details = (f"/failure?id={signature}", "/session?id=s", "/ticket?id=cart")
    for path in ("/", "/compare", "/sessions", *details, f"/call?id={agent.last}", "/lessons"):
        page.open(path)
        assert "None" not in page.locator("main").inner_text(), path
    expect(page.locator("td.n").nth(2)).to_have_text("\N{EN DASH}")
    page.open("/calls?page=900")
    expect(page.locator(".pager span")).to_have_text("Page 2")
    expect(page.locator("tbody tr")).to_have_count(3)


def test_compare_tells_a_steady_difference_from_one_run_of_failures(page):
    for session in range(8):
        for model, failing in (("calm", 0), ("unlucky", 12 * (session == 0)), ("clumsy", 8)):
            agent = Agent(model=model, host="codex" if model == "clumsy" else "claude-code")
            for call in range(12):
                agent.call("Read", "failed" if call < failing else "ok")
    page.open("/compare?agent=claude-code")
    expect(page.locator("#model .finding")).to_have_text("Every difference here could be chance.")
    page.open("/compare")
    expect(page.locator("#agent .finding")).to_contain_text(
        "codex fails more often than the other agents, by more than chance."
    )
