"""`harnez lessons observe`, `add` and `compact`."""

from typing import TYPE_CHECKING

import click

from harnez.cli.stdin import read_stdin
from harnez.core.errors import Instruction, warn
from harnez.core.text import counted, printable, quoted

if TYPE_CHECKING:
    from harnez.calls.context import ProjectContext

signature_option = click.option(
    "--signature",
    "signatures",
    multiple=True,
    metavar="ID",
    help="A failure that this is about, from `harnez failures`. May be repeated.",
)


def _text_or_stdin(text: str) -> str:
    from harnez.core.files import decode_text
    from harnez.lessons.cases import MAX_TEXT_CHARS

    # Enough bytes that a text which is cut here is past the limit, and so is refused.
    return (
        decode_text(read_stdin(4 * MAX_TEXT_CHARS + 8), errors="replace") if text == "-" else text
    )


def _redacted(context: "ProjectContext", text: str, command: str, argument: str) -> str:
    from harnez.lessons.cases import clean_text

    redacted, warnings = clean_text(context, text, command, argument)
    for warning in warnings:
        warn(warning)
    return redacted


@click.command()
@click.argument("text")
@click.option("--session", help="The agent session; by default the one that this runs in.")
def observe(text: str, session: str | None) -> None:
    """Save a correction in the local buffer, for the next sweep.

    \b
    Example:
      harnez lessons observe "Run the tests with uv run pytest"
    """
    from harnez.calls.context import ProjectContext
    from harnez.hosts.sessions import current_session
    from harnez.lessons import buffer

    context = ProjectContext()
    text = _redacted(context, _text_or_stdin(text), "observe", "TEXT")
    buffer.observe(context, context.session_name(current_session(session)), text)
    click.echo("Saved. `harnez lessons sweep` will propose it as a case.")


@click.command()
@click.argument("text")
@signature_option
def add(text: str, signatures: tuple[str, ...]) -> None:
    """Write a case, and print its id.

    A case is evidence: what went wrong, and what is right. With - as TEXT it is read from stdin.

    \b
    Example:
      harnez lessons add "Bare pytest missed the project's packages"
    """
    from harnez.calls.context import ProjectContext
    from harnez.lessons.cases import add_case, clean_signatures
    from harnez.lessons.corpus import Corpus

    context = ProjectContext()
    text = _redacted(context, _text_or_stdin(text), "add", "TEXT")
    known = clean_signatures(signatures, "add")
    click.echo(add_case(Corpus(context.project), text, signatures=known))


@click.command()
@click.argument("name")
@click.argument("more_cases", nargs=-1, metavar="[--case ID…]")
@click.option(
    "--case",
    "cases",
    multiple=True,
    metavar="ID…",
    help="The cases behind the rule, each by id, slug or path, or by the id that `sweep` prints.",
)
@click.option("--rule", "sentence", metavar="SENTENCE", help="What to do. A new rule needs it.")
@click.option("--trigger", help="A paragraph on when the rule applies.")
@click.option(
    "--audience",
    type=click.Choice(["master", "agent", "all"], case_sensitive=False),
    help="Who loads it. A new rule gets `agent`, which reaches the architect only.",
)
@signature_option
def compact(
    name: str,
    more_cases: tuple[str, ...],
    cases: tuple[str, ...],
    sentence: str | None,
    trigger: str | None,
    audience: str | None,
    signatures: tuple[str, ...],
) -> None:
    """Make or change a rule, and link it and its cases both ways.

    \b
    Example:
      harnez lessons compact use-uv --case bare-pytest-missed-the-project-s-packages \\
        --rule "Run tests with uv run pytest." --audience all
      harnez lessons compact use-uv --audience agent
    """
    from harnez.calls.context import ProjectContext
    from harnez.lessons.cases import clean_signatures
    from harnez.lessons.compact import compact as compact_cases
    from harnez.lessons.compact import unknown_ids
    from harnez.lessons.corpus import Corpus
    from harnez.lessons.sweep import open_proposals

    context = ProjectContext()
    corpus = Corpus(context.project)
    names = [*cases, *more_cases]
    if not names and name not in corpus.rules:
        raise click.UsageError(
            f"There is no rule {printable(quoted(name))} yet, and a new one needs --case. "
            "`harnez lessons list` shows the rules."
        )
    if not (names or sentence or trigger or audience or signatures):
        raise click.UsageError("Give --case, or what to change, such as --audience all.")
    rule = compact_cases(
        corpus,
        name,
        names,
        sentence=None if sentence is None else _redacted(context, sentence, "compact", "--rule"),
        trigger=None if trigger is None else _redacted(context, trigger, "compact", "--trigger"),
        audience=audience,
        signatures=clean_signatures(signatures, "compact"),
        proposals=open_proposals(context, corpus, unknown_ids(corpus, names)),
    )
    where = corpus.display_path(rule.path)
    if not rule.active:
        problem = "this rule is retired, so no agent loads it. Set `status: active` to revive it."
        warn(Instruction(where, "status", problem))
    readers = "every agent" if rule.audience != "agent" else "the architect only"
    count = counted(len(rule.cases), "case")
    click.echo(printable(f"{where}: {count}, for {readers}. Next: harnez lessons build"))
