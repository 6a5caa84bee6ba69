"""`harnez import`."""

from typing import TYPE_CHECKING

import click

from harnez.cli.output import format_option
from harnez.cli.stats import print_stats
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.progress import progress_bar
from harnez.core.text import counted, printable
from harnez.hosts import HOSTS, adapter
from harnez.store.filters import Filters

if TYPE_CHECKING:
    from harnez.store.ingest.history import Found

_MAX_NAMED = 10


@click.command("import", epilog=f"HOST is one of: {', '.join(HOSTS)}.")
@click.argument("words", metavar="[HOST] [PATH]...", nargs=-1, type=click.Path(readable=False))
@format_option
@click.option("--worker", is_flag=True, hidden=True)
def import_(words: tuple[str, ...], output_format: str, worker: bool) -> None:
    """Read the calls in transcripts that are on disk already, and show the stats.

    Without PATH it reads each host's usual place. Run it again at any time: it goes on where it
    stopped, and no call is stored twice.

    \b
    Example:
      harnez import
      harnez import claude-code ~/old-laptop/.claude/projects
    """
    from harnez.store.ingest import history

    if worker:
        history.run_worker()
        return
    found = history.find(words)
    summary = _nothing_found(words)
    if found.sources:
        job = history.Import(found.sources)
        with progress_bar("Importing", job.size, in_bytes=True) as progress:
            calls = job.run(progress)
        _report_broken(job.broken_lines())
        summary = (
            f"{counted(calls, 'new call')} from {len(job.unread):,} of "
            f"{counted(len(found.sources), 'transcript')} ({job.size / 1e6:,.1f} MB read)."
        )
    _report_skipped(found)
    click.echo(f"{summary}\n", err=output_format != "table")
    print_stats(Filters(), output_format=output_format)
    if found.unreadable:
        problem = "it cannot be read. Check its permissions, and import again."
        raise HarnezError(*(Instruction(path, "file", problem) for path in found.unreadable))


def _nothing_found(words: tuple[str, ...]) -> str:
    hosts = [word.lower() for word in words] or list(HOSTS)
    if not set(hosts) <= HOSTS.keys():
        return "No transcripts were found there."
    folders = ", ".join(folder for host in hosts for folder, _ in adapter(host).history())
    return printable(f"No transcripts in {folders}. Name another place: harnez import PATH")


def _report_broken(broken: dict[str, int]) -> None:
    worst = sorted(broken, key=lambda path: -broken[path])
    for path in worst[:_MAX_NAMED]:
        problem = (
            f"{counted(broken[path], 'broken line')} skipped; the rest was read. If you have a "
            "sound copy, import that."
        )
        warn(Instruction(path, "lines", problem))
    if rest := worst[_MAX_NAMED:]:
        lines = counted(sum(broken[path] for path in rest), "more broken line")
        warn(Instruction("harnez import", "lines", f"{lines} in {counted(len(rest), 'file')}."))


def _report_skipped(found: "Found") -> None:
    if found.skipped:
        others = len(found.skipped) - 1
        which, were = (f" or {others:,} more", "they were") if others else ("", "it was")
        problem = (
            f"no host's tool calls were found in this file{which}, so {were} skipped. For "
            "another framework's calls, use `harnez record`."
        )
        warn(Instruction(found.skipped[0], "format", problem))
