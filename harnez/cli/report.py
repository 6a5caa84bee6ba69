"""`harnez report`, and the words of its page, for a terminal or as Markdown."""

import re
import shutil
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

import click

from harnez.cli.filters import filter_options, from_option, nothing_found
from harnez.cli.output import Row, cell_text, emit
from harnez.core.text import counted, printable, short_count
from harnez.reports.filters import Filters
from harnez.reports.values import lost_price

_SHOWN = 3
_MAX_NAME_CHARS = 90
_MAX_WIDTH = 120
_TRENDS = {
    "rising": "That is up from {}.",
    "falling": "That is down from {}.",
    "steady": "Before it was {}, which is no clear change.",
    "too little data": "Before it was {}, but there are too few sessions to compare.",
}
_NO_TEXT = (
    "Some machines export no commands or errors, so faults are named by program and class, and "
    "some advice is missing. For those, export with `--include-text`."
)
_SENTENCE_TOKEN = re.compile(
    r"(?P<open>\(?)(?:`(?P<code>[^`]+)`|(?P<word>[A-Za-z]+(?:[-'][a-z]+)?))(?P<close>[.,:;)]*)(?!\S)"
    r"|\S+"
)


class _Quoting(NamedTuple):
    """How a format shows text that is not harnez's own."""

    literal: Callable[[str], str]
    sentence: Callable[[str], str]

    def name(self, text: str) -> str:
        is_long = len(text) > _MAX_NAME_CHARS
        return self.literal(f"{text[: _MAX_NAME_CHARS - 1]}…" if is_long else text)


def _for_terminal(report: Row, filters: Filters) -> str:
    width = min(shutil.get_terminal_size((_MAX_WIDTH, 0)).columns, _MAX_WIDTH)
    wrapper = textwrap.TextWrapper(
        width, "- ", "  ", break_long_words=False, break_on_hyphens=False
    )
    blocks = [
        "\n".join([click.style(title, bold=True), *map(wrapper.fill, lines)])
        for title, lines in _sections(report, filters, _Quoting(printable, printable))
    ]
    return "\n\n".join(blocks)


def _as_markdown(report: Row, filters: Filters) -> str:
    sections = _sections(report, filters, _Quoting(code_span, markdown_sentence))
    blocks = [
        f"{'###' if number else '##'} {title}\n" + "".join(f"\n- {line}" for line in lines)
        for number, (title, lines) in enumerate(sections)
    ]
    return "\n\n".join(blocks)


def code_span(text: str) -> str:
    """Return a code span that shows exactly `text`, whatever backticks it holds.

    A backslash would not do: GitHub still links an escaped `@name`, `#12` or address.
    """
    line = printable(text) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    pad = " " if line.strip() and {line[0], line[-1]} & {"`", " "} else ""
    return f"{fence}{pad}{line}{pad}{fence}"


def markdown_sentence(text: str) -> str:
    """Keep a sentence's plain words and its code spans, and make a code span of all else."""

    def safe(token: re.Match[str]) -> str:
        if token["code"]:
            return f"{token['open']}{code_span(token['code'])}{token['close']}"
        return token[0] if token["word"] else code_span(token[0])

    return " ".join(map(safe, _SENTENCE_TOKEN.finditer(printable(text))))


def _period_text(report: Row) -> str:
    """Name a period by its first and last day, or by its times if it is not of whole days."""
    start, end = (report[key].replace(tzinfo=UTC).astimezone() for key in ("since", "until"))
    if start.time() == end.time() == time():
        first, last = start.date(), end.date() - timedelta(days=1)
        return str(first) if first == last else f"{first} to {last}"
    return f"{start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M %Z}"


def _sections(report: Row, filters: Filters, quote: _Quoting) -> list[tuple[str, list[str]]]:
    """Return the title and the lines of each section that has something to say."""
    if filters.project_id:
        filters = replace(filters, project=", ".join(report["projects"]), project_id=None)
    chosen = [f"{k} {quote.name(v)}" for k, v in asdict(filters).items() if isinstance(v, str)]
    faults, advice, rules, tickets = (report[k] for k in ("faults", "advice", "rules", "tickets"))
    is_compared = report["previous_totals"]["call_count"]
    sections = [
        (", ".join([f"Agents' tool calls, {_period_text(report)}", *chosen]), [*_totals(report)]),
        ("Where the tokens and time went", _shares(report["totals"])),
        _listed(
            "New or growing faults" if is_compared else "Costliest faults", faults, _fault, quote
        ),
        _listed("What to change first", advice, _advice, quote),
        _listed("Rules that helped", rules, _rule, quote),
        _listed("Tickets with open or unrated failures", tickets, _ticket, quote),
    ]
    return [(title, lines) for title, lines in sections if lines]


def _listed(
    title: str, rows: Sequence[Row], line: Callable[[Row, _Quoting], str], quote: _Quoting
) -> tuple[str, list[str]]:
    part = f" ({_SHOWN} of {len(rows):,})" if len(rows) > _SHOWN else ""
    return title + part, [line(row, quote) for row in rows[:_SHOWN]]


