"""`harnez record`."""

import sys

import click

from harnez.core.errors import HarnezError, Instruction, warn

_MAX_SHOWN = 20


@click.command()
@click.option("--agent", metavar="NAME", default="custom", help="For lines that name no agent.")
@click.option("--session", metavar="S", help="For lines that name no session.")
def record(agent: str, session: str | None) -> None:
    """Record the calls of any agent framework, from JSON Lines on stdin.

    Each line is stored as it arrives; `harnez schema record` gives its fields. A bad line is
    reported and skipped, and the exit status is then 1.

    \b
    Example:
      echo '{"tool": "search", "error": "index not found"}' | harnez record --agent mybot
    """
    from harnez.record.lines import record_lines

    if sys.stdin is None or sys.stdin.isatty():
        problem = "there is no input. Pipe calls in, one JSON object a line; see --help."
        raise HarnezError(Instruction("harnez record", "stdin", problem), exit_code=2)
    skipped = 0
    for instruction in record_lines(sys.stdin.buffer, agent, session):
        skipped += 1
        if skipped <= _MAX_SHOWN:
            warn(instruction)
    if skipped > _MAX_SHOWN:
        problem = f"{skipped} lines in all were not stored. Fix them and send them again."
        raise HarnezError(Instruction("harnez record", "stdin", problem))
    if skipped:
        sys.exit(1)
