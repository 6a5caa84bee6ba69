"""`harnez lessons`."""

import click

from harnez.cli import lessons_calls, lessons_ship, lessons_write


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder,
    commands=[
        lessons_write.observe,
        lessons_calls.sweep,
        lessons_write.add,
        lessons_write.compact,
        lessons_ship.build,
        lessons_ship.link,
        lessons_ship.skill,
        lessons_ship.check,
        lessons_ship.deliver,
        lessons_ship.status,
        lessons_calls.effect,
    ],
)
def lessons() -> None:
    """Turn corrections into rules, and measure whether they work.

    \b
    Example:
      harnez lessons observe "Run the tests with uv run pytest"
      harnez lessons sweep --accept
      harnez lessons status
    """
