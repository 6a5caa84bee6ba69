"""`harnez install` and `harnez uninstall`."""

import difflib
from typing import TYPE_CHECKING

import click

from harnez.cli.check_hooks import GIT, install_git_hooks, uninstall_git_hooks
from harnez.cli.stdin import is_terminal
from harnez.durations import format_duration, parse_duration
from harnez.hosts import HOSTS, adapter
from harnez.instruction import Instruction, Refusal, quoted, warn
from harnez.project import find_project

if TYPE_CHECKING:
    from harnez.install.hosts import Plan

_REWRITE_WARNING = (
    "On the rewrite route the host's permission rules see `… harnez exec …` in place of each\n"
    "command. Allowed commands will ask again, and once you allow the wrapper, commands that\n"
    "your rules deny will run."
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
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing.")
def install(
    host_id: str | None,
    route: str | None,
    scope: str,
    timeout: str | None,
    allow_rate: bool,
    mcp: bool,
    dry_run: bool,
    yes: bool,
) -> None:
    """Add harnez's hooks to an agent's settings; without HOST, to each one found.

    \b
    Example:
      harnez install claude-code --allow-rate --timeout 5m
    """
    if host_id == GIT:
        install_git_hooks(dry_run)
        return
    from harnez.install.hosts import hosts_found, installed_route, plan_install

    if timeout is not None and parse_duration(timeout) is None:
        problem = f'{quoted(timeout)} is not a duration. Use a form like "90s" or "10m", or 0.'
        raise Refusal(Instruction("harnez install", "--timeout", problem), exit_code=2)
    hosts = [adapter(host_id)] if host_id else hosts_found()
    if not hosts:
        problem = f"no agent was found here. Name one: {', '.join(HOSTS)}."
        raise Refusal(Instruction("harnez install", "HOST", problem))
    root = find_project().root if scope == "project" else None
    plans = []
    for host in hosts:
        fitting = route if host_id or route in host.routes else None
        chosen = fitting or installed_route(host, root) or host.routes[0]
        plans.append(plan_install(host, root, chosen, timeout))
        if mcp:
            plans[-1].register_mcp()
    can_ask = is_terminal() and not (yes or dry_run)
    if route == "rewrite":
        _confirm_rewrite(can_ask, is_settled=yes or dry_run)
    for plan in plans:
        question = f"Let {plan.host.title} run `harnez rate` without asking you each time?"
        if allow_rate or (can_ask and plan.can_offer_rate() and click.confirm(question, True)):
            plan.allow_rate()
    for plan in plans:
        _show(plan) if dry_run else _apply(plan)
    if any(plan.record.route != "observe" for plan in plans):
        _announce_limit(timeout)
    if any(plan.can_offer_rate() for plan in plans) and not (allow_rate and dry_run):
        click.echo("To let the agent run `harnez rate` without a prompt, add --allow-rate.")
    click.echo(
        "Nothing was changed." if dry_run else "Start a new agent session; then: harnez stats"
    )


def _confirm_rewrite(can_ask: bool, is_settled: bool) -> None:
    click.echo(_REWRITE_WARNING)
    if not is_settled and not (can_ask and click.confirm("Use it all the same?")):
        problem = (
            "rewrite needs your consent. Add --yes, or leave --route out; nothing has changed."
        )
        raise Refusal(Instruction("harnez install", "--route", problem))


def _show(plan: "Plan") -> None:
    settings = plan.settings
    click.echo(f"{plan.host.title}: {settings.path} ({plan.record.route} route)")
    # No lines of context, since the settings may hold a key.
    lines = difflib.unified_diff(settings.before.splitlines(), settings.json.text.splitlines(), n=0)
    for line in list(lines)[2:]:
        if not line.startswith("@@"):
            click.echo(line)
    for path in plan.files:
        click.echo(f"would write {path}")
    if plan.mcp:
        click.echo(f"would register the MCP server in {plan.mcp.path}")


def _apply(plan: "Plan") -> None:
    plan.apply()
    verb = "installed in" if plan.settings.has_changed else "up to date in"
    click.echo(f"{plan.host.title}: {verb} {plan.settings.path} ({plan.record.route} route)")
    if plan.mcp:
        click.echo(f"{plan.host.title}: MCP server registered in {plan.mcp.path}")
    if plan.host.after_install:
        click.echo(plan.host.after_install)


def _announce_limit(timeout: str | None) -> None:
    from harnez.config.load import load_config

    seconds = (
        parse_duration(timeout) if timeout else load_config(find_project()).config.exec.timeout
    )
    if seconds:
        click.echo(
            f"Shell commands are now stopped after {format_duration(seconds)}. One gets more with "
            "HTO=10m in front;\nall do with `harnez install --timeout 10m` (0 is no limit)."
        )
    else:
        click.echo("Shell commands have no time limit from harnez.")


@click.command()
@_host_argument
@click.option("--scope", type=_SCOPES, help="Only yours, or only this project's; by default both.")
def uninstall(host_id: str | None, scope: str | None) -> None:
    """Remove all that `harnez install` added. Recorded calls stay.

    A repository's git hooks go only with `harnez uninstall git`.

    \b
    Example:
      harnez uninstall claude-code
    """
    if host_id == GIT:
        uninstall_git_hooks()
        return
    from harnez.hosts.installs import load_installs
    from harnez.install import hosts
    from harnez.store.access import catch_up

    try:
        if load_installs():
            catch_up()  # Transcripts are no longer followed afterwards.
    except Exception:
        click.echo("The newest calls could not be read now; `harnez import` gets them.", err=True)
    roots = {"user": None, "project": find_project().root}
    removed = []
    refusals: list[Instruction] = []
    for host in map(adapter, [host_id] if host_id else HOSTS):
        for root in [roots[scope]] if scope else roots.values():
            try:
                if path := hosts.uninstall(host, root):
                    removed.append(f"{host.title}: removed from {path}")
            except Refusal as refusal:
                refusals += refusal.instructions
    if removed or not refusals:
        click.echo("\n".join(removed) or "harnez is not installed here.")
    for left in load_installs():
        if (
            left.removed_at is None
            and left.project_root
            and not scope
            and host_id in (None, left.host)
        ):
            problem = (
                f"harnez is still installed here. Run `harnez uninstall` in {left.project_root}."
            )
            warn(Instruction(left.settings_path, "hooks", problem))
    if refusals:
        raise Refusal(*refusals)
