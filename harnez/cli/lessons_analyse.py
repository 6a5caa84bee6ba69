"""`harnez lessons sweep` and `effect`."""

from collections.abc import Sequence

import click

from harnez.calls.context import ProjectContext
from harnez.cli.filters import choose_zone, from_option, zone_option
from harnez.cli.output import Row, cell_text, emit, format_option
from harnez.core.errors import warn
from harnez.core.project import find_project
from harnez.core.text import counted, printable
from harnez.reports.filters import parse_filters, parse_time

_PROPOSAL = ("id", "source", "text", "session_id", "evidence", "signature", "state", "case")
_MAX_SHOWN_CHARS = 400
_EFFECT = ("rule", "verdict", "before", "after", "change, in points", "bytes: master, architect")


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]…")
@click.option(
    "--session",
    help="An id, its start, or `last`. By default the session that this runs in, else the latest.",
)
@click.option(
    "--since",
    metavar="WHEN",
    help="Sweep all of the project's sessions from an age (7d), a day or a local time.",
)
@click.option("--accept", is_flag=True, help="Write a case for each ID, or for all.")
@click.option("--dismiss", is_flag=True, help="Stop proposing each ID, or all.")
@format_option
def sweep(
    ids: tuple[str, ...],
    session: str | None,
    since: str | None,
    accept: bool,
    dismiss: bool,
    output_format: str,
) -> None:
    """Propose cases from the buffer and one session, or all since a time.

    It looks at the person's corrections, ratings of 1 or 2, and failures that recur.

    \b
    Example:
      harnez lessons sweep --since 7d
      harnez lessons sweep --accept
    """
    from harnez.lessons import buffer, cases
    from harnez.lessons import sweep as sweeping
    from harnez.lessons.corpus import Corpus

    if accept and dismiss:
        raise click.UsageError("Give --accept or --dismiss, one at a time.")
    if session and since is not None:
        raise click.UsageError("Give --session or --since, one at a time.")
    start = None if since is None else parse_time(since, "--since")
    context = ProjectContext()
    corpus = Corpus(context.project)
    if ids and not session and not start:
        found, swept = sweeping.open_proposals(context, corpus, ids), "the buffer and the sessions"
    else:
        findings = sweeping.sweep(context, corpus, session, start)
        for warning in findings.warnings:
            warn(warning)
        found, swept = findings.proposals, _swept(findings.session_ids, bool(start))
    chosen = cases.choose(found, ids)
    written = {}
    if accept and chosen:
        with corpus.locked():
            written = cases.accept(corpus, chosen)
    for proposal in chosen if dismiss else ():
        buffer.dismiss(context, proposal.session_id, proposal.id)
    state = "accepted" if accept else "dismissed" if dismiss else "proposed"
    rows = [{**vars(p), "state": state, "case": written.get(p.id)} for p in chosen]
    if output_format != "table":
        emit(rows, output_format, columns=_PROPOSAL)
    else:
        _print_proposals(rows, swept)


def _swept(session_ids: list[str], is_period: bool) -> str:
    if is_period:
        return f"the buffer and {counted(len(session_ids), 'session')}"
    return printable(" and session ".join(["the buffer", *session_ids]))


def _print_proposals(rows: Sequence[Row], swept: str) -> None:
    if not rows:
        click.echo(f"Nothing new in {swept}.")
    elif rows[0]["state"] == "dismissed":
        click.echo(f"Dismissed {len(rows)}.")
    elif rows[0]["state"] == "accepted":
        click.echo("".join(f"{row['case']}\n" for row in rows if row["case"]), nl=False)
    else:
        for row in rows:
            text = printable(" ".join(row["text"].split()))
            if len(text) > _MAX_SHOWN_CHARS:
                text = f"{text[:_MAX_SHOWN_CHARS]}…"
            click.echo(f"{click.style(row['id'], bold=True)}  {row['source']}: {text}")
            click.echo("".join(f"  - {line}\n" for line in row["evidence"]))
        click.echo(f"{len(rows)} from {swept}. Add --accept or --dismiss, with ids or for all.")
        click.echo('To make a rule: harnez lessons compact NAME --case ID… --rule "SENTENCE"')


@click.command()
@click.option("--until", metavar="WHEN", help="Up to an age, the end of a day, or a time.")
@zone_option
@from_option
@format_option
def effect(until: str | None, zone: str | None, folder: str | None, output_format: str) -> None:
    """Show how often each rule's failure recurred, before and after it.

    The rules are this project's. With --from they are judged on the team's calls.

    \b
    Example:
      harnez lessons effect --format json
      harnez lessons effect --from ~/team/harnez
    """
    from harnez.export.folder import reading_from
    from harnez.lessons.corpus import Corpus
    from harnez.lessons.effect import CAVEAT, COLUMNS, effect_rows

    choose_zone(zone)
    end = parse_filters(None, until, None, prefix="--").until
    corpus = Corpus(find_project())
    for problem in corpus.rules.invalid.values():
        warn(problem)
    with reading_from(folder) as db:
        rows = effect_rows(db, corpus, end)
    if output_format != "table":
        emit(rows, output_format, columns=COLUMNS)
        return
    empty = (
        "No active rule names a signature, so there is nothing to measure. Take one from "
        "`harnez failures` and give it to `harnez lessons learn`."
    )
    emit([_table_row(row) for row in rows], "table", empty=empty, wrap=True)
    if rows:
        click.echo(f"\n{click.wrap_text(CAVEAT)}")


def _table_row(row: Row) -> Row:
    def period(name: str) -> str:
        counts = f"{row[f'{name}_failure_count']:,}/{row[f'{name}_opportunity_count']:,}"
        return f"{cell_text('_rate', row[f'{name}_rate'])} ({counts})"

    change = None
    if row["change"] is not None:
        points = (100 * row[name] for name in ("change", "change_low", "change_high"))
        change = "{:+.1f} ({:+.1f} to {:+.1f})".format(*points)
    cost = f"{row['master_bytes']:,}, {row['architect_bytes']:,}"
    cells = (row["rule"], row["verdict"], period("before"), period("after"), change, cost)
    return dict(zip(_EFFECT, cells, strict=True))
