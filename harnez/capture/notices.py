"""Record events and report trouble from the hot path, each trouble once a day."""

from __future__ import annotations

import os
import time

from harnez import places
from harnez.capture import journal
from harnez.hashing import short_hash
from harnez.instruction import Instruction, warn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.capture.events import Event, Place

FOLDER = "warned"
_LOST = "they are not recorded"


def is_news(*subject: str, urgent: bool = True) -> bool:
    """Tell whether today is the first time that `subject` comes up, and remember that it did.

    Where nothing can be remembered, only what is `urgent` is news, and then every time.
    """
    name = f"{time.strftime('%Y-%m-%d', time.gmtime())}-{short_hash(*subject)}"
    if any(os.path.exists(os.path.join(spool, FOLDER, name)) for spool in places.spools()):
        return False
    for folder in places.store_then_spools():
        try:
            path = os.path.join(places.make_private_dir(os.path.join(folder, FOLDER)), name)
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
        refused, outlook = journal.append(*events), "their records wait in a temporary folder"
        is_safe = True
    except OSError as error:
        refused, outlook, is_safe = error, _LOST, False
    is_kept = is_safe or events[0]["source"] == "wrapper"  # The host's transcript has it too.
    if not refused or (is_kept and events[0]["agent"] and refused.errno in journal.SANDBOX_ERRORS):
        return is_safe  # An agent's sandbox is no trouble.
    if is_news(places.store(), outlook, urgent=not is_safe):
        problem = (
            f"it cannot be written ({refused.strerror}). Make it writable or set HARNEZ_HOME; "
            f"until then commands run and {outlook}."
        )
        warn(Instruction(places.store(), "store", problem))
    return is_safe


def days_with_losses() -> list[str]:
    """Return the recent days on which an event found no place. An empty file often still does."""
    mark = f"-{short_hash(places.store(), _LOST)}"
    folders = [os.path.join(top, FOLDER) for top in (places.store(), *places.spools())]
    names = [name for folder in filter(os.path.isdir, folders) for name in os.listdir(folder)]
    return sorted({name.removesuffix(mark) for name in names if name.endswith(mark)})


def report_config(place: Place) -> None:
    if place.settings.problems and is_news(place.settings.stamp):
        from harnez.config.load import load_config

        for problem in load_config(place.project).problems:
            warn(problem)