def _totals(report: Row) -> Iterator[str]:
    now, before = report["totals"], report["previous_totals"]

    def work(totals: Row) -> str:
        calls, sessions = totals["call_count"], totals["session_count"]
        return f"{counted(calls, 'call')} in {counted(sessions, 'session')}"

    yield f"{work(now)}. The period before had {work(before) if before['call_count'] else 'none'}."
    rate, old_rate = (cell_text("_rate", each["true_failure_rate"]) for each in (now, before))
    hidden = now["hidden_failure_count"]
    behind = f" and {hidden:,} more hidden behind exit 0" if hidden else ""
    change = f" {_TRENDS[report['trend']].format(old_rate)}" if before["call_count"] else ""
    yield f"{rate} failed: {counted(now['failure_count'], 'failure')}{behind}.{change}"
    if now["lost_tokens"]:
        taken, lost = short_count(now["lost_tokens"]), before["lost_tokens"]
        earlier = f" Before they took {short_count(lost)}." if lost else ""
        share = cell_text("_rate", now["failed_token_share"])
        yield f"Failures took {taken} tokens, {share} of all ({lost_price(now)}).{earlier}"
    if report["lacks_text"]:
        yield _NO_TEXT


def _shares(total: Row) -> list[str]:
    from harnez.reports.stats import NOTE, Share, listed_shares

    failures, *others = listed_shares(dict(total))
    shown = [s for s in others if s.call_count and (s.of_tokens, s.of_time) != (None, None)]

    def line(share: Share) -> str:
        label = f"{failures.label} {share.label}" if share.is_part else share.label
        parts = ((share.of_tokens, "tokens"), (share.of_time, "tool time"))
        figures = " and ".join(f"{part:.1%} of {name}" for part, name in parts if part is not None)
        return f"{label}: {figures} ({counted(share.call_count, 'call')})"

    return [*map(line, shown), *([] if all(share.is_part for share in shown) else [NOTE])]


def _evidence(count: int, row: Row, noun: str = "failure") -> str:
    tokens = f", {short_count(row['lost_tokens'])} tokens" if row["lost_tokens"] else ""
    return f"{counted(count, noun)} in {counted(row['session_count'], 'session')}{tokens}"


def _fault(row: Row, quote: _Quoting) -> str:
    label = {"new": "New: ", "growing": f"Up from {row['previous_period_count']:,}: ", None: ""}
    evidence = _evidence(row["failure_count"] + row["hidden_failure_count"], row)
    name, signature = quote.name(row["signature_text"]), quote.literal(row["signature"])
    return f"{label[row['change']]}{name} ({evidence}; {signature})"


def _advice(row: Row, quote: _Quoting) -> str:
    where = f"In {quote.name(row['project'])}" if row["project"] else "For the machine"
    evidence = _evidence(row["call_count"], row, "failure" if row["failure_count"] else "call")
    return f"{where}: {quote.sentence(row['advice'])} ({evidence}; {quote.literal(row['id'])})"


def _rule(row: Row, quote: _Quoting) -> str:
    where = f" in {quote.name(row['project'])}" if row["project"] else ""
    before, after = (cell_text("_rate", row[name]) for name in ("before_rate", "after_rate"))
    return (
        f"Since {quote.name(row['rule'])}{where} ({row['since']:%Y-%m-%d}), its failure fell from "
        f"{before} to {after} of the program's calls."
    )


def _ticket(row: Row, quote: _Quoting) -> str:
    facts = [
        row["unresolved_failure_count"] and f"{row['unresolved_failure_count']:,} unresolved",
        row["unrated_failure_count"] and f"{row['unrated_failure_count']:,} unrated",
        "a check is still failing" if row["check_status"] in ("failed", "suspected") else None,
    ]
    return f"{quote.name(row['ticket'])}: {', '.join(filter(None, facts))}"


@click.command()
@filter_options
@from_option
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "markdown", "json"], case_sensitive=False),
    default="table",
    show_default=True,
    help="For a terminal, to paste, or for a program.",
)
def report(filters: Filters, folder: str | None, output_format: str) -> None:
    """Sum up the week on one page: what changed, what it cost, and what to do next.

    The period is the last 7 days, or the 7 up to --until, unless you give --since or --day. It is
    compared with the period of the same length before it.

    \b
    Example:
      harnez report --here
      harnez report --from ~/team/harnez --format markdown
    """
    from harnez.export.folder import lacks_text, reading_from
    from harnez.period_report import latest_call_at, period_report, periods

    period, before = periods(filters, datetime.now(UTC).replace(tzinfo=None))
    with reading_from(folder) as db:
        found = period_report(db, period, before)
        found["lacks_text"] = folder is not None and lacks_text(db)
        is_empty = not found["totals"]["call_count"]
        latest = latest_call_at(db, period) if is_empty else None
    if output_format == "json":
        emit([found], output_format)
    elif latest:
        day = latest.replace(tzinfo=UTC).astimezone().date()
        hint = f"The last was on {day}: try {'--since' if filters.since else '--until'} {day}."
        click.echo(f"No calls in this period, {_period_text(found)}. {hint}")
    elif is_empty:
        click.echo(nothing_found(filters))
    else:
        click.echo((_as_markdown if output_format == "markdown" else _for_terminal)(found, filters))
