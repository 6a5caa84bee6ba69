"""`harnez failures`."""

import shutil
import sys
from collections.abc import Sequence

import click

from harnez.cli.filters import filter_options, from_option, limit_option
from harnez.cli.output import Row, call_text, cell_text, emit, format_option
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import printable, without_escapes
from harnez.reports.filters import Filters
from harnez.reports.values import lost_price

_SUSPECTED_CALLS = {"id": "id", "started_at": "started", "command": "call", "evidence": "evidence"}
_CALLS = {"id": "id", "started_at": "started", "project": "project", "command": "call"}
_FIXES = {"fix_count": "times", "resolution": "as", "fix": "fix"}
_FIGURES = {
    "signature": "signature",
    "lost_tokens": "tokens",
    "lost_ms": "time",
    "failure_count": "failed",
    "hidden_failure_count": "hidden",
    "session_count": "sessions",
    "trend": "trend",
    "failure_class": "class",
}
_RANKING = "{:12}  {:>6}  {:>6}  {:>6}  {:>6}  {:>8}  {:7}  {}"
_ERROR_LINES = 20


@click.command()
@click.argument("signature", required=False)
@click.option(
    "--sort",
    type=click.Choice(["tokens", "time", "count", "sessions", "recent"], case_sensitive=False),
    default="tokens",
    show_default=True,
    help="What ranks the signatures. Where no tokens are known, their count does.",
)
@click.option("--suspected", is_flag=True, help="List the calls that hid a failure behind exit 0.")
@click.option("--flaky", is_flag=True, help="Only checks that passed next with nothing changed.")
@limit_option
@filter_options
@from_option
@format_option
def failures(
    signature: str | None,
    sort: str,
    suspected: bool,
    flaky: bool,
    limit: int,
    filters: Filters,
    folder: str | None,
    output_format: str,
) -> None:
    """Rank the faults that cost the most, with what fixed them and the rule that covers them.

    SIGNATURE shows one in full: give its id, or words from its text or its errors.

    \b
    Example:
      harnez failures --here --since 30d
      harnez failures "No module named"
    """
    from harnez.export.folder import lacks_text, reading_from
    from harnez.lessons.coverage import with_rules
    from harnez.reports import failures as queries

    if sum((signature is not None, suspected, flaky)) > 1:
        problem = (
            "these choose different lists. Give only one of SIGNATURE, --suspected and --flaky."
        )
        option = "--suspected" if suspected else "--flaky"
        raise HarnezError(Instruction("harnez failures", option, problem), exit_code=2)
    with reading_from(folder) as db:
        if signature is not None:
            (one,) = with_rules(db, filters, [queries.one_failure(db, filters, signature)])
            no_fix = queries.no_fix_line(bool(folder), bool(folder) and lacks_text(db))
        elif suspected:
            columns, rows = queries.suspected_calls(db, filters, limit)
        else:
            columns, rows = queries.ranked_failures(db, filters, limit, sort, flaky=flaky)
            columns, rows = [*columns, "rule", "rule_sentence"], with_rules(db, filters, rows)
    if signature is not None and output_format == "table":
        _print_one(one, no_fix)
    elif signature is not None:
        emit([one], output_format)
    elif suspected:
        empty = "No hidden failures." if filters == Filters() else "No hidden failures match."
        emit(rows, output_format, columns=columns, table=_SUSPECTED_CALLS, empty=empty)
    elif output_format == "table":
        _print_ranking(rows, filters != Filters() or flaky)
    else:
        emit(rows, output_format, columns=columns)


def _rule_text(row: Row) -> str:
    return printable(f"{row['rule']}: {' '.join(row['rule_sentence'].split())}")


def _print_ranking(rows: Sequence[Row], is_narrowed: bool) -> None:
    if rows:
        click.secho(_RANKING.format(*_FIGURES.values()).rstrip(), dim=True)
    elif is_narrowed:
        click.echo("No failures match.")
    else:
        click.echo("No failures yet. See `harnez stats`.")
    for row in rows:
        click.echo(_RANKING.format(*(cell_text(name, row[name]) for name in _FIGURES)).rstrip())
        click.secho(_below(row["signature_text"]), bold=True)
        if row["fix"]:
            click.secho(_below(f"fixed {row['fix_count']:,}x by: {row['fix']}"), fg="green")
        if row["rule"]:
            click.secho(_below(f"covered by {_rule_text(row)}"), fg="green")
        if row["flaky_count"]:
            click.echo(
                _below(f"flaky {row['flaky_count']:,}x: it passed next with nothing changed")
            )
        for summary in row["summaries"][:2]:
            click.echo(_below(f'agent said: "{summary}"'))
        click.echo()


def _below(text: str) -> str:
    """Indent one line, and cut it to the terminal's width."""
    line, room = f"  {printable(text)}", shutil.get_terminal_size().columns
    return f"{line[: room - 1]}…" if len(line) > room and sys.stdout.isatty() else line


def _print_one(row: Row, no_fix: str) -> None:
    text = {name: cell_text(name, value) for name, value in row.items()}
    resolved = ", ".join(f"{count:,} {name}" for name, count in row["resolutions"].items())
    click.secho(text["signature_text"], bold=True)
    for label, value in (
        ("Signature", f"{text['signature']} ({text['failure_class']})"),
        ("Rule", row["rule"] and _rule_text(row)),
        ("Split off", ", ".join(row["other_signatures"])),
        ("Failures", text["failure_count"]),
        ("Hidden", row["hidden_failure_count"] and f"{text['hidden_failure_count']} behind exit 0"),
        ("Flaky", row["flaky_count"] and text["flaky_count"]),
        ("Sessions", text["session_count"]),
        ("Files", printable(", ".join(each["target"] for each in row["targets"]))),
        ("Tokens lost", row["lost_tokens"] and text["lost_tokens"]),
        ("Cost", row["lost_tokens"] and lost_price(row)),
        ("Time lost", text["lost_ms"]),
        ("Trend", f"{text['trend']}: {text['previous_count']}, then {text['recent_count']}"),
        ("Seen", f"{text['first_seen_at']} to {text['last_seen_at']}"),
        ("Resolutions", resolved),
        ("Time to pass", row["resolved_count"] and f"{text['median_recovery_ms']} (median)"),
        *(("Agent said", f'"{printable(summary)}"') for summary in row["summaries"]),
    ):
        if value:
            click.echo(f"{label:14}{value}")
    click.secho("\nFixes", bold=True)
    emit(row["fixes"], "table", table=_FIXES, empty=no_fix, wrap=True)
    click.secho("\nLatest calls", bold=True)
    calls = [{**call, "command": call_text(call)} for call in row["latest_calls"]]
    emit(calls, "table", table=_CALLS)
    if error := next(filter(None, (call["error"] for call in calls)), None):
        click.secho("\nLatest error", bold=True)
        for line in without_escapes(error).splitlines()[-_ERROR_LINES:]:
            click.echo(f"  {printable(line.expandtabs())}")
