"""The pages and their guard, without a browser."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
from html import unescape
from urllib.parse import urlsplit
from urllib.request import urlopen

import psutil
import pytest
from harnez.dashboard.address import FILTERS
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.testclient import TestClient

from harnez.dashboard.app import create_app
from harnez.dashboard.pages import PAGES, Lessons
from harnez.dashboard.queries import wilson
from tests.dashboard.sample import record_sample
from tests.dashboard.serving import serving
from tests.reports.sessions import Agent
from tests.scratch import eventually

TOKEN = "letmein"


@pytest.fixture
def client():
    app = create_app(TOKEN, Lessons("myproject", "", lambda db: []))
    return TestClient(app, base_url="http://127.0.0.1:7478")


def get(client, path, **query):
    return client.get(path, params={**query, "token": TOKEN})


def found(client, link):
    return int(re.search(r'id="found"[^>]*>([\d,]+)', client.get(link).text)[1].replace(",", ""))


def test_nothing_is_served_without_the_token_or_to_another_name(client):
    for path in (*PAGES, "/pulse", "/static/live.js", "/absent"):
        for query in ({}, {"token": ""}, {"token": "wrong"}, {"token": "é"}):
            assert client.get(path, params=query).status_code == 403
    hosts = {"localhost:9000": 200, "[::1]:7478": 200, "localhost": 200, "": 403}
    hosts |= {"rebound.example:7478": 403, "127.0.0.1.example": 403, "localhost:1@a.example": 403}
    answers = {host: client.get(f"/?token={TOKEN}", headers={"host": host}) for host in hosts}
    assert {host: answer.status_code for host, answer in answers.items()} == hosts
    assert TOKEN not in answers["rebound.example:7478"].text
    assert "script-src 'self';" in answers["localhost"].headers["content-security-policy"]
    assert get(client, "/static/..%2Fapp.py").status_code == 404


def test_an_empty_store_says_what_to_do_and_a_bad_address_what_is_wrong(client):
    assert "harnez install" in get(client, "/").text
    missing = {"/failure", "/session", "/ticket", "/call"}
    assert {p: get(client, p).status_code for p in PAGES} == {
        path: 404 if path in missing else 200 for path in PAGES
    }
    for name in ("since", "page", "kind", "without"):
        answer = get(client, "/calls", **{name: "soon"})
        assert (answer.status_code, f"{name} — " in answer.text) == (400, True)


VALUES = st.sampled_from(["7d", "0001-01-01", "9999-12-31", "²", "9" * 30, "'", "\0", "s", "cart"])


def test_no_address_is_an_internal_error(client):
    Agent("s", ticket="cart").fails("pytest").call("Read", None)

    @settings(max_examples=40)
    @given(
        st.sampled_from([*PAGES]),
        st.dictionaries(st.sampled_from([*FILTERS, "id", "page"]), VALUES, max_size=2),
    )
    def visit(path, query):
        assert get(client, path, **query).status_code in (200, 400, 404)

    visit()


def test_each_count_leads_to_exactly_that_many_calls(harnez, client):
    record_sample(harnez, days=4, sessions_a_day=1)
    Agent().fails("make").call("Read", "denied")
    counts, points = set(), []
    for path in ("/", "/failures", "/tickets"):
        page = get(client, path, tool="bash", since="3d").text
        pattern = r'href="(/calls[^"]*)">(?:<span>[^<]*</span><strong>)?([\d,]+)</'
        counts |= {(unescape(link), int(n)) for link, n in re.findall(pattern, page) if n != "0"}
        for chart in re.findall(r'data-chart="([^"]*)"', page):
            points += json.loads(unescape(chart))["points"][:2]
    counts |= {(point["link"], int(re.search(r"· (\d+)", point["text"])[1])) for point in points}
    assert len(counts) > 15
    assert any("without=model" in link for link, _ in counts)
    assert {(link, found(client, link)) for link, _ in counts} == counts
    total = harnez.stats("--tool", "bash", "--since", "3d")
    assert f"<strong>{total['failure_rate']:.1%}<" in get(client, "/", tool="bash", since="3d").text


def test_a_long_list_is_paged_without_loss(client):
    Agent().runs(*(f"echo {n}" for n in range(60)))
    pages = [get(client, "/calls", page=n).text for n in (1, 2)]
    assert [len(re.findall(r">echo \d+<", page)) for page in pages] == [50, 10]
    assert [">Next<" in page for page in pages] == [True, False]


def test_the_interval_is_wilsons():
    assert wilson(5, 10) == pytest.approx((0.2366, 0.7634), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)


def test_the_command_listens_on_loopback_opens_the_link_and_ends_on_ctrl_c(harnez):
    browser = harnez.write("browser", '#!/bin/sh\necho "$1" > opened.tmp; mv opened.tmp opened\n')
    browser.chmod(0o755)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with harnez.start("dashboard", "--port", "0", env={"BROWSER": str(browser)}, **pipes) as server:
        try:
            link = server.stdout.readline()
            eventually((harnez.project / "opened").exists)
            with urlopen(link.strip()) as answer:
                assert answer.status == 200
            sockets = psutil.Process(server.pid).net_connections()
        finally:
            os.kill(server.pid, signal.SIGINT)
        assert (server.wait(), "Traceback" in server.stderr.read()) == (0, False)
    assert (harnez.project / "opened").read_text() == link
    listening = [tuple(s.laddr) for s in sockets if s.status == "LISTEN"]
    assert listening == [("127.0.0.1", urlsplit(link).port)]


def test_a_taken_port_and_a_folder_without_an_export_are_refused(harnez):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = harnez.run("dashboard", "--no-open", "--port", taken.getsockname()[1])
    assert (done.returncode, "--port — cannot listen" in done.stderr) == (1, True)
    assert "holds no export" in harnez.run("dashboard", "--no-open", "--from", ".").stderr


def test_an_exported_folder_has_every_page_and_the_rules_effect(harnez):
    record_sample(harnez, days=2, sessions_a_day=1)
    harnez.ok("export", "parquet", "team")
    calls = harnez.stats()["call_count"]
    shutil.rmtree(harnez.store)
    with serving(harnez, "--from", "team") as link:

        def read(path):
            with urlopen(link.replace("/?", f"{path}{'&' if '?' in path else '?'}")) as answer:
                return answer.read().decode()

        assert f"<strong>{calls}</strong>" in read("/")
        assert "too little data" in read("/lessons")
        for kind in ("failure", "session", "ticket", "call"):
            path = re.search(rf'href="(/{kind}\?id=[^&]+)', read(f"/{kind}s"))[1]
            assert "myproject" in read(path) or "Latest calls" in read(path)
