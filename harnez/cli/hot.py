"""Help and completion for `exec`, `rate` and `hook`, which read their own arguments."""

import sys

import click

from harnez.__main__ import run_hot
from harnez.hosts import HOSTS


class _Hot(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args != ["--help"] and not ctx.resilient_parsing:
            sys.stdout.flush()
            run_hot([self.name or "", *args], debug="--debug" in sys.argv[1:2])
            args = ["--help"]
        return super().parse_args(ctx, args)


@click.command("exec", cls=_Hot)
@click.option("--timeout", metavar="D", help="The time limit, unless HTO sets one; 0 is none.")
@click.option("--background", is_flag=True, help="No time limit, unless HTO or --timeout sets one.")
@click.option("--expect-failure", is_flag=True, help="A failure is expected, and is not counted.")
@click.option("--ticket", metavar="T", help="The ticket that the call is for.")
@click.option("--session", metavar="S", help="The session that the call belongs to.")
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
def exec_() -> None:
    """Run a command under a time limit, and record how it ended.

    The exit status is the command's own, or 124 after a timeout, or 125 when a flag or marker is
    wrong. The limit is 60s unless HTO=, --timeout or exec.timeout in the config sets another.

    \b
    Example:
      harnez exec -- HTO=10m make test
    """


@click.command(cls=_Hot)
@click.argument("tool")
@click.argument("score")
@click.argument("summary")
@click.argument("ticket", required=False)
@click.option("--call", metavar="ID", help="The call to rate; replaces its earlier rating.")
@click.option("--session", metavar="S", help="The session that the rating belongs to.")
@click.option("--ok", is_flag=True, help="Rate nothing; only note that all is well.")
def rate() -> None:
    """Score a call that went wrong: 1 useless, 3 partial, 5 flawless.

    TOOL is a tool or program; the rating goes to its latest unrated failure. TICKET is a name,
    number or path in issues/, and is the session's last one unless given.

    \b
    Example:
      harnez rate Grep 1 "search missed the target, wrong file" myproject/117-rate-command
    """


@click.command(cls=_Hot)
@click.argument("host", type=click.Choice(list(HOSTS)))
@click.option("--route", help="The route that was installed.")
def hook() -> None:
    """Answer a host's hook, whose payload is on stdin. Always exits 0.

    `harnez install` sets this up; there is no need to run it by hand.

    \b
    Example:
      harnez hook claude-code < payload.json
    """
