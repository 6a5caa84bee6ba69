import asyncio
import contextvars
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Annotated
from uuid import uuid4

import pytest
from mcp import Client
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.shared.exceptions import MCPError
from mcp.types import CallToolResult, TextContent
from pydantic import Field

from harnez.feedback import (
    create_feedback_app,
    create_feedback_tool,
    default_classifier,
    wrap_with_feedback,
)
from tests.feedback.service import SECRET, MemoryStorage, serving, token

CLASSIFIER = partial(
    default_classifier,
    user_facing_error_codes={"NOT_FOUND", "BOTH", -32602},
    infra_noise_error_codes={"TIMEOUT", "BOTH"},
)
RETURNED = {"error": "No such invoice", "code": "NOT_FOUND"}


class CodedError(Exception):
    def __init__(self, message="No such invoice", *, code="NOT_FOUND"):
        super().__init__(message)
        self.code = code


class CodedToolError(CodedError, ToolError):
    pass


@dataclass
class Outcome:
    code: str
    error: str


@pytest.fixture(scope="module")
def running():
    storage = MemoryStorage()
    app = create_feedback_app(audience="billing", key=SECRET, storage=storage, rate_limit=1000)
    with serving(app) as url:
        yield url, storage.entries


@pytest.fixture
def entries(running):
    running[1].clear()
    return running[1]


@pytest.fixture
def wrap(running):
    options = {
        "api_base_url": running[0],
        "product_name": "billing",
        "get_auth_token": token,
        "classifier": CLASSIFIER,
        "session_id": str(uuid4()),
        "timeout": 60,
    }
    return lambda handler, name="total", **more: wrap_with_feedback(name, handler, **options | more)


def giving(outcome, is_async=False):
    def total():
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def later():
        return total()

    return later if is_async else total


async def seen_by_the_model(tool, name="total", **arguments):
    server = MCPServer("billing", log_level=None)
    server.add_tool(tool, name)
    async with Client(server) as client:
        try:
            result = await client.call_tool(name, arguments)
        except MCPError as error:
            return str(error)
    return "\n".join(block.text for block in result.content)


def error_result(text="No such invoice", **fields):
    return CallToolResult(content=[TextContent(text=text)], is_error=True, **fields)


@pytest.mark.anyio
@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(
    "outcome",
    [
        CodedError(),
        CodedToolError(),
        MCPError(-32602, "No such invoice"),
        RETURNED,
        {"ok": False, "error": {"code": "NOT_FOUND", "message": "No such invoice"}},
        {"isError": True, "code": "NOT_FOUND", "content": [{"text": "No such invoice"}]},
        error_result(structured_content={"code": "NOT_FOUND"}),
        error_result('{"code": "NOT_FOUND", "message": "No such invoice"}'),
        Outcome("NOT_FOUND", "No such invoice"),
    ],
)
async def test_the_model_sees_the_error_and_its_feedback_id(wrap, entries, outcome, is_async):
    text = await seen_by_the_model(wrap(giving(outcome, is_async)))
    (entry,) = entries
    assert all(part in text for part in ("No such invoice", "feedback_id", entry.id))
    assert (entry.product, entry.tool_name, entry.body) == ("billing", "total", "No such invoice")
    assert entry.error_code in ("NOT_FOUND", "-32602")


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ({"error": "mfa_required"}, "mfa_required"),
        ({"error": "mfa_required", "error_description": "Enter a code"}, "Enter a code"),
        ({"ok": False, "error_code": "mfa_required", "message": "Enter a code"}, "Enter a code"),
        ({"success": False, "errorCode": "mfa_required"}, ""),
        ({"error": "Forbidden", "error_code": "mfa_required"}, "Forbidden"),
        (error_result('{"error": "mfa_required"}'), "mfa_required"),
    ],
)
def test_the_code_may_be_in_error_or_error_code(wrap, entries, outcome, message):
    result = wrap(giving(outcome), classifier=lambda code, tool: code == "mfa_required")()
    (entry,) = entries
    assert (entry.error_code, entry.body, entry.id in str(result)) == (
        "mfa_required",
        message,
        True,
    )


@pytest.mark.parametrize(
    "outcome", [{"error": "No such invoice"}, {"ok": True, "error_code": "E1"}]
)
def test_a_sentence_is_no_code_and_a_code_alone_is_no_error(wrap, entries, outcome):
    assert wrap(giving(outcome), classifier=lambda code, tool: True)() is outcome
    assert entries == []


def test_a_raised_error_keeps_its_class_and_the_original_is_not_changed(wrap, entries):
    original = CodedError()
    with pytest.raises(CodedError) as caught:
        wrap(giving(original))()
    assert (caught.value.code, caught.value.feedback_id) == ("NOT_FOUND", entries[0].id)
    assert (str(original), vars(original)) == ("No such invoice", {"code": "NOT_FOUND"})


@pytest.mark.anyio
async def test_the_tools_schema_and_arguments_are_unchanged(wrap):
    async def total(start: Annotated[int, Field(alias="from")], ctx: Context, n: int = 2) -> int:
        """Add up."""
        return start + n + (ctx is None)

    bare, wrapped = (MCPServer("billing", log_level=None) for _ in range(2))
    bare.add_tool(total)
    wrapped.add_tool(wrap(total))
    assert await wrapped.list_tools() == await bare.list_tools()
    assert await seen_by_the_model(wrap(total), **{"from": 40}) == "42"


