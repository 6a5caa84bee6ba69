"""`harnez lessons learn`, `list` and `retire`."""

from typing import TYPE_CHECKING

import click

from harnez.cli.output import emit, format_option
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.project import find_project
from harnez.core.text import printable

if TYPE_CHECKING:
    from harnez.lessons.corpus import Corpus
    from harnez.store.sql import Connection

_LEARN = "harnez lessons learn"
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
    from harnez.ingest.access import reading
    from harnez.lessons import learn as learning
    from harnez.lessons.corpus import Corpus
    from harnez.lessons.coverage import covering_rules
    from harnez.lessons.failures import default_sentence, known_failures
    from harnez.reports.queries import former_signatures

    corpus = Corpus(find_project())
    with reading() as db:
        signature = _signature_id(db, signature, corpus.project_key)
        failure = known_failures(db, [signature], corpus.project_key).get(signature)
        former = former_signatures(db)
    if sentence is None and (covered := covering_rules(corpus.root, [signature], former)):
        sentence = covered[signature].sentence
    if sentence is None and failure:
        sentence = default_sentence(failure)
    if sentence is None:
        reason = "no fix is known for" if failure else "no failure in this project has the id"
        problem = f'{reason} {signature}. Say what to do: {_LEARN} {signature} "SENTENCE".'
        raise HarnezError(Instruction(_LEARN, "SENTENCE", problem), exit_code=2)
    evidence = [f"It failed with: {failure.text}", *failure.evidence()] if failure else []
    learned = learning.learn(
        corpus.root, [signature], sentence, evidence, former=former, revive=True
    )
    if not failure:
        problem = (
            f"no failure in this project has the id {signature}. Check it with `harnez failures`."
        )
        warn(Instruction(_LEARN, "SIGNATURE", problem))
    for warning in learned.warnings:
        warn(warning)
    for line in f"{learned.rule.name}: {learned.rule.sentence}".split("\n"):
        click.echo(printable(line.expandtabs()))
    _print_written(corpus, learned.written)


def _signature_id(db: "Connection", wanted: str, project: str | None) -> str:
    """Take what `harnez failures` takes, and an id that only another machine has seen."""
    from harnez.reports.failures import one_failure
    from harnez.reports.filters import Filters
    from harnez.textfiles.rule_file import SIGNATURE

    try:
        return str(one_failure(db, Filters(project_id=project), wanted)["signature"])
    except HarnezError as error:
        if SIGNATURE.fullmatch(wanted.strip().lower()):
            return wanted.strip().lower()
        problem = error.instructions[0].text.replace("among the calls that match", "here")
        raise HarnezError(Instruction(_LEARN, "SIGNATURE", problem), exit_code=2) from None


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
    from harnez.lessons.compact import retire as retire_rule
    from harnez.lessons.corpus import Corpus

    corpus = Corpus(find_project())
    _print_written(corpus, retire_rule(corpus, name))
