"""One round of the exports that the user's config asks for. The daemon repeats it."""

import os
from datetime import timedelta

from harnez.config.schema import Export
from harnez.core.errors import HarnezError, Instruction, as_harnez_error
from harnez.export.otlp import export_otlp
from harnez.export.parquet import export_parquet

# A span cannot be corrected, and a call's model and verdict may come a moment after its end.
_SEND_DELAY = timedelta(minutes=1)


def export_configured(settings: Export) -> list[Instruction]:
    """Export what is due, and return what went wrong; the next round makes up for it.

    It opens the store for moments, so the caller must not have it open. It waits on the network
    for as long as a backlog takes, and may be killed at any point.
    """
    problems: list[Instruction] = []
    for export in (_to_folder, _to_receiver):
        try:
            export(settings)
        except (HarnezError, OSError) as error:
            problems += as_harnez_error(error).instructions
    return problems


def _to_folder(settings: Export) -> None:
    if not settings.parquet_dir:
        return
    folder = os.path.expanduser(settings.parquet_dir)
    if not os.path.isdir(folder):
        problem = "there is no such folder. Create it, or mount the drive that holds it."
        raise HarnezError(Instruction(folder, "export.parquet_dir", problem))
    export_parquet(folder, include_text=settings.include_text)


def _to_receiver(settings: Export) -> None:
    if settings.otlp_endpoint:
        sent = export_otlp(
            settings.otlp_endpoint,
            settings,
            include_text=settings.include_text,
            delay=_SEND_DELAY,
        )
        if sent.rejections:
            raise HarnezError(*sent.rejections)
