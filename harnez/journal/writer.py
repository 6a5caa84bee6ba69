"""Append events to the journal: JSON Lines, a file a day, many writers, no locks.

A sandbox may let a command write nowhere but in the project. Its events then wait in a spool there,
and the next hook or report that runs outside the sandbox moves them to the store. What keeps events
from being recorded gets a warning, once a day.
"""

from __future__ import annotations

import os
import time

from harnez.core import paths, store_files
from harnez.core.errors import Instruction, warn
from harnez.core.hashing import random_id, short_hash
from harnez.core.project import Project, find_project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from harnez.calls.context import ProjectContext
    from harnez.calls.event import Event


FORMAT = 1
SANDBOX_ERRORS = (1, 30)  # EPERM, EROFS

_LOST = "they are not recorded"


def record(*events: Event) -> bool:
    """Append to the journal, warning if that goes wrong. Returns whether the events are safe."""
    try:
        refused, is_safe = append(*map(vars, events)), True
    except OSError as error:
        refused, is_safe = error, False
    consequence = "their records wait in a temporary folder" if is_safe else _LOST
    is_kept = is_safe or events[0].source == "wrapper"  # The host's transcript has it too.
    if not refused or (is_kept and events[0].agent and refused.errno in SANDBOX_ERRORS):
        return is_safe  # An agent's sandbox is expected to refuse the store.
    if is_first_today(paths.store(), consequence, urgent=not is_safe):
        problem = (
            f"it cannot be written ({refused.strerror}). Make it writable or set HARNEZ_HOME; "
            f"until then commands run and {consequence}."
        )
        warn(Instruction(paths.store(), "store", problem))
    return is_safe


def append(*events: Mapping[str, object]) -> OSError | None:
    """Record events in the store, else in a spool.

    Returns why the store could not take them, or raises that when no spool could either.
    """
    try:
        return append_to(todays_file(), *events)
    except OSError as refused:
        if refused.errno not in SANDBOX_ERRORS and not isinstance(refused, PermissionError):
            raise
        try:
            _append(_project_spool_file(find_project().root), _lines(events))
        except OSError:
            raise refused from None
        return refused


def append_to(name: str, *events: Mapping[str, object]) -> OSError | None:
    """Do as `append` does, with any file of the store."""
    data = _lines(events)
    refused: OSError | None = None
    for folder in paths.store_then_spools():
        try:
            _append(os.path.join(folder, name), data)
        except OSError as error:
            refused = refused or error
        else:
            return refused
    assert refused is not None
    raise refused


def todays_file() -> str:
    return time.strftime(f"{store_files.JOURNAL.name}/%Y-%m-%d.jsonl", time.gmtime())


def encode(event: Mapping[str, object]) -> str:
    """Write a flat event as JSON, leaving out what is None."""
    fields = [f'"v":{FORMAT}']
    for key, value in event.items():
        if isinstance(value, str):
            fields.append(f'"{key}":{_quoted(value)}')
        elif value is not None:
            fields.append(f'"{key}":{str(value).lower()}')
    return "{" + ",".join(fields) + "}"


def _quoted(text: str) -> str:
    if text.isprintable():
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    from _json import encode_basestring_ascii  # `json` itself would load `re`.

    return encode_basestring_ascii(text.encode(errors="replace").decode())


def _lines(events: Iterable[Mapping[str, object]]) -> bytes:
    # The leading newline ends a line that a full disk or a crash left torn.
    return ("\n" + "\n".join(map(encode, events)) + "\n").encode()


def _append(path: str, data: bytes) -> None:
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK
    while True:
        try:
            fd = os.open(path, flags, 0o600)
        except FileNotFoundError:
            paths.make_private_dir(os.path.dirname(path))
            fd = os.open(path, flags, 0o600)
        try:
            if os.write(fd, data) < len(data):
                raise OSError(28, os.strerror(28), path)
            # Ingestion renames a file before its last read of it. If that happened meanwhile,
            # these lines may have come too late, so they go in again; ids make that harmless.
            if _still_names(path, fd):
                return
        finally:
            os.close(fd)


def _still_names(path: str, fd: int) -> bool:
    try:
        return os.path.samestat(os.stat(path), os.fstat(fd))
    except FileNotFoundError:
        return False


def _project_spool(root: str) -> str:
    # With the inode in its name, a cloned or unpacked project cannot bring such a folder along.
    return os.path.join(root, f".harnez-{short_hash(paths.store(), str(os.stat(root).st_ino))}")


def _project_spool_file(root: str) -> str:
    """Return the file to append to, in a folder that git ignores."""
    folder = paths.make_private_dir(_project_spool(root))
    if not paths.is_private(folder):
        raise PermissionError(folder)
    with open(os.path.join(folder, ".gitignore"), "wb") as ignore:
        ignore.write(b"*\n")
    return os.path.join(folder, "events.jsonl")


def collect_project_spool(project: Project) -> None:
    """Move the events that a sandbox left in the project to the journal."""
    try:
        folder, journal = _project_spool(project.root), os.path.join(paths.store(), todays_file())
        if not paths.is_private(folder):
            return
        _append(journal, b"\n")  # Still in the sandbox, this fails before anything is touched.
        for name in sorted(os.listdir(folder)):
            if name.endswith(".jsonl"):
                # A writer that finds its file renamed writes again; see `_append`.
                sealed = os.path.join(folder, f"{random_id()}.jsonl")
                os.rename(os.path.join(folder, name), sealed)
                with open(sealed, "rb") as file:
                    _append(journal, file.read())
                os.unlink(sealed)
        if os.listdir(folder) == [".gitignore"]:
            os.unlink(os.path.join(folder, ".gitignore"))
            os.rmdir(folder)
    except OSError:
        pass


def is_first_today(*subject: str, urgent: bool = True) -> bool:
    """Tell whether today is the first time that `subject` comes up, and remember that it did.

    Where nothing can be remembered, the answer is `urgent`.
    """
    day = time.strftime("%Y-%m-%d", time.gmtime())
    name = f"{store_files.WARNED.name}/{day}-{short_hash(*subject)}"
    if any(os.path.exists(os.path.join(spool, name)) for spool in paths.spools()):
        return False
    for folder in paths.store_then_spools():
        try:
            return paths.create_once(os.path.join(folder, name))
        except OSError:
            continue
    return urgent


def days_with_losses() -> list[str]:
    """Return the recent days on which an event was lost. A full disk often takes an empty file."""
    mark = f"-{short_hash(paths.store(), _LOST)}"
    names = [os.path.basename(name) for _, name in paths.existing(store_files.WARNED)]
    return sorted({name.removesuffix(mark) for name in names if name.endswith(mark)})


def warn_about_config(context: ProjectContext) -> None:
    if context.settings.has_problems and is_first_today(context.settings.stamp):
        from harnez.config.load import load_config

        for problem in load_config(context.project).problems:
            warn(problem)
