"""`harnez install` and `harnez uninstall`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from harnez.cli.stdin import is_terminal
from harnez.core import launcher
from harnez.core.durations import format_duration, parse_duration
from harnez.core.errors import HarnezError, Instruction, as_harnez_error, warn
from harnez.core.project import find_project
from harnez.core.text import counted, printable, quoted
from harnez.hosts import HOSTS, adapter

if TYPE_CHECKING:
    from harnez.hosts.base import Host
    from harnez.install.plan import Plan

GIT = "git"
_REWRITE_WARNING = (
    "On the rewrite route the host's permission rules see `… harnez exec …` in place of a\n"
    "command, so allowed commands will ask again. Allowing the wrapper allows every command\n"
    "that no deny or ask rule could match. The others are not wrapped, and have no time limit."
)
_host_argument = click.argument(
    "host_id",
    metavar="[HOST]",
    required=False,
    type=click.Choice([*HOSTS, GIT], case_sensitive=False),
)
_SCOPES = click.Choice(["user", "project"], case_sensitive=False)


@click.command(epilog=f"HOST is one of: {', '.join(HOSTS)}; or git, to check each commit.")
@_host_argument
@click.option(
    "--route",
    type=click.Choice(["shell", "observe", "rewrite"], case_sensitive=False),
    help="How shell calls reach harnez; by default the safest that the host has.",
)
@click.option("--scope", type=_SCOPES, default="user", help="For you (default) or this project.")
@click.option("--timeout", metavar="D", help="Set your own time limit for commands; 0 is none.")
@click.option("--allow-rate", is_flag=True, help="Let `harnez rate` run without a prompt.")
@click.option("--mcp", is_flag=True, help="Also register harnez's MCP server.")
@click.option("--any-version", is_flag=True, help="Install though the client looks too old.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing.")
def install(
    host_id: str | None,
    route: str | None,
    scope: str,
    timeout: str | None,
    allow_rate: bool,
    mcp: bool,
    any_version: bool,
    dry_run: bool,
    yes: bool,
) -> None:
    """Add harnez's hooks to an agent; without HOST, to each one found.

    \b
    Example:
      harnez install claude-code --allow-rate --timeout 5m
    """
    if host_id == GIT:
        _change_git_hooks(is_install=True, dry_run=dry_run)
        click.echo("Nothing was changed." if dry_run else "See what they will say: harnez check")
        return
    from harnez.install.plan import Plan, install_lock
    from harnez.install.preconditions import supported_hosts, too_old_for_route

    versions = supported_hosts(host_id, any_version=any_version)
    _check_options(host_id, route, timeout)
    can_ask = is_terminal() and not (yes or dry_run)
    if route == "rewrite":
        _confirm_rewrite(can_ask, has_consent=yes or dry_run)
    root = find_project().root if scope == "project" else None
    plans: list[Plan] = []
    errors: list[Instruction] = []
    with install_lock(create_store=not dry_run):
        for host, version in versions.items():
            question = f"Let {host.title} run `harnez rate` without asking you each time?"
            try:
                plan = Plan(host, root, route, with_mcp=mcp)
                if refusal := too_old_for_route(host, plan.route, version):
                    raise HarnezError(refusal)
                if allow_rate or (
                    can_ask and plan.lacks_rate_rule() and click.confirm(question, True)
                ):
                    plan.allow_rate()
                if not dry_run:
                    plan.apply(timeout)
                plans.append(plan)
            except (HarnezError, OSError) as error:
                errors += as_harnez_error(error).instructions
    for plan in plans:
        _print_changes(plan) if dry_run else _print_result(plan)
    if not plans:
        raise HarnezError(*errors)
    _print_limits(plans, timeout, dry_run)
    if any(plan.lacks_rate_rule() for plan in plans) and not (allow_rate and dry_run):
        click.echo("To let the agent run `harnez rate` without a prompt, add --allow-rate.")
    click.echo(
        "Nothing was changed."
        if dry_run
        else "Start a new agent session. Afterwards, run `harnez stats`."
    )
    if errors:
        raise HarnezError(*errors)


def _check_options(host_id: str | None, route: str | None, timeout: str | None) -> None:
    """Refuse bad values. Unless a host is named, `route` is only for the hosts that have it."""
    from harnez.install.time_limit import user_timeout

    if timeout is not None:
        if parse_duration(timeout) is None:
            problem = f'{quoted(timeout)} is not a duration. Use a form like "90s" or "10m", or 0.'
            raise HarnezError(Instruction("harnez install", "--timeout", problem), exit_code=2)
        user_timeout()  # Refuses a file that cannot be edited.
    if host_id and route and route not in (host := adapter(host_id)).routes:
        problem = f"{host.title} has no {route} route. Use {' or '.join(host.routes)}."
        raise HarnezError(Instruction("harnez install", "--route", problem), exit_code=2)


def _confirm_rewrite(can_ask: bool, has_consent: bool) -> None:
    click.echo(_REWRITE_WARNING)
    if not has_consent and not (can_ask and click.confirm("Use it anyway?")):
        problem = (
            "rewrite needs your consent. Add --yes, or leave --route out; nothing has changed."
        )
        raise HarnezError(Instruction("harnez install", "--route", problem))


def _print_changes(plan: Plan) -> None:
    settings = plan.settings
    click.echo(f"{plan.host.title}: {settings.path} ({plan.route} route)")
    if not plan.host.has_shim:
        for line in plan.changed_lines():
            click.echo(line)
    elif plan.settings.has_changed:
        click.echo(f"would write {settings.path}")
    if plan.changes_plugin and (plugin := plan.host.install.plugin):
        click.echo(f"would write the plugin {plugin.folder()}, and register its marketplace")
    for path in plan.files:
        click.echo(f"would write {path}")
    if plan.mcp_path:
        click.echo(f"would register the MCP server in {plan.mcp_path}")


def _print_result(plan: Plan) -> None:
    host = plan.host
    verb = "installed in" if plan.settings.has_changed or plan.changes_plugin else "up to date in"
    click.echo(f"{host.title}: {verb} {plan.settings.path} ({plan.route} route)")
    if plugin := host.install.plugin:
        click.echo(f"{host.title}: the plugin {plugin.id} is in {plugin.folder()}")
    if plan.mcp_path:
        click.echo(f"{host.title}: MCP server registered in {plan.mcp_path}")
    # An editor may bring its own copy, and a project's settings reach other people's.
    needed = host.install.min_version_for_shell if plan.route == "shell" else None
    click.echo(f"These hooks need {host.title} {needed or host.install.min_version} or later.")
    if plan.install.project_root and plugin:
        click.echo("The settings are safe to commit. Each teammate who wants harnez runs this too.")
    elif plan.install.project_root:
        click.echo(host.install.old_client_risk)
    for problem in host.install.warnings(plan.route):
        warn(problem)
    if plan.route == "shell" and host.install.shell_caveat:
        click.echo(f"{host.title}: {host.install.shell_caveat}")
    if host.install.after_install:
        click.echo(host.install.after_install)


def _print_limits(plans: list[Plan], timeout: str | None, dry_run: bool) -> None:
    unlimited = [plan.host for plan in plans if plan.route == "observe"]
    if len(unlimited) < len(plans):
        _print_limit(timeout, [plan.host for plan in plans if plan.host not in unlimited], dry_run)
    for host in unlimited:
        other = next((route for route in host.routes if route != "observe"), None)
        rest = f" on the observe route. `--route {other}` has one" if other else ""
        click.echo(f"{host.title} has no time limit from harnez{rest}.")


def _print_limit(timeout: str | None, hosts: list[Host], dry_run: bool) -> None:
    from harnez.config.load import load_config
    from harnez.install.time_limit import slow_tasks

    loaded = load_config(find_project())
    for problem in loaded.problems:
        warn(problem)
    seconds = parse_duration(timeout) if timeout else loaded.config.exec.timeout
    if seconds:
        verb = "would be" if dry_run else "are now"
        click.echo(
            f"Shell commands {verb} stopped after {format_duration(seconds)}. To give one command "
            "more time, put\nHTO=10m in front. To change the default, run `harnez install "
            "--timeout 10m` (0 is no limit)."
        )
        if slow := slow_tasks(hosts, seconds):
            examples = printable(", ".join(task for task, _ in slow.most_common(3)))
            click.echo(
                f"In your latest sessions, {counted(slow.total(), 'command')} ran longer than that "
                f"and passed: {examples}.\nTo give those more time, run `harnez import`, then "
                "`harnez timeouts --apply` in each project."
            )
    else:
        click.echo(
            f"Shell commands {'would have' if dry_run else 'have'} no time limit from harnez."
        )


@click.command()
@_host_argument
@click.option("--scope", type=_SCOPES, help="Only yours, or only this project's; by default both.")
def uninstall(host_id: str | None, scope: str | None) -> None:
    """Remove all that `harnez install` added. Recorded calls stay.

    Files that a project's git tracks change only with --scope project. A repository's git
    hooks go only with `harnez uninstall git`.

    \b
    Example:
      harnez uninstall claude-code
    """
    if host_id == GIT:
        _change_git_hooks(is_install=False)
        return
    from harnez.install.plan import install_lock
    from harnez.install.uninstall import uninstall_hosts

    with install_lock(create_store=False):
        result = uninstall_hosts(host_id, scope)
    for host, path in result.removed:
        click.echo(f"{host.title}: removed from {path}")
    for host, path in result.kept:
        plugin = host.install.plugin  # It stays for as long as another project has it.
        is_off = plugin and not plugin.is_registered()
        effect = "it is off for you" if is_off else "its hooks still run"
        click.echo(
            f"{host.title}: git tracks {path}, so harnez stays in it; {effect}. To remove it for "
            f"everyone, run `harnez uninstall {host.id} --scope project`."
        )
    if result.has_stopped_daemon:
        click.echo("The daemon has stopped.")
    if result.removed:
        click.echo(
            "In a session that is still open, recording and tips may go on until you restart it,\n"
            "and a command that is running keeps its time limit. Recorded calls stay."
        )
    if not (result.removed or result.errors or result.kept):
        click.echo("harnez is not installed here.")
    if result.errors:
        raise HarnezError(*result.errors)


def _change_git_hooks(*, is_install: bool, dry_run: bool = False) -> None:
    from harnez.checks import git_hooks

    _refuse_agent_options()
    if is_install:
        changes = git_hooks.plan_install(find_project(), launcher.SCRIPT)
        if_none = "the hooks are up to date"
    else:
        changes = git_hooks.plan_uninstall(find_project())
        if_none = "harnez is not in this repository's hooks"
    for change in changes:
        if not dry_run:
            change.apply()
        click.echo(printable(f"git: {change.path} {change.summary}"))
    if not changes:
        click.echo(f"git: {if_none}.")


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
