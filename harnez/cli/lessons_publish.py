"""`harnez lessons build`, `link`, `skill`, `check`, `deliver` and `status`."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING

import click

from harnez.cli.output import emit, emit_record, format_option
from harnez.core.errors import HarnezError, warn
from harnez.core.project import find_project
from harnez.core.text import counted, printable

if TYPE_CHECKING:
    from harnez.lessons.corpus import Corpus

_MAX_DEBT_SHOWN = 10

scope_option = click.option(
    "--scope",
    type=click.Choice(["project", "user"], case_sensitive=False),
    help="Claude Code's folder in this project, or the one for all your projects. "
    "By default `user` if the corpus is outside the project, else `project`.",
)
into_option = click.option("--into", metavar="DIR", help="Use this folder, as for another host.")


def _corpus() -> "Corpus":
    from harnez.lessons.corpus import Corpus

    return Corpus(find_project())


def _build(corpus: "Corpus", check: bool = False, into: Sequence[str] = ()) -> None:
    from harnez.lessons import bundles
    from harnez.lessons.samples import add_samples

    written = bundles.build(corpus, check=check, into=into)
    for path in () if check else add_samples(corpus, corpus.rules):
        click.echo(printable(f"Added a sample of its failure to {corpus.display_path(path)}."))
    sizes = {reader: bundles.size(text) for reader, text in bundles.render(corpus).items()}
    click.echo(
        f"{'Up to date' if check else 'Built'}: bundle-master.md ({sizes['master']:,} of "
        f"{bundles.ceiling(corpus).bytes:,} bytes), bundle-architect.md ({sizes['architect']:,})."
    )
    for path in sorted(bundles.files_with_block(corpus).keys() & written):
        click.echo(printable(f"Wrote the block in {corpus.display_path(path)}."))


@click.command()
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if a bundle is out of date.")
@click.option(
    "--into",
    multiple=True,
    metavar="FILE",
    help="Add a block for the master rules to an instructions file, such as AGENTS.md.",
)
def build(check: bool, into: tuple[str, ...]) -> None:
    """Write the two bundles, and the block of each instructions file that has one.

    A rule that names a failure by its id alone gets a sample of that failure, if the store has one.

    \b
    Example:
      harnez lessons build --check
    """
    from harnez.lessons.bundles import chosen_file

    if check and into:
        raise click.UsageError("Give --check or --into, one at a time.")
    corpus = _corpus()
    files = [chosen_file(corpus, name) for name in into]
    with nullcontext() if check else corpus.locked():
        _build(corpus, check, files)


@click.command()
@click.option(
    "--class",
    "reader",
    type=click.Choice(["master", "architect"], case_sensitive=False),
    help="Which bundle the agents here load.",
)
@scope_option
@into_option
@click.option("--remove", is_flag=True, help="Take the link away again.")
def link(reader: str | None, scope: str | None, into: str | None, remove: bool) -> None:
    """Symlink a bundle into the host's rules folder.

    \b
    Example:
      harnez lessons link --class master
    """
    from harnez.lessons import link as links

    if bool(reader) == remove:
        raise click.UsageError("Give --class master, --class architect, or --remove.")
    corpus = _corpus()
    folder = links.host_folder(corpus, "rules", scope, into)
    is_loaded = not into and links.is_loaded_without_link(corpus)
    if reader == "master" and is_loaded and scope != "user":
        links.unlink(corpus, folder)
        click.echo("No link is needed: the block in the instructions file has the master rules.")
    elif reader:
        path = links.link(corpus, reader, folder)
        click.echo(printable(f"Linked {corpus.display_path(path)}{_what_loads(path, reader)}"))
        if not into and (caveat := links.caveat(corpus, scope)):
            click.echo(caveat)
        if is_loaded:
            click.echo("The block in the instructions file has the master rules too.")
    elif removed := links.unlink(corpus, folder):
        click.echo(printable(f"Removed {corpus.display_path(removed)}."))
    else:
        click.echo(printable(f"There is no link in {corpus.display_path(folder)}."))


def _what_loads(path: str, reader: str) -> str:
    from harnez.lessons.bundles import holds_a_rule

    if holds_a_rule(path):
        return f"; new sessions load the {reader} bundle."
    how = "`compact NAME --audience all`" if reader == "master" else "`compact`"
    return f", but the {reader} bundle is empty. Give it a rule with {how}, then `build`."


@click.command()
@scope_option
@into_option
@click.option("--print", "only_print", is_flag=True, help="Print the skill; write nothing.")
def skill(scope: str | None, into: str | None, only_print: bool) -> None:
    """Install the skill that teaches an agent to turn corrections into rules.

    \b
    Example:
      harnez lessons skill --scope user
    """
    from harnez.lessons import link as links

    if only_print:
        click.echo(links.skill_text(), nl=False)
        return
    corpus = _corpus()
    path = links.install_skill(links.host_folder(corpus, "skills", scope, into))
    click.echo(printable(f"Wrote {corpus.display_path(path)}."))


@click.command()
@format_option
def check(output_format: str) -> None:
    """Check rules and cases for broken links, secrets and deletions.

    \b
    Example:
      harnez lessons check
    """
    from harnez.lessons.check import corpus_problems

    problems = corpus_problems(_corpus())
    if output_format != "table":
        columns = ("path", "field", "instruction", "source")
        emit([problem.as_dict() for problem in problems], output_format, columns=columns)
        raise click.exceptions.Exit(1 if problems else 0)
    if problems:
        raise HarnezError(*problems)
    click.echo("Rules and cases name each other and hold no secret, and no case was deleted.")


@click.command()
@click.option("--no-push", is_flag=True, help="Stop after the commit.")
@click.option(
    "--message",
    "-m",
    help='For the commit. By default "chore: update lessons", adapted to [checks.commit].',
)
def deliver(no_push: bool, message: str | None) -> None:
    """Check, build, commit the corpus and its blocks only, and push.

    It does not push while the branch has other unpushed commits. It stops at the first failure,
    and can be run again.

    \b
    Example:
      harnez lessons deliver --no-push
    """
    from harnez.lessons.check import corpus_problems
    from harnez.lessons.deliver import commit, push

    corpus = _corpus()
    if found := corpus_problems(corpus) or corpus.folder_problems():
        raise HarnezError(*found)
    with corpus.locked():
        _build(corpus)
        count = commit(corpus, _default_message(corpus) if message is None else message)
    click.echo(f"Committed {counted(count, 'file')}." if count else "Nothing to commit.")
    if not no_push:
        push(corpus)
        click.echo("Pushed.")


def _default_message(corpus: "Corpus") -> str:
    from harnez.checks.commit_format import passing_message
    from harnez.config.load import load_config

    # Git runs its hooks at the top of the repository that holds the corpus.
    repository = find_project(find_project(corpus.folder).root)
    return passing_message(
        load_config(repository).config.checks.commit, ["update lessons", "lessons"]
    )


@click.command()
@format_option
def status(output_format: str) -> None:
    """Show cases that have no rule yet, and bundles that are stale or empty.

    Those cases are listed as `debt`. Neither they nor a warning change the exit status.

    \b
    Example:
      harnez lessons status
    """
    from harnez.lessons.check import corpus_status

    figures, warnings = corpus_status(_corpus())
    if output_format != "table":
        emit([{**figures, "warnings": [warning.as_dict() for warning in warnings]}], output_format)
        return
    debt = figures["debt"][-_MAX_DEBT_SHOWN:]
    if older := len(figures["debt"]) - len(debt):
        debt.append(f"and {older:,} older")
    emit_record({**figures, "debt": "\n".join(debt) or None}, output_format)
    for warning in warnings:
        warn(warning)
