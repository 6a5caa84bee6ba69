"""`harnez lessons`, and its commands that write cases and rules.

Each command imports what it runs, so that help and the shell's completion stay quick.
"""

from typing import TYPE_CHECKING

import click

from harnez.calls.context import ProjectContext
from harnez.cli import lessons_analyse, lessons_publish
from harnez.cli.output import emit, format_option
from harnez.cli.stdin import read_stdin
from harnez.core.errors import Instruction, warn
from harnez.core.files import decode_text
from harnez.core.project import find_project
from harnez.core.text import counted, printable, quoted

if TYPE_CHECKING:
    from harnez.lessons.corpus import Corpus

signature_option = click.option(
    "--signature",
    "signatures",
    multiple=True,
    metavar="ID",
    help="A failure that this is about, from `harnez failures`. May be repeated.",
)

_COLUMNS = (
    *("rule", "status", "audience", "sentence", "trigger"),
    *("since", "case_count", "cases", "signatures", "path"),
)
_TABLE = {
    "rule": "rule",
    "status": "status",
    "audience": "audience",
    "case_count": "cases",
    "sentence": "sentence",
}


@click.command()
@click.argument("signature")
@click.argument("sentence", required=False)
def learn(signature: str, sentence: str | None) -> None:
    """Turn a failure into a case and a rule for every agent, and build.

    SIGNATURE is an id from `harnez failures`, or words from its text. Without a SENTENCE, the rule
    states the known fix.

    \b
    Example:
      harnez lessons learn "No module named" "Run the tests with uv run pytest."
    """
    from harnez.lessons.corpus import Corpus
    from harnez.lessons.learn import learn_failure

    corpus = Corpus(find_project())
    learned = learn_failure(corpus, signature, sentence)
    for line in f"{learned.rule.name}: {learned.rule.sentence}".split("\n"):
        click.echo(printable(line.expandtabs()))
    _print_written(corpus, learned.written)


def _print_written(corpus: "Corpus", paths: list[str]) -> None:
    click.echo(
        "Commit these, or run `harnez lessons deliver`:" if paths else "Nothing has changed."
    )
    for path in paths:
        click.echo(f"  {printable(corpus.display_path(path))}")


@click.command("list")
@format_option
def list_rules(output_format: str) -> None:
    """Show the rules, the active ones first.

    \b
    Example:
      harnez lessons list
    """
    from harnez.lessons.corpus import Corpus

    corpus = Corpus(find_project())
    for problem in corpus.rules.invalid.values():
        warn(problem)
    rows = [
        {
            "rule": rule.name,
            "status": rule.status,
            "audience": rule.audience,
            "sentence": rule.sentence,
            "trigger": rule.trigger,
            "since": rule.since,
            "case_count": len(rule.cases),
            "cases": rule.cases,
            "signatures": rule.signatures,
            "path": corpus.display_path(rule.path),
        }
        for rule in sorted(corpus.rules, key=lambda rule: not rule.active)
    ]
    if output_format == "table":
        rows = [{**row, "sentence": " ".join(str(row["sentence"]).split())} for row in rows]
    empty = "No rules yet. Take a failure from `harnez failures` to `harnez lessons learn`."
    emit(rows, output_format, columns=_COLUMNS, table=_TABLE, empty=empty, wrap=True)


@click.command()
@click.argument("name")
def retire(name: str) -> None:
    """Take a rule out of every agent's context, and build. Its file and cases stay.

    \b
    Example:
      harnez lessons retire use-uv
    """
    from harnez.lessons import compact as compacting
    from harnez.lessons.corpus import Corpus

    corpus = Corpus(find_project())
    _print_written(corpus, compacting.retire(corpus, name))


def _text_or_stdin(text: str) -> str:
    from harnez.lessons.cases import MAX_TEXT_CHARS

    if text != "-":
        return text
    # Enough bytes that a text which is cut here is past the limit, and so is refused.
    return decode_text(read_stdin(4 * MAX_TEXT_CHARS + 8), errors="replace")


@click.command()
@click.argument("text")
@click.option("--session", help="The agent session; by default the one that this runs in.")
def observe(text: str, session: str | None) -> None:
    """Save a correction in the local buffer, for the next sweep.

    \b
    Example:
      harnez lessons observe "Run the tests with uv run pytest"
    """
    from harnez.hosts.base import current_session
    from harnez.lessons import buffer
    from harnez.lessons.cases import clean_text

    context = ProjectContext()
    text = clean_text(context, _text_or_stdin(text), "observe", "TEXT")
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
    from harnez.lessons.cases import add_case, clean_signatures, clean_text
    from harnez.lessons.corpus import Corpus

    context = ProjectContext()
    text = clean_text(context, _text_or_stdin(text), "add", "TEXT")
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
    from harnez.lessons import compact as compacting
    from harnez.lessons.cases import clean_signatures, clean_text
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
    if sentence is not None:
        sentence = clean_text(context, sentence, "compact", "--rule")
    if trigger is not None:
        trigger = clean_text(context, trigger, "compact", "--trigger")
    known = clean_signatures(signatures, "compact")
    proposals = open_proposals(context, corpus, compacting.unknown_ids(corpus, names))
    with corpus.locked():
        rule, _ = compacting.compact(
            corpus,
            name,
            names,
            sentence=sentence,
            trigger=trigger,
            audience=audience,
            signatures=known,
            proposals=proposals,
        )
    where = corpus.display_path(rule.path)
    if not rule.active:
        problem = "this rule is retired, so no agent loads it. Set `status: active` to revive it."
        warn(Instruction(where, "status", problem))
    readers = "every agent" if rule.audience != "agent" else "the architect only"
    count = counted(len(rule.cases), "case")
    click.echo(printable(f"{where}: {count}, for {readers}. Next: harnez lessons build"))


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder,
    commands=[
        learn,
        list_rules,
        retire,
        observe,
        lessons_analyse.sweep,
        add,
        compact,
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