@pytest.mark.parametrize(
    "outcome",
    [
        "fine",
        {"code": "NOT_FOUND", "error": None},
        *({**RETURNED, "code": code} for code in ("TIMEOUT", "BOTH", "UNKNOWN", None, [])),
    ],
)
def test_successes_noise_and_unknown_codes_come_back_untouched(wrap, entries, outcome):
    assert wrap(giving(outcome))() is outcome
    assert entries == []


def test_the_feedback_tool_and_skipped_tools_are_not_wrapped(wrap):
    handler = giving(RETURNED)
    assert wrap(handler, "billing_feedback") is wrap(handler, skip_tool_names=["total"]) is handler


@pytest.mark.parametrize(
    "mistake",
    [
        {"api_base_url": "127.0.0.1:8787"},
        {"product_name": " "},
        {"get_auth_token": "a token"},
        {"classifier": giving(False, is_async=True)},
    ],
)
def test_a_mistake_in_the_arguments_is_named_at_start_up(wrap, mistake):
    with pytest.raises((TypeError, ValueError), match=next(iter(mistake))):
        wrap(giving(RETURNED), **mistake)


def test_the_tools_of_a_session_share_the_cap_across_threads(wrap, entries):
    tools = [wrap(giving(RETURNED), f"tool{n}") for n in range(12)]
    with ThreadPoolExecutor(12) as pool:
        results = list(pool.map(lambda tool: tool(), tools))
    assert (len(entries), sum(result is RETURNED for result in results)) == (3, 9)


@pytest.mark.anyio
@pytest.mark.parametrize("is_async", [False, True])
async def test_each_session_has_its_own_cap_and_token(wrap, entries, is_async):
    operator = contextvars.ContextVar("operator")

    async def get_auth_token():
        return token(email=operator.get())

    options = {"session_id": operator.get, "get_auth_token": get_auth_token, "cap": 2}
    tool = wrap(giving(RETURNED, is_async), **options)

    async def call_as(email):
        operator.set(email)
        return await tool() if is_async else tool()

    emails = [f"{name}{is_async}@example.com" for name in "ab"]
    await asyncio.gather(*map(call_as, emails * 5))
    assert sorted(entry.reported_by for entry in entries) == sorted(emails * 2)


@pytest.mark.anyio
@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("state", ["down", "silent"])
async def test_the_original_comes_back_when_the_endpoint_is_away(wrap, state, is_async):
    original = CodedError()
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if state == "silent":
            port.listen()
        url = f"http://127.0.0.1:{port.getsockname()[1]}"
        tool = wrap(giving(original, is_async), api_base_url=url, timeout=0.2)
        with pytest.raises(CodedError) as caught:
            await tool() if is_async else tool()
    assert caught.value is original


def test_a_refused_post_or_a_broken_callback_costs_neither_the_call_nor_the_cap(wrap, entries):
    faults = [
        {"get_auth_token": lambda: token(aud="shipping")},
        {"get_auth_token": lambda: None},
        {"get_auth_token": lambda: 1 / 0},
        {"classifier": lambda code, tool: 1 / 0},
    ]
    assert all(wrap(giving(RETURNED), cap=1, **fault)() is RETURNED for fault in faults)
    assert wrap(giving(RETURNED), cap=1)()["feedback_id"] == entries[0].id


def test_what_is_captured_is_scrubbed_and_what_the_model_sees_is_not(wrap, entries):
    said = "<p>a@example.com, 415-555-0132, 000-12-3456</p> https://example.com/a?t=1 " * 300
    assert wrap(giving({**RETURNED, "error": said}))()["error"] == said
    assert entries[0].body.startswith("[email], [phone], [ssn]  https://example.com/a ")


@pytest.mark.anyio
async def test_the_feedback_tool_files_or_says_what_to_take_out(running, entries):
    tool = create_feedback_tool(running[0], "Acme Billing", token)
    assert "operator signals friction" in tool.__doc__
    call = partial(seen_by_the_model, tool, "acme_billing_feedback")
    assert tool.__name__ == "acme_billing_feedback"
    assert "holds an email address" in await call(summary="Ask a@example.com")
    text = await call(summary="Too slow", kind="improvement")
    assert [(entry.id in text, entry.kind) for entry in entries] == [(True, "improvement")]
    assert "redacted" not in text
    assert "redacted in: context" in await call(summary="Off", context="--password " + "hunter2")


@pytest.mark.anyio
@pytest.mark.parametrize("field", ["tool_name", "error_code"])
async def test_the_feedback_tool_sends_no_secret_in_a_name(running, entries, field):
    tool = create_feedback_tool(running[0], "Acme Billing", token)
    names = {"tool_name": "mcp__billing__invoice_total", "error_code": "E_NOT_FOUND_404"}
    answer = await tool("Refused", **names | {field: "login --password " + "hunter2"})
    assert answer["warning"].endswith(f"redacted in: {field}.")
    stored = entries[0].model_dump(include=set(names))
    assert stored == names | {field: "login --password [REDACTED]"}


def test_importing_the_package_is_light_and_a_sender_never_loads_the_endpoint(harnez):
    script = """
import sys, harnez.feedback as feedback
print(*{"mcp", "pydantic", "starlette"} & set(sys.modules))
feedback.wrap_with_feedback, feedback.create_feedback_tool
print(*{"harnez.feedback.endpoint", "duckdb", "yaml"} & set(sys.modules))
"""
    assert harnez.call(sys.executable, "-c", script).stdout == "\n\n"
