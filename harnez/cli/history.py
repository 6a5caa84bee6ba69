"""`harnez import`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

import click

from harnez.cli.advise import print_top_advice
from harnez.cli.output import format_option
from harnez.cli.stats import print_stats
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.progress import progress_bar
from harnez.core.project import find_project
from harnez.core.text import counted, printable
from harnez.hosts import HOSTS, adapter
from harnez.reports.filters import Filters

if TYPE_CHECKING:
    from harnez.ingest.history import Skipped
    from harnez.ingest.sources import Source

MAX_NAMED_FILES = 20


@click.command("import", epilog=f"HOST is one of: {', '.join(HOSTS)}.")
@click.argument("words", metavar="[HOST] [PATH]...", nargs=-1, type=click.Path(readable=False))
@format_option
@click.option(
    "--verbose", is_flag=True, help="Name every file that is skipped or has broken lines."
)
def import_(words: tuple[str, ...], output_format: str, verbose: bool) -> None:
    """Read the calls in transcripts that are on disk already, and show the stats and top advice.

    Without PATH it reads each host's usual folders. Run it again at any time: it goes on where it
    stopped, and no call is stored twice.

    \b
    Example:
      harnez import
      harnez import claude-code ~/old-laptop/.claude/projects
    """
    from harnez.config.load import load_config
    from harnez.ingest import history

    # A transcript is read once, so text that a broken config withheld would be lost for good.
    load_config(find_project()).refuse_broken_privacy()
    found = history.find(words)
    limit = None if verbose else MAX_NAMED_FILES
    summary = _nothing_found(words)
    if found.sources:
        job = history.Import(found.sources)
        with progress_bar("Importing", job.size, in_bytes=True) as progress:
            calls = job.run(progress)
        _report_broken(job.broken_lines(), limit)
        for instruction in job.unread_calls[:limit]:
            warn(instruction)
        if cut_off := job.pruned_before():
            _report_pruned(cut_off)
        summary = (
            f"{counted(calls, 'new call')} from {len(job.unread):,} of "
            f"{counted(len(found.sources), 'transcript')} ({job.size / 1e6:,.1f} MB read)."
        )
    if found.skipped:
        _report_skipped(found.skipped, limit)
        summary += f" {counted(len(found.skipped), 'file')} skipped."
    click.echo(f"{summary}\n", err=output_format != "table")
    print_stats(Filters(), output_format=output_format)
    if output_format == "table":
        print_top_advice()
    if found.unreadable:
        problem = "it cannot be read. Check its permissions, and import again."
        raise HarnezError(*(Instruction(path, "file", problem) for path in found.unreadable))


def _nothing_found(words: tuple[str, ...]) -> str:
    from harnez.ingest.sources import transcript_folders

    hosts = [word.lower() for word in words] or list(HOSTS)
    if words and hosts[0] in HOSTS and (reason := adapter(hosts[0]).history.why_not_read):
        return reason
    if not set(hosts) <= HOSTS.keys():
        return "No transcripts were found there."
    folders = dict.fromkeys(
        folder for host in hosts for folder, _ in transcript_folders(adapter(host), is_import=True)
    )
    return printable(
        f"No transcripts in {', '.join(folders)}. Name another folder: harnez import PATH"
    )


def _report_pruned(cut_off: int) -> None:
    when = datetime.fromtimestamp(cut_off / 1e6, UTC)
    problem = (
        f"a prune keeps out the calls from before {when:%Y-%m-%d %H:%M} UTC. To let them in, "
        "run `harnez prune --lift` and import again."
    )
    warn(Instruction("harnez import", "prune", problem))


def _report_broken(broken: "dict[Source, int]", limit: int | None) -> None:
    worst = sorted(broken, key=lambda source: -broken[source])
    named = worst[:limit]
    for source in named:
        what = f"{counted(broken[source], 'broken line')} skipped; the rest was read"
        if source.is_rewritten:
            what = "it is damaged or too large, so calls may be missing"
        warn(Instruction(source.path, "lines", f"{what}. If you have a sound copy, import that."))
    if rest := worst[len(named) :]:
        lines = counted(sum(broken[source] for source in rest), "more broken line")
        problem = f"{lines} in {counted(len(rest), 'file')}. To name them, add --verbose."
        warn(Instruction("harnez import", "lines", problem))


def _report_skipped(skipped: "dict[str, Skipped]", limit: int | None) -> None:
    for reason in sorted(set(skipped.values())):
        paths = [path for path in skipped if skipped[path] == reason]
        named = paths[:limit]
        for path in named:
            warn(Instruction(path, "format", f"{reason.cause}, so it was skipped. {reason.fix}"))
        if rest := len(paths) - len(named):
            problem = f"{counted(rest, 'more file')} like that. To name them, add --verbose."
            warn(Instruction("harnez import", "format", problem))
