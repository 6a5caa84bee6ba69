"""`harnez init` and `harnez generate`."""

from typing import Any

import click

from harnez.cli.stdin import is_terminal
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.project import find_project

_POLICIES = {
    "human-gate": "the agent asks you first, and writes nothing unasked",
    "direct-to-feedback": "the agent files an entry in the feedback folder",
    "direct-to-github": "the agent opens a GitHub issue",
}


class _YesOrNo(click.Choice[str]):
    _SYNONYMS = {"y": "true", "yes": "true", "n": "false", "no": "false"}

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        word = str(value).strip().lower()
        return super().convert(self._SYNONYMS.get(word, word), param, ctx)


_AUTH = _YesOrNo(["true", "false", "unknown"])


@click.command()
@click.option(
    "--policy",
    type=click.Choice(list(_POLICIES), case_sensitive=False),
    help="What an agent does with a finding. direct-to-github needs GitHub auth true.",
)
@click.option(
    "--github-auth",
    type=_AUTH,
    help="Whether the agent can use gh; yes and no work too.",
)
@click.option("--yes", "-y", is_flag=True, help="Ask nothing; take the defaults.")
def init(policy: Any, github_auth: str | None, yes: bool) -> None:
    """Choose how agents report what they find, and write it into their instructions.

    On a second run, the earlier answers are the defaults.

    \b
    Example:
      harnez init --policy direct-to-feedback --yes
    """
    from harnez.config.schema import GITHUB_AUTH
    from harnez.feedback.settings import FeedbackSettings, missing_for_github
    from harnez.feedback.setup import detect_auth, refuse_broken_config, save_answers

    settings = FeedbackSettings.at_root(find_project())
    refuse_broken_config(settings)
    asking = not yes and is_terminal()
    if not github_auth:
        answered = "feedback.github_auth" in settings.sources
        suggested = str(
            settings.configured.github_auth if answered else detect_auth(settings)
        ).lower()
        question = "Does the agent have GitHub auth?"
        github_auth = _ask(question, _AUTH, suggested) if asking else suggested
    auth = GITHUB_AUTH[github_auth]
    if not policy:
        lacking = missing_for_github(auth, settings.tracker)
        offered = [name for name in _POLICIES if not (lacking and name == "direct-to-github")]
        policy = (
            settings.configured.policy if settings.configured.policy in offered else "human-gate"
        )
        if asking:
            click.echo("\n".join(f"  {name:20}{_POLICIES[name]}" for name in offered))
            policy = _ask(
                "Which feedback policy?", click.Choice(offered, case_sensitive=False), policy
            )
    changed = save_answers(settings, policy, auth)
    click.echo(f"The policy is {policy}: {_POLICIES[policy]}.")
    for name in changed:
        click.echo(f"Wrote {name}")
    if policy == "direct-to-github" and not settings.tracker:
        problem = "there is no remote to file issues at. Add one, then run `harnez init` again."
        warn(Instruction("harnez init", "feedback.tracker", problem))
    click.get_current_context().invoke(generate)


def _ask(question: str, choice: click.Choice[str], default: str) -> str:
    return str(click.prompt(question, default, type=choice, prompt_suffix=" "))


@click.command()
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if a file is out of date.")
def generate(check: bool) -> None:
    """Bring the harnez block in the agents' instructions files up to date.

    The files are AGENTS.md, CLAUDE.md, .cursor/rules/harnez.mdc and
    .github/copilot-instructions.md, and GEMINI.md and QWEN.md where that host is used. One that
    imports @AGENTS.md gets no block of its own. Text outside the markers stays as it is.

    \b
    Example:
      harnez generate
      harnez generate --check
    """
    from harnez.feedback import instructions_files
    from harnez.feedback.settings import FeedbackSettings

    settings = FeedbackSettings.at_root(find_project())
    if settings.policy_problem:
        warn(settings.policy_problem)
    if check:
        problems, changes = instructions_files.stale_blocks(settings), []
    else:
        plan = instructions_files.generate(settings)
        problems, changes = plan.broken, list(plan.changes)
        for skipped in plan.skipped:
            warn(skipped)
    for name in changes:
        click.echo(f"Wrote {name}")
    if problems:
        raise HarnezError(*problems)
    if not changes:
        click.echo("The instructions files are up to date.")
