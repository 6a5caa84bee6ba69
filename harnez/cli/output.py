"""Print rows as a table for people, or as JSON or CSV for programs."""

import csv
import json
import math
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import click

from harnez.core.text import printable, short_count
from harnez.reports.values import dollars, plain, project_labels

Row = Mapping[str, Any]
Cells = Mapping[str, list[str]]
"""The texts of each column, by its name."""


format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"], case_sensitive=False),
    default="table",
    show_default=True,
    help="How to print the result.",
)

_COLOURS = {"failed": "red", "timeout": "red", "hidden": "red", "ok": "green", "expected": "yellow"}
_MIN_TEXT_CHARS = 12
_ONE_LINE_CHARS = 200


def emit(
    rows: Sequence[Row],
    output_format: str,
    *,
    columns: Sequence[str] = (),
    table: Mapping[str, str] | None = None,
    empty: str = "No rows.",
    wrap: bool = False,
) -> None:
    """Print `rows`.

    `columns` gives a CSV without rows its header. `table` picks the columns that a table shows,
    and their headings; `empty` is printed in place of a table without rows. A table cuts long
    text to one line, unless `wrap` is set.
    """
    names = list(rows[0] if rows else columns)
    if output_format == "json":
        click.echo(json.dumps(plain(rows), indent=2))
    elif output_format == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        if names:
            writer.writerow(names)
        writer.writerows([_csv_cell(row[name]) for name in names] for row in rows)
    elif rows:
        _print_table(rows, table or {name: name for name in names}, wrap)
    else:
        click.echo(empty)


def emit_record(row: Row, output_format: str) -> None:
    """Print one row in full; as a table, one field a line."""
    if output_format != "table":
        emit([row], output_format)
        return
    width = max(map(len, row))
    for name, value in row.items():
        lines = value.splitlines() if isinstance(value, str) else [cell_text(name, value)]
        text = f"\n{'':{width + 2}}".join(printable(line.expandtabs()) for line in lines)
        click.echo(f"{name:{width}}  {text}")


def cell_text(name: str, value: Any) -> str:
    """Write a value for people. A column's name gives its unit: `…_rate`, `…_ms`."""
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        moment = value if value.tzinfo else value.replace(tzinfo=UTC)
        return f"{moment.astimezone():%Y-%m-%d %H:%M:%S}"
    if isinstance(value, int | float | Decimal):
        return _number_format(name, value)(value)
    if isinstance(value, list | tuple):
        return ", ".join(cell_text(name, item) for item in value)
    return value.isoformat() if isinstance(value, date) else printable(str(value))


def call_text(call: Row) -> str:
    """Say in one line what a call was: its command, or its tool and file."""
    text = call["command"] or call["task"] or f"{call['tool']} {call['target'] or ''}"
    return " ".join(text.split())[:_ONE_LINE_CHARS]


def _number_format(name: str, value: float | Decimal) -> Callable[[Any], str]:
    if name.endswith("_rate"):
        return "{:.1%}".format
    if name.endswith("_ms"):
        return _elapsed
    if name.endswith("_count"):
        return "{:,}".format
    if name.endswith("_tokens") or name == "tokens":
        return short_count
    if name.endswith("_usd"):
        return dollars
    if name.endswith("_score"):
        return "{:.1f}".format
    return str if isinstance(value, int) else "{:.10g}".format


def _elapsed(milliseconds: float) -> str:
    for unit, size, up_to in (("s", 1000, 120), ("m", 60_000, 120), ("h", 3_600_000, math.inf)):
        if 1000 <= milliseconds < size * up_to:
            return f"{milliseconds / size:.1f}{unit}"
    return f"{milliseconds:.0f}ms"


def _csv_cell(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, list | dict | bool):
        return json.dumps(value)
    if not isinstance(value, str):
        return value
    if sys.stdout.isatty():
        value = printable(value)
    # A spreadsheet would run this as a formula.
    return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def _print_table(rows: Sequence[Row], headings: Mapping[str, str], wrap: bool) -> None:
    if "project" in headings and "project_id" not in headings and "project_id" in rows[0]:
        labels = project_labels(rows)
        rows = [{**row, "project": labels.get(row["project_id"])} for row in rows]
    cells = {name: [cell_text(name, row[name]) for row in rows] for name in headings}
    numeric = {n for n in cells if any(isinstance(r[n], int | float | Decimal) for r in rows)}
    if not sys.stdout.isatty():
        click.echo(_padded(cells, headings, numeric))
    elif fitted := _fitted(cells, headings, numeric, wrap):
        click.echo(fitted)
    else:
        for row in rows:
            emit_record({name: row[name] for name in headings}, "table")
            click.echo()


def _padded(cells: Cells, headings: Mapping[str, str], numeric: set[str]) -> str:
    """Lay a table out for a pipe, which has no width to fit and may get a great many rows."""
    from rich.cells import cell_len

    columns = []
    for name, texts in cells.items():
        sized = [(text, cell_len(text)) for text in [printable(headings[name]), *texts]]
        width = max(size for _, size in sized)
        pad = str.rjust if name in numeric else str.ljust
        columns.append([pad(text, len(text) + width - size) for text, size in sized])
    heading, *lines = map("  ".join, zip(*columns, strict=True))
    rule = ("─" if sys.stdout.encoding.lower().startswith("utf") else "-") * cell_len(heading)
    return "\n".join(line.rstrip() for line in [heading, rule, *lines])


def _fitted(cells: Cells, headings: Mapping[str, str], numeric: set[str], wrap: bool) -> str | None:
    """Lay a table out for the terminal, or return None if that is too narrow for one."""
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    # Ids, times and numbers stay whole. Rich narrows the other columns until the table fits.
    whole = numeric | {name for name in cells if name == "id" or name.endswith("_at")}
    widths = {n: max(map(cell_len, [*cells[n], *headings[n].split()])) for n in cells}
    gaps = 2 * (len(cells) - 1)
    room = shutil.get_terminal_size().columns
    if sum(w if n in whole else min(w, _MIN_TEXT_CHARS) for n, w in widths.items()) + gaps > room:
        return None
    unwrapped = {name: max(width, cell_len(headings[name])) for name, width in widths.items()}
    if sum(unwrapped.values()) + gaps <= room:
        widths, whole = unwrapped, set(cells)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, heading in headings.items():
        table.add_column(
            Text(printable(heading)),
            justify="right" if name in numeric else "left",
            width=widths[name] if name in whole else None,
            max_width=widths[name],
            overflow="fold" if wrap else "ellipsis",
        )
    for texts in zip(*cells.values(), strict=True):
        table.add_row(
            *(
                Text(text, _COLOURS.get(text, "") if name == "outcome" else "", no_wrap=not wrap)
                for name, text in zip(cells, texts, strict=True)
            )
        )
    # Without a height, rich takes a dumb terminal to be 80 columns wide.
    console = Console(width=room, height=table.row_count, highlight=False)
    with console.capture() as captured:
        console.print(table)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
