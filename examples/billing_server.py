"""An MCP server whose operators can give feedback.

docs/reference/feedback-for-mcp-servers.md runs it.

BILLING_API_URL is where `harnez feedback serve` listens, and BILLING_TOKEN the operator's JWT.
"""

import os
from functools import partial

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from harnez.feedback import create_feedback_tool, default_classifier, wrap_with_feedback

INVOICES = {"INV-1": 120.0, "INV-2": 75.5}


class BillingError(ToolError):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def invoice_total(number: str) -> float:
    """Return the total of an invoice."""
    if number not in INVOICES:
        raise BillingError("NOT_FOUND", f"No invoice {number}. Ask billing@example.com.")
    return INVOICES[number]


connection = {
    "api_base_url": os.environ.get("BILLING_API_URL", "http://127.0.0.1:8787"),
    "product_name": "billing",
    "get_auth_token": lambda: os.environ.get("BILLING_TOKEN"),
}
classifier = partial(
    default_classifier,
    user_facing_error_codes={"NOT_FOUND", "INVALID_INPUT"},
    infra_noise_error_codes={"TIMEOUT", "RATE_LIMITED"},
)

server = MCPServer("billing", log_level="WARNING")
server.add_tool(create_feedback_tool(**connection))
server.add_tool(
    wrap_with_feedback(
        "invoice_total",
        invoice_total,
        **connection,
        classifier=classifier,
        session_id="stdio",  # Over stdio, one process serves one session.
    )
)

if __name__ == "__main__":
    server.run()
