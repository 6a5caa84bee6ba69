"""Record events from the hot path, and warn once a day of what keeps that from working."""

from __future__ import annotations

import os
import time

from harnez.core import paths, store_files
from harnez.core.errors import Instruction, warn
from harnez.core.hashing import short_hash
from harnez.journal import writer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.calls.context import ProjectContext
    from harnez.calls.event import Event

_LOST = "they are not recorded"


def is_first_today(*subject: str, urgent: bool = True) -> bool:
    """Tell whether today is the first time that `subject` comes up, and remember that it did.

    Where nothing can be remembered, the answer is `urgent`.
    """
    name = f"{time.strftime('%Y-%m-%d', time.gmtime())}-{short_hash(*subject)}"
    if any(
        os.path.exists(os.path.join(spool, store_files.WARNED.name, name))
        for spool in paths.spools()
    ):
        return False
    for folder in paths.store_then_spools():
        try:
            path = os.path.join(
                paths.make_private_dir(os.path.join(folder, store_files.WARNED.name)), name
            )
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        except FileExistsError:
            return False
        except OSError:
            continue
        return True
    return urgent


def record(*events: Event) -> bool:
    """Append to the journal, warning if that goes wrong. Returns whether the events are safe."""
    try:
        refused, consequence = writer.append(*events), "their records wait in a temporary folder"
        is_safe = True
    except OSError as error:
        refused, consequence, is_safe = error, _LOST, False
    is_kept = is_safe or events[0]["source"] == "wrapper"  # The host's transcript has it too.
    if not refused or (is_kept and events[0]["agent"] and refused.errno in writer.SANDBOX_ERRORS):
        return is_safe  # An agent's sandbox is expected to refuse the store.
    if is_first_today(paths.store(), consequence, urgent=not is_safe):
        problem = (
            f"it cannot be written ({refused.strerror}). Make it writable or set HARNEZ_HOME; "
            f"until then commands run and {consequence}."
        )
        warn(Instruction(paths.store(), "store", problem))
    return is_safe


def days_with_losses() -> list[str]:
    """Return the recent days on which an event was lost. A full disk often takes an empty file."""
    mark = f"-{short_hash(paths.store(), _LOST)}"
    folders = [
        os.path.join(top, store_files.WARNED.name) for top in (paths.store(), *paths.spools())
    ]
    names = [name for folder in filter(os.path.isdir, folders) for name in os.listdir(folder)]
    return sorted({name.removesuffix(mark) for name in names if name.endswith(mark)})


def warn_about_config(context: ProjectContext) -> None:
    if context.settings.problems and is_first_today(context.settings.stamp):
        from harnez.config.load import load_config

        for problem in load_config(context.project).problems:
            warn(problem)
