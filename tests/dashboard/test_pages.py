"""The pages and their guard, without a browser."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
from html import unescape
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnez.core.hashing import random_id
from harnez.core.project import find_project
from harnez.dashboard.formatting import short_command
from harnez.dashboard.pages import PAGES
from harnez.dashboard.url import FILTERS
from harnez.hosts import adapter
from harnez.install.plan import Plan
from tests.dashboard.reading import TOKEN, found, get, text_of
from tests.dashboard.sample import record_sample
from tests.dashboard.serving import read, serving
from tests.ingest.database_host import Database
from tests.reports.sessions import BAD_TOTAL, DAY, Agent
from tests.scratch import eventually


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


def test_the_pulse_changes_with_a_historys_write_ahead_log(harnez, client, monkeypatch):
    with Database(harnez, monkeypatch) as database:
        Plan(adapter("gemini"), None, "observe").apply()
        database.put(1, "first", "ok")
        before = get(client, "/pulse").text
        database.put(2, "second", "ok")
        assert get(client, "/pulse").text != before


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
    Agent().fails("make").call("Read", "denied").runs("pytest | tail", suspect=BAD_TOTAL)
    counts, points = set(), []
    for path in ("/", "/failures", "/tickets", "/sessions"):
        page = get(client, path, tool="bash", since="3d").text
        pattern = r'href="(/calls[^"]*)">(?:<span>[^<]*</span><strong>)?([\d,]+)</'
        counts |= {(unescape(link), int(n)) for link, n in re.findall(pattern, page) if n != "0"}
        for chart in re.findall(r'data-chart="([^"]*)"', page):
            points += json.loads(unescape(chart))["points"][:2]
    counts |= {(point["link"], int(re.search(r"· (\d+)", point["text"])[1])) for point in points}
    assert len(counts) > 15 and any("kind=suspected" in link for link, _ in counts)
    assert any("without=model" in link for link, _ in counts)
    assert {(link, found(client, link)) for link, _ in counts} == counts
    total = harnez.stats("--tool", "bash", "--since", "3d")
    assert f"<strong>{total['failure_rate']:.1%}<" in get(client, "/", tool="bash", since="3d").text


def test_the_overview_sums_the_time_and_the_shares_of_the_calls_that_match(client):
    def costing(tokens, seconds):
        return {"request": random_id(), "input_tokens": tokens, "duration_ms": seconds * 1000}

    Agent().fails("pytest", BAD_TOTAL, **costing(1_000, 2)).runs("ls", **costing(6_000, 5))
    Agent().runs("pytest | tail", suspect=BAD_TOTAL, **costing(3_000, 3))
    Agent(host="codex").fails("make", **costing(50_000, 40))
    text = text_of(get(client, "/", agent="claude-code"))
    assert re.search(r"Calls ?3 ?in 2 sessions", text)
    assert re.search(r"Time lost ?5\.0s ?of 10\.0s in calls", text)
    assert "Failures 2 40.0% 50.0%" in text


def test_a_long_list_is_paged_without_loss(client):
    Agent().runs(*(f"echo {n}" for n in range(60)))
    pages = [get(client, "/calls", page=n).text for n in (1, 2)]
    assert [len(re.findall(r">echo \d+<", page)) for page in pages] == [50, 10]
    assert [">Next<" in page for page in pages] == [True, False]


def test_a_page_past_the_end_of_any_list_is_its_last(client):
    Agent("s", ticket="cart").fails("pytest")
    for path in ("/failures", "/sessions", "/tickets", "/calls", "/session"):
        first, late = (get(client, path, id="s", page=n) for n in (1, 10**11))
        assert text_of(late) == text_of(first)


def test_failures_rank_by_tokens_lost_and_hidden_ones_count(harnez, client):
    agent = Agent(model="large")
    for _ in range(3):
        agent.fails("make", "error: no rule", request=agent.clock, input_tokens=1_000)
    agent.runs("pytest | tail", suspect=BAD_TOTAL, request="big", input_tokens=90_000)
    ranked = [row["signature"] for row in harnez.json("failures")]
    for path in ("/", "/failures"):
        page = get(client, path).text
        assert re.findall(r'href="/failure\?id=(\w+)', page) == ranked
        assert page.index("<b>90k</b>") < page.index("<b>3.0k</b>")
    assert re.findall(r"<strong>([\d.]+%)", get(client, "/").text) == ["75.0%", "100.0%"]
    assert "75.0% 100.0%" in text_of(get(client, "/compare"))
    assert "1 failure, 1 hidden" in get(client, "/failure", id=ranked[0]).text


def test_a_failure_shows_its_fix_as_a_sentence_its_origin_and_its_file(harnez, client):
    agent = Agent().fails("pytest").runs("PYTHONPATH=src pytest")
    Agent().fails("go test ./...", "--- FAIL: TestCart (0.00s)").runs("go test ./...")
    agent.call("Edit", "failed", file=f"{harnez.project}/src/cart.py", error="String not found")
    fixed, flaky, edit = (
        harnez.json("failures", "--tool", tool, *more)[0]["signature"]
        for tool, *more in (("Bash", "--task", "pytest"), ("Bash", "--task", "go test"), ("Edit",))
    )
    sentence = "To run the tests, use <code>PYTHONPATH=src pytest</code>"
    assert sentence in get(client, "/failures").text
    assert sentence in get(client, "/failure", id=fixed).text
    assert "1 flaky" in text_of(get(client, "/failure", id=flaky))
    assert "Edit src/cart.py" in text_of(get(client, "/failure", id=edit))
    assert found(client, f"/calls?task=go+test&kind=flaky&token={TOKEN}") == 1


def test_a_session_has_its_summary_whatever_the_filters(harnez, client):
    session = random_id()
    agent = Agent(session).fails("make").fails("make").fails("make").runs("pytest").edits()
    agent.call("Read", "failed", error="File does not exist.")
    environment = {"HARNEZ_SESSION": session}
    with subprocess.Popen([shutil.which("sleep"), "600"], env=environment) as left:
        try:
            text = text_of(get(client, "/session", id=session, program="pytest"))
        finally:
            left.kill()
    assert "A check failed, and has not passed since." in text
    assert re.search(r"Stuck on .* unresolved 3 .* Open failures.*does not exist", text)
    assert re.search(rf"Left running .*sleep 600 {left.pid}", text)


def test_days_and_their_links_follow_the_chosen_zone(harnez):
    for day in (2, 9):
        line = {"command": "make", "exit_code": 2, "started_at": f"2025-12-0{day}T03:00:00Z"}
        harnez.ok("record", input=json.dumps(line))
    with serving(harnez, "--tz", "America/Los_Angeles") as link:
        chart = re.search(r'data-chart="([^"]*)"', read(link, "/"))[1]
        first, _ = json.loads(unescape(chart))["points"]
        assert first["title"] == "Dec 1, 2025"
        for path in (first["link"], "/calls?day=2025-12-01"):
            assert re.findall(r"Dec \d.*?, \d\d:00", read(link, path))[-1] == "Dec 1 2025, 19:00"


def test_the_command_listens_on_loopback_opens_a_single_use_link_and_ends_on_ctrl_c(harnez):
    browser = harnez.write("browser", '#!/bin/sh\necho "$1" > opened.tmp; mv opened.tmp opened\n')
    browser.chmod(0o755)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with harnez.start("dashboard", "--port", "0", env={"BROWSER": str(browser)}, **pipes) as server:
        try:
            link = server.stdout.readline()
            eventually((harnez.project / "opened").exists)
            with urlopen(link.strip()) as answer:
                assert answer.status == 200
            once = (harnez.project / "opened").read_text().strip()
            with urlopen(once) as answer:
                assert answer.url == link.strip() != once
            with pytest.raises(HTTPError, match="403") as refusal:
                urlopen(once)
            refusal.value.close()
            sockets = psutil.Process(server.pid).net_connections()
        finally:
            os.kill(server.pid, signal.SIGINT)
        assert (server.wait(), "Traceback" in server.stderr.read()) == (0, False)
    listening = [tuple(s.laddr) for s in sockets if s.status == "LISTEN"]
    assert listening == [("127.0.0.1", urlsplit(link).port)]


def test_a_taken_port_and_a_folder_without_an_export_are_refused(harnez):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = harnez.run("dashboard", "--no-open", "--port", taken.getsockname()[1])
    assert (done.returncode, "--port — cannot listen" in done.stderr) == (1, True)
    assert "holds no export" in harnez.run("dashboard", "--no-open", "--from", ".").stderr


def test_a_call_says_that_it_passed_in_another_session_of_its_ticket(client):
    failed = Agent("first", ago=9000, ticket="cart").fails("make docs").last
    assert "unresolved" in text_of(get(client, "/call", id=failed))
    Agent(ticket="cart").runs("make docs")
    assert "passed in another session of its ticket" in text_of(get(client, "/call", id=failed))
    assert "Nothing is open" in text_of(get(client, "/ticket", id="cart"))
    assert "Open failures, within this session" in text_of(get(client, "/session", id="first"))


def test_a_verdict_names_the_check_that_fails_and_the_edit_that_is_untested(harnez, client):
    agent = Agent("s", ticket="cart").edits().fails("mypy src", "a.py:1: error: bad").runs("pytest")
    agent.call("Edit", file=f"{harnez.project}/src/cart.py")
    for path, name in (("/session", "s"), ("/ticket", "cart")):
        text = text_of(get(client, path, id=name))
        assert re.search("pass since: mypy src.*no test has seen: src/cart.py", text)


def test_filters_that_leave_nothing_of_a_page_give_an_empty_list(harnez, client):
    Agent("old", ago=50 * DAY, ticket="cart").fails("pytest")
    signature = harnez.json("failures")[0]["signature"]
    for path, name in (("/session", "old"), ("/ticket", "cart"), ("/failure", signature)):
        page = get(client, path, id=name, since="30d")
        assert re.search("No (calls|failures) match", text_of(page))
        cleared = unescape(re.search(r'href="([^"]*)">Clear the filters', page.text)[1])
        assert "pytest" in text_of(client.get(cleared))
        assert get(client, path, id="absent", since="30d").status_code == 404


def test_the_filters_suggest_every_project_and_model_of_the_chosen_time(harnez, client):
    for number, folder in enumerate(("one/api", "two/api")):
        (harnez.home / folder / "issues").mkdir(parents=True)
        Agent(ago=50 * DAY, cwd=harnez.home / folder, model=f"old-{number}").runs("ls")
    models = [f"model-{number:02}" for number in range(40)]
    for model in models:
        Agent(model=model).call("Read")

    def offered(key, **query):
        options = re.search(
            f'id="{key}-values">(.*)</datalist>', get(client, "/calls", **query).text
        )
        return re.findall('value="([^"]*)"', options[1])

    assert offered("model", model="old-0") == [*models, "old-0", "old-1"]
    assert (offered("model", since="7d"), offered("project", since="7d")) == (models, ["myproject"])
    projects = offered("project")
    counts = [found(client, f"/calls?project={value}&token={TOKEN}") for value in projects]
    assert (projects[2], counts) == ("myproject", [1, 1, 40])
    assert f"api ({projects[0]})" in get(client, "/sessions").text.partition("<tbody>")[2]


def test_a_failure_without_error_text_says_why(harnez, client):
    harnez.shell("echo broken >&2; exit 3")
    Agent().fails("make", None)
    reasons = {"make": "The call printed none"}
    for call in harnez.calls():
        reason = reasons.get(call["program"], "harnez exec leaves a command")
        assert reason in text_of(get(client, "/call", id=call["id"]))
        assert reason in text_of(get(client, "/failure", id=call["signature"]))


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("cd ~/work/shop && pytest -q", "… pytest -q"),
        ('cd "/my shop"; make', "… make"),
        ("cd shop\nmake", "… make"),
        ("cd shop", "cd shop"),
        ("ls\nmake\n", "ls ↵ make"),
        ("cd $(rm x) && make", "cd $(rm x) && make"),
        ("make && cd shop && ls", "make && cd shop && ls"),
    ],
)
def test_a_list_leaves_out_only_a_plain_cd_in_front_of_a_command(command, shown):
    assert short_command(command) == shown


def test_projects_of_one_name_are_told_apart_and_a_ticket_has_its_own_projects_link(harnez, client):
    ids = []
    for top in "ab":
        link = f'[tickets]\nlink = "https://{top}.example.com/{{ticket}}?x&y"\n'
        folder = harnez.write(f"../{top}/api/.harnez/config.toml", link).parent.parent
        line = {"command": "make", "exit_code": 2, "cwd": str(folder), "ticket": f"{top}x-12"}
        harnez.ok("record", input=json.dumps(line))
        ids.append(find_project(str(folder)).id)
    assert all(f"api ({each})" in text_of(get(client, "/compare")) for each in ids)
    assert 'href="https://b.example.com/BX-12?x&amp;y"' in get(client, "/ticket", id="BX-12").text
