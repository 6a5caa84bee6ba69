"""`harnez install git` and `harnez uninstall git`."""

import click
from click.core import ParameterSource

from harnez.core.errors import HarnezError, Instruction
from harnez.core.project import find_project
from harnez.core.text import printable

GIT = "git"


def install_git_hooks(dry_run: bool) -> None:
    from harnez.checks.git_hooks import plan_install
    from harnez.core import installation

    _refuse_agent_options()
    changes = plan_install(find_project(), installation.SCRIPT)
    for change in changes:
        if not dry_run:
            change.apply()
        click.echo(printable(f"git: {change.path} {change.summary}"))
    if not changes:
        click.echo("git: the hooks are up to date.")
    click.echo("Nothing was changed." if dry_run else "See what they will say: harnez check")


def uninstall_git_hooks() -> None:
    from harnez.checks.git_hooks import plan_uninstall

    _refuse_agent_options()
    changes = plan_uninstall(find_project())
    for change in changes:
        change.apply()
        click.echo(printable(f"git: {change.path} {change.summary}"))
    if not changes:
        click.echo("git: harnez is not in this repository's hooks.")


def _refuse_agent_options() -> None:
    context = click.get_current_context()
    problem = "this is for agents, and git's hooks belong to one repository. Leave it out."
    given = [
        Instruction(f"{context.command_path} {GIT}", option.opts[0], problem)
        for option in context.command.params
        if isinstance(option, click.Option)
        and option.name not in ("dry_run", "yes")
        and context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
        and (option.name, context.params.get("scope")) != ("scope", "project")
    ]
    if given:
        raise HarnezError(*given, exit_code=2)
