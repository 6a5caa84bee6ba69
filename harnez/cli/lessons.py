"""`harnez lessons`."""

import click

from harnez.cli import lessons_analyse, lessons_publish, lessons_rules, lessons_write


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder,
    commands=[
        lessons_rules.learn,
        lessons_rules.list_rules,
        lessons_rules.retire,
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
    """Turn failures and corrections into rules, and measure whether they work.

    \b
    Example:
      harnez lessons learn "No module named" "Run the tests with uv run pytest."
      harnez lessons sweep --since 7d
      harnez lessons list
    """
