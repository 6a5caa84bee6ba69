"""`harnez check`. It runs in git's hooks, so each check loads only its own libraries."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

import click

from harnez.cli.output import emit, format_option
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.project import find_project

if TYPE_CHECKING:
    from harnez.checks.settings import CheckResult, CheckSettings
    from harnez.checks.tree import Tree

Check = Callable[[], "CheckResult"]

staged_option = click.option(
    "--staged", is_flag=True, help="Check only what the next commit changes, as it is staged."
)


@click.group(invoke_without_command=True)
@staged_option
@format_option
@click.pass_context
def check(context: click.Context, staged: bool, output_format: str) -> None:
    """Run the project's checks; each violation says how to fix it.

    Without a command, this runs every check that is configured, and those of the config, the
    feedback entries and the lessons. It exits 1 if there is a violation.

    \b
    Example:
      harnez check
      harnez check --staged --format json
    """
    if context.invoked_subcommand:
        given = {"staged": staged, "output_format": output_format}
        context.default_map = {context.invoked_subcommand: given}
        return
    _run(_configured_checks(staged), output_format)


@check.command("commit-msg", short_help="Check a commit message, or a range of commits.")
@click.argument(
    "file", type=click.Path(exists=True, dir_okay=False, allow_dash=True), required=False
)
@click.option("--range", "revisions", metavar="A..B", help="Check these commits instead, as in CI.")
@format_option
def commit_msg(file: str | None, revisions: str | None, output_format: str) -> None:
    """Check the commit message in FILE (- is stdin) against [checks.commit].

    \b
    Example:
      echo "fix: keep the exit status" | harnez check commit-msg -
      harnez check commit-msg --range origin/main..HEAD
    """
    from harnez.checks.commit import check_message, check_range

    tree, settings = _project()
    if file is not None and revisions is None:
        run = partial(check_message, file, tree.project, settings)
    elif revisions is not None and file is None:
        run = partial(check_range, revisions, tree.project, settings)
    else:
        raise click.UsageError("Give a FILE or --range, one of the two.")
    _run({"commit-msg": run}, output_format)


@check.command(short_help="Check front matter against schemas and vocabularies.")
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@staged_option
@format_option
def frontmatter(paths: tuple[str, ...], staged: bool, output_format: str) -> None:
    """Check front matter against the schemas and vocabularies in [[checks.frontmatter]].

    With a PATH, only those files and folders are checked.

    \b
    Example:
      harnez check frontmatter docs
    """
    from harnez.checks.frontmatter import check_frontmatter

    _run({"frontmatter": partial(check_frontmatter, *_project(staged), paths)}, output_format)


@check.command(short_help="Check linked notebook pairs.")
@staged_option
@format_option
def pairs(staged: bool, output_format: str) -> None:
    """Check that linked notebook pairs exist, agree and are staged together.

    \b
    Example:
      harnez check pairs
    """
    _run({"pairs": partial(_check_pairs, *_project(staged))}, output_format)


@check.command("tracking-files", short_help="Find ad-hoc bug lists.")
@staged_option
@format_option
def tracking_files(staged: bool, output_format: str) -> None:
    """Find ad-hoc bug lists, such as bugs.md, at the project's root.

    \b
    Example:
      harnez check tracking-files
    """
    from harnez.checks.tracking import check_tracking_files

    _run({"tracking-files": partial(check_tracking_files, *_project(staged))}, output_format)


def _project(staged: bool = False) -> tuple[Tree, CheckSettings]:
    from harnez.checks.settings import CheckSettings
    from harnez.checks.tree import Index, Tree
    from harnez.config.load import load_config

    project = find_project()
    return Index(project) if staged else Tree(project), CheckSettings(load_config(project))


def _check_pairs(tree: Tree, settings: CheckSettings) -> CheckResult:
    if not find_spec("jupytext"):
        problem = (
            "jupytext, which tells which files are linked, is not installed. In a clone of harnez, "
            "run `uv tool install '.[notebooks]'`."
        )
        raise HarnezError(Instruction("harnez check pairs", "jupytext", problem))
    from harnez.checks.pairs import check_pairs

    return check_pairs(tree, settings)


def _configured_checks(staged: bool) -> dict[str, Check]:
    from harnez.checks.settings import CheckResult
    from harnez.checks.tracking import check_tracking_files
    from harnez.feedback.instructions_files import block_problems
    from harnez.feedback.service import entry_problems
    from harnez.feedback.settings import FeedbackSettings
    from harnez.lessons.check import check_lessons

    tree, settings = _project(staged)
    project, config = tree.project, settings.loaded.config

    def exists(folder: str) -> bool:
        return os.path.lexists(os.path.join(project.root, os.path.expanduser(folder)))

    checks: dict[str, Check] = {"config": lambda: CheckResult(settings.loaded.problems)}
    if settings.checks.frontmatter:
        from harnez.checks.frontmatter import check_frontmatter

        checks["frontmatter"] = lambda: check_frontmatter(tree, settings)
    if settings.checks.pairs:
        checks["pairs"] = lambda: _check_pairs(tree, settings)
    has_policy = FeedbackSettings(project).is_set_up
    if settings.checks.tracking_files or has_policy:
        checks["tracking-files"] = lambda: check_tracking_files(tree, settings)
    if has_policy or exists(config.feedback.dir):
        checks["feedback"] = lambda: CheckResult(entry_problems(project) + block_problems(project))
    # This runs without a folder too, to report the cases of a corpus that was deleted whole.
    lessons = check_lessons(project, staged=staged)
    if lessons or exists(config.lessons.dir):
        checks["lessons"] = lambda: CheckResult(lessons)
    return checks


def _run(checks: Mapping[str, Check], output_format: str) -> None:
    from harnez.checks.reporter import COLUMNS, as_rows, record_run

    rows, labels = [], []
    seen: set[str] = set()
    for name, run in checks.items():
        try:
            violations, checked = run()
        except HarnezError as error:
            if error.exit_code != 1:
                raise
            violations, checked = list(error.instructions), ""
        record_run(name, violations)
        labels.append(f"{name} ({checked})" if checked else name)
        # A mistake in the config is found by each check that it touches.
        fresh = [violation for violation in violations if str(violation) not in seen]
        seen.update(map(str, fresh))
        rows += as_rows(name, fresh)
        if output_format == "table":
            for violation in fresh:
                warn(violation)
    if output_format != "table":
        emit(rows, output_format, columns=COLUMNS)
    elif not rows:
        click.echo(f"Passed: {', '.join(labels)}.")
    if rows:
        click.get_current_context().exit(1)
