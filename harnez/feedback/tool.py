"""The `<product>_feedback` tool for someone's MCP server."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from harnez.feedback.constants import MAX_CONTEXT_CHARS, MAX_SUMMARY_CHARS, Kind, Severity
from harnez.feedback.sender import GetAuthToken, NotSent, Sender
from harnez.redact import redact

_DESCRIPTION = (
    "Send feedback to the makers of {product}. Call this when the operator signals friction: they "
    'say that something is broken, confusing, slow or missing ("this is weird", "why can\'t I…"), '
    "or they work around a tool. Call it once for each problem, then give them the id. Leave out "
    "personal data: no email address, phone number, SSN, URL with a query string, or HTML."
)


def create_feedback_tool(
    api_base_url: str, product_name: str, get_auth_token: GetAuthToken, *, timeout: float = 10.0
) -> Callable[..., Awaitable[dict[str, str]]]:
    """Return an async function, named and described, for `server.add_tool(...)`.

    `get_auth_token()`, sync or async, gives the JWT of the operator whose call is being served.
    """
    sender = Sender(api_base_url, product_name, get_auth_token)

    async def tool(
        summary: Annotated[str, Field(max_length=MAX_SUMMARY_CHARS, description="One line.")],
        context: Annotated[
            str,
            Field(max_length=MAX_CONTEXT_CHARS, description="What they tried, expected and got."),
        ] = "",
        kind: Kind = "bug",
        severity: Severity = "medium",
        tool_name: Annotated[str | None, Field(description="The tool that it is about.")] = None,
        error_code: Annotated[str | None, Field(description="The code of its error.")] = None,
    ) -> dict[str, str]:
        written = {"summary": summary, "context": context}
        sent = {name: redact(text) for name, text in written.items()}
        try:
            feedback_id = await sender.send(
                timeout,
                summary=sent["summary"][:MAX_SUMMARY_CHARS],
                context=sent["context"][:MAX_CONTEXT_CHARS],
                kind=kind,
                severity=severity,
                tool_name=tool_name or None,
                error_code=error_code or None,
            )
        except NotSent as failure:
            outcome = "may not have been" if failure.maybe_stored else "was not"
            raise ToolError(f"The feedback {outcome} filed: {failure}") from failure
        answer = {"feedback_id": feedback_id}
        if changed := [name for name in written if sent[name] != written[name]]:
            answer["warning"] = f"What looked like a secret was redacted in: {', '.join(changed)}."
        return answer

    tool.__name__ = tool.__qualname__ = sender.tool_name
    tool.__doc__ = _DESCRIPTION.format(product=product_name)
    return tool
