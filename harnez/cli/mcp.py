"""`harnez mcp`."""

import click


@click.command()
def mcp() -> None:
    """Serve feedback, rating and reports to an agent, as MCP tools over stdio.

    The agent's host runs this, once it is registered there.

    \b
    Example:
      harnez install --mcp  # has each agent start `harnez mcp`
    """
    from harnez.mcp_server import create_server

    create_server().run()
