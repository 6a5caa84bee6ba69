"""`harnez lessons`."""

import click

from harnez.cli import lessons_analyse, lessons_publish, lessons_write


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder,
    commands=[
        lessons_write.observe,
        lessons_analyse.sweep,
        lessons_write.add,
        lessons_write.compact,
        lessons_publish.build,
        lessons_publish.link,
        lessons_publish.skill,
        lessons_publish.check,
        lessons_publish.deliver,
        lessons_publish.status,
        lessons_analyse.effect,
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
