import subprocess
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters

from tests.docs import examples
from tests.feedback.service import OPERATOR, SECRET, token
from tests.scratch import CHECKOUT


@pytest.fixture
def endpoint(harnez):
    flags = ("--audience", "billing", "--key-file", harnez.write("key", f"{SECRET}\n"))
    with harnez.start("feedback", "serve", *flags, "--port", 0, stdout=subprocess.PIPE) as process:
        url = process.stdout.readline().split()[-1]
        try:
            assert httpx2.post(url, timeout=60).status_code == 401  # It has started.
            yield url
        finally:
            process.terminate()


@pytest.fixture
def example(harnez):
    """The example server, with timeouts that a busy machine cannot reach."""
    text = (CHECKOUT / "examples/billing_server.py").read_text()
    patient = text.replace("connection = {", 'connection = {"timeout": 60,')
    assert patient != text
    return harnez.write("examples/billing_server.py", patient)


@pytest.mark.anyio
async def test_a_tools_error_and_an_operators_remark_reach_the_list(harnez, endpoint, example):
    server = StdioServerParameters(
        command=sys.executable,
        args=[str(example)],
        env={**harnez.env, "BILLING_API_URL": endpoint, "BILLING_TOKEN": token()},
    )
    async with Client(server) as client:
        remark = await client.call_tool("billing_feedback", {"summary": "No currency"})
        failed = await client.call_tool("invoice_total", {"number": "INV-9"})
    rows = {row["summary"]: row for row in harnez.json("feedback", "list")}
    captured = rows["invoice_total failed with NOT_FOUND: No invoice INV-9. Ask [email]."]
    assert failed.is_error
    assert failed.content[0].text.endswith(f"(feedback_id: {captured['id']})")
    assert captured["reported_by"] == OPERATOR
    assert remark.structured_content == {"feedback_id": rows["No currency"]["id"]}


def test_the_python_examples_of_the_docs_run(harnez, endpoint, example):
    env = {"HARNEZ_JWT_KEY": SECRET, "BILLING_API_URL": endpoint}
    script = "\n".join(examples("reference/feedback-for-mcp-servers.md", "python"))
    done = harnez.call(sys.executable, "-c", script, env=env)
    assert (done.returncode, "(feedback_id: fb_" in done.stdout) == (0, True), done.stderr
