"""The dashboard on an exported folder."""

import json
import re
import shutil
from html import unescape

from starlette.testclient import TestClient

from harnez.core.project import find_project
from harnez.dashboard.app import create_app
from harnez.dashboard.pages import PAGES
from tests.dashboard.sample import record_sample
from tests.dashboard.serving import read, serving
from tests.reports.sessions import BAD_TOTAL, DAY, Agent

NO_FIX = "No command is known to fix it"
_FIGURE = r'<td class="n.*?</td>|<a class="tile.*?</a>|<span class="badge".*?</span>'
_SENTENCE = r'<p class="finding">.*?</p>|<li class="quiet endings">.*?</li>|<p id="found".*?</p>'


def figures(page):
    """Return all that a page counts or judges, in order."""
    # Advice is made of text, which a default export does not have.
    page = re.sub(r'(?s)aria-label="Advice">.*?</table>', "", page)
    shown = re.findall(f"(?s){_FIGURE}|{_SENTENCE}", page)
    charts = [json.loads(unescape(chart)) for chart in re.findall(r'data-chart="([^"]*)"', page)]
    points = [(p["x"], p["y"], p["text"], p["link"]) for chart in charts for p in chart["points"]]
    return [" ".join(re.sub(r"<[^>]*>", " ", part).split()) for part in shown], points


def test_every_figure_of_every_page_is_the_same_from_a_default_export(harnez):
    record_sample(harnez, days=2, sessions_a_day=1)
    first = Agent(ago=5 * DAY, ticket="cart").fails("mypy", "error: bad").fails("make")
    first.runs("pytest | tail", suspect=BAD_TOTAL).fails("go test", "--- FAIL: TestCart")
    first.runs("go test").call("Edit", "failed", file="a.py", error="String not found")
    Agent(ticket="cart").runs("mypy", "make docs")
    harnez.ok("rate", "Grep", 2, "it found nothing", "cart")
    harnez.ok("export", "parquet", "team")
    assert harnez.json("ticket", "cart")[0]["unresolved_failure_count"] == 3
    store, export = (
        TestClient(create_app("t", find_project(), folder), base_url="http://127.0.0.1")
        for folder in (None, str(harnez.project / "team"))
    )
    listed = (
        "/",
        "/advice",
        "/failures",
        "/compare",
        "/sessions",
        "/tickets",
        "/lessons",
        "/calls",
    )
    links = [f"{path}?token=t" for path in listed]
    for kind in ("failure", "session", "ticket"):
        page = store.get(f"/{kind}s?token=t").text
        links += map(unescape, re.findall(rf'href="(/{kind}\?id=[^"]+)', page))
    links += [f"/call?id={call['id']}&token=t" for call in harnez.json("log", "--failed", "-n", 3)]
    assert {link.partition("?")[0] for link in links} == set(PAGES)
    for link in links:
        own, exported = store.get(link), export.get(link)
        assert (own.status_code, exported.status_code) == (200, 200)
        assert figures(exported.text) == figures(own.text), link
        assert figures(own.text)[0] or link.startswith("/advice")
        assert "Text was not exported" in exported.text and NO_FIX not in exported.text


def test_a_half_synced_file_is_named_and_no_fix_is_said_to_be_unknown(harnez):
    Agent(ago=3 * DAY).fails("pytest").runs("PYTHONPATH=src pytest")
    Agent().fails("pytest")
    (signature,) = (row["signature"] for row in harnez.json("failures"))
    harnez.ok("export", "parquet", "bare")
    harnez.ok("export", "parquet", "team", "--include-text")
    shutil.rmtree(harnez.store)
    assert "Text was not exported" in harnez.ok("failures", signature, "--from", "bare")
    with serving(harnez, "--from", "team") as link:
        whole = read(link, f"/failure?id={signature}")
        assert "PYTHONPATH=src" in whole and "notice" not in whole
        torn = min(harnez.project.glob("team/calls/*/*"))
        torn.write_bytes(torn.read_bytes()[:200])
        page = read(link, f"/failure?id={signature}")
    assert str(torn) in page and NO_FIX not in page
    assert NO_FIX not in harnez.ok("failures", signature, "--from", "team")
