import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from harnez.mcp_server import create_server
from tests.feedback.github_mock import TRACKER
from tests.reports.sessions import DAY, Agent
from tests.scratch import BIN

pytestmark = pytest.mark.anyio

BUG = {"kind": "bug", "severity": "high", "summary": "Export drops a row"}


async def call(name, client=None, **arguments):
    """Return a tool's answer, or the text of its error."""
    if client is None:
        async with Client(create_server()) as in_process:
            return await call(name, in_process, **arguments)
    result = await client.call_tool(name, arguments)
    return result.content[0].text if result.is_error else result.structured_content


async def test_over_stdio_the_tools_answer_as_the_commands_do(harnez):
    ticket = harnez.track()
    harnez.configure('[feedback]\npolicy = "direct-to-feedback"')
    env = {**harnez.env, "CLAUDE_CODE_SESSION_ID": "one"}
    harnez.shell("ls missing", env=env)
    server = StdioServerParameters(command=str(BIN / "harnez"), args=["mcp"], env=env)
    async with Client(
        server, client_info=Implementation(name="claude-code", version="1")
    ) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        filed = await call("harnez_feedback", client, **BUG, ticket="117")
        listed = await call("harnez_feedback_list", client, status="open")
        rated = await call("harnez_rate", client, tool="ls", score=1, summary="--ok", ticket="117")
        stats = await call("harnez_stats", client, by="program", since="1d")
        (worst,) = (await call("harnez_failures", client))["rows"]
        one = await call("harnez_failures", client, signature=worst["signature"])
    assert [name.removeprefix("harnez_") for name in names] == [
        "feedback",
        "feedback_list",
        "rate",
        "stats",
        "failures",
        "advise",
    ]
    (entry,) = harnez.json("feedback", "list")
    assert filed["id"] == listed["rows"][0]["id"] == entry["id"]
    assert (entry["reported_by"], entry["ticket"]) == ("claude-code", ticket)
    assert rated == {"message": f"rated ls 1/5 on {ticket}"}
    assert stats["rows"] == harnez.json("stats", "--by", "program")
    assert worst["summaries"] == ["--ok"]
    assert one["rows"] == harnez.json("failures", worst["signature"])
    assert [(row["program"], row["score"]) for row in harnez.calls()] == [("ls", 1)]


async def test_under_the_gate_it_gives_a_draft_and_never_writes(harnez):
    answer = await call("harnez_feedback", **BUG, approved=True)
    assert answer.items() >= {**BUG, "written": False}.items()
    assert list(harnez.project.iterdir()) == []
    harnez.call("sh", "-c", answer["next"].split("`")[1], check=True)
    again = await call("harnez_feedback", **BUG)
    assert again["similar"] == [answer["draft_id"]]
    assert "this report is like" in again["warnings"][0]


async def test_the_model_is_told_when_its_text_was_redacted():
    answer = await call("harnez_feedback", **BUG, body="login --password " + "hunter2")
    assert (answer["redacted"], "hunter2" in str(answer)) == (["body"], False)
    assert "was redacted" in answer["warnings"][0]


async def test_a_failed_gh_is_a_warning_beside_the_stored_entry(harnez, github):
    policy = 'policy = "direct-to-github"\ngithub_auth = true'
    harnez.configure(f'[feedback]\n{policy}\ntracker = "{TRACKER}"')
    assert (await call("harnez_feedback", **BUG))["promoted_github"] == f"{TRACKER}/1"
    github.fault = "down"
    answer = await call("harnez_feedback", **BUG)
    assert (harnez.project / answer["path"]).exists()
    assert "the entry is kept" in answer["warnings"][-1]
    listed = await call("harnez_feedback_list", limit=1)
    assert (len(listed["rows"]), listed["row_count"]) == (1, 2)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("harnez_feedback", {**BUG, "summary": " "}, "summary — it is missing or empty"),
        ("harnez_feedback", {**BUG, "kind": "rant"}, "'bug', 'improvement' or 'question'"),
        ("harnez_rate", {"tool": "ls", "score": 6, "summary": "x"}, "less than or equal to 5"),
        ("harnez_rate", {"tool": "ls", "score": 1, "summary": ""}, "SUMMARY — it is empty"),
        ("harnez_stats", {"since": "lately"}, '"lately" is not a time'),
    ],
)
async def test_bad_input_gets_an_instruction_and_stores_nothing(harnez, name, arguments, message):
    assert message in await call(name, **arguments)
    assert not harnez.store.exists()


async def test_reports_keep_to_this_project(harnez):
    (other := harnez.home / "other").mkdir()
    harnez.shell("ls missing", cwd=other)
    assert (await call("harnez_stats"))["rows"][0]["call_count"] == 0
    assert (await call("harnez_failures"))["rows"] == []
    assert "there is no signature" in await call("harnez_failures", signature="ls")
    assert (await call("harnez_stats", all_projects=True))["rows"][0]["call_count"] == 1


async def test_the_advice_is_this_projects(harnez):
    for folder in (harnez.project, harnez.write(harnez.home / "other/a").parent) * 2:
        Agent(cwd=folder).fails("pytest")
    assert (await call("harnez_advise"))["rows"] == harnez.json("advise", "--here")
    assert len(harnez.json("advise")) == 2


@pytest.mark.parametrize("period", ["day", "week"])
async def test_a_limit_keeps_the_latest_periods(harnez, period):
    Agent(ago=30 * DAY).runs("ls", "pwd")
    Agent().runs("ls")
    answer = await call("harnez_stats", by=period, limit=1)
    assert ([row["call_count"] for row in answer["rows"]], answer["row_count"]) == ([1], 2)
