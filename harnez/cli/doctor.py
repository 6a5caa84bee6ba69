"""`harnez doctor`."""

import click

from harnez.cli.output import emit, format_option
from harnez.core.text import counted

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@format_option
def doctor(output_format: str) -> int:
    """Check the store, the daemon and each host's hooks; exit 1 on a problem.

    \b
    Example:
      harnez doctor
    """
    from harnez.doctor.checks import run_checks

    rows: list[dict[str, str]] = []
    for check, finding in run_checks():
        rows.append({"check": check, "status": finding.status, "message": finding.message})
        if output_format == "table":
            status = click.style(f"{finding.status:8}", _COLOURS[finding.status])
            click.echo(f"{status} {check:12} {finding.message}")
    statuses = [row["status"] for row in rows]
    if output_format == "table":
        counts = (counted(statuses.count(name), name) for name in ("problem", "warning"))
        click.echo(f"\n{', '.join(counts)}.")
    else:
        emit(rows, output_format)
    return 1 if "problem" in statuses else 0
