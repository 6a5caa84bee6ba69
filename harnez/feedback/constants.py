"""The values and limits that entries, the endpoint and its clients share."""

from typing import Literal

Kind = Literal["bug", "improvement", "question"]
Severity = Literal["low", "medium", "high", "critical"]
Status = Literal["open", "acknowledged", "resolved", "wontfix"]

ROUTE = "/api/feedback"
LOOPBACK = ("localhost", "127.0.0.1", "::1")

MAX_SUMMARY_CHARS = 500
MAX_NAME_CHARS = 300
MAX_CONTEXT_CHARS = 10_000
# With its heading, a body still fits in a GitHub issue.
MAX_BODY_CHARS = 60_000


def one_line(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())
