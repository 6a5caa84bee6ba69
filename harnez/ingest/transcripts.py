"""Turn what transcripts say of calls into events."""

import os
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from harnez.calls.context import HIDDEN_FOLDER, ProjectContext
from harnez.calls.event import LATEST_TIME, Event, Observation
from harnez.calls.observation import call_event, secrets_of
from harnez.calls.sessions import Session
from harnez.core.grouping import grouped
from harnez.core.hashing import short_hash
from harnez.failures.masked_results import judge_output
from harnez.hosts.base import Host
from harnez.hosts.facts import facts_of
from harnez.hosts.reading import remember
from harnez.ingest.tombstones import texts_in
from harnez.journal.installs import load_installs
from harnez.journal.session_registry import registered_sessions
from harnez.shell.classify import classify
from harnez.shell.waiting import LOOK, shows_a_running_job

if TYPE_CHECKING:
    from harnez.shell.masked_steps import MaskedSteps

Json = dict[str, Any]

_NAMES_OF_A_PROJECT = ("branch", "remote")
_MAX_OPEN_CALLS = 200


class TranscriptReader:
    """Holds what is the same for many lines: projects, installs and the sessions that hooks saw."""

    def __init__(self, is_import: bool = False) -> None:
        self._is_import = is_import
        self.context_at = lru_cache(maxsize=512)(ProjectContext)
        self._installs = grouped(load_installs(), lambda install: install.host)
        self._sessions = {(s.host_id, s.session_id): s for s in registered_sessions()}

    def event(self, host: Host, seen: Observation, state: Json) -> Event | None:
        """Return the event of an observation, or None if it is not to be stored.

        `state` belongs to the file, and is saved with its cursor.
        """
        history, open_calls = host.history, state.setdefault("open", {})
        key, has_ended = seen.get("host_call_id") or "", bool(seen.get("status"))
        start = open_calls.pop(key, None) if has_ended else open_calls.get(key)
        # A call belongs where it started, though it may end in another folder.
        cwd, masked_steps, values = start or (seen.get("cwd") or os.sep, None, [])
        context = self.context_at(cwd, seen.get("remote"))
        session = Session(host.id, str(seen["session_id"]))
        at = seen.get("ended_at") or seen.get("started_at") or seen.get("seen_at") or 0
        if not (isinstance(at, int) and 0 < at < LATEST_TIME):
            raise ValueError
        state["at"] = at  # Tells whether the state is from before a `prune` or `forget`.
        first_folder = state.setdefault("first_folder", cwd)
        recording = self._was_recording(host.id, session.id, context, seen.get("started_at") or at)
        if not (recording or self._is_import) and history.has_one_history:
            recording = None
        event = None
        if context.is_recorded and recording is not None:
            event = call_event(
                seen,
                context,
                session,
                "transcript",
                values=values,
                errexit_works=host.errexit_works,
            )
            if seen.get("command"):
                masked_steps = _masked_steps_of(host, seen, event)
                values = secrets_of(seen, event, context)
                if _wait_kind(host, event) == LOOK:
                    remember(state, "looks", key, True)
            if has_ended and state.get("looks", {}).pop(key, None):
                event.polled = shows_a_running_job(seen.get("output") or seen.get("error") or "")
            if masked_steps and (output := seen.get("output")) is not None:
                judge_output(event, masked_steps, output, context, values)
            if cwd == first_folder and seen.get("branch") not in (None, "", "HEAD"):
                event.on_branch = True
            # Whatever new form a call takes, its result is likely to keep the old one.
            if has_ended and not start and not seen.keys() & {"tool", "unread"}:
                event.unread = "result without its call"
            if (owner := history.format_owner) and (origin := seen.get("origin")):
                event.origin = short_hash(owner, origin)
            event.ts = at
            event.recording = recording if seen.get("started_at") else None
            _identify(event, history.version)
        if key and not has_ended and not seen.get("seen_at"):
            open_calls[key] = (cwd, masked_steps, values)
            if len(open_calls) > _MAX_OPEN_CALLS:
                del open_calls[next(iter(open_calls))]
        return event

    def remember_path(self, path: str, event: Event, state: Json) -> None:
        """Let a later adapter find a file again. `forget` of what it held takes the path too."""
        owners = state.setdefault("owners", [])
        for owner in (event.session_id, event.project_id):
            if owner not in owners:
                owners.append(owner)
                state["agent"] = event.agent
                redacted = self.context_at(event.cwd).redact(path, len(path), is_name=True)
                is_safe = path.isprintable() and redacted == path
                state["path"] = path if is_safe and state.get("path", path) else None

    def _was_recording(
        self, host_id: str, session_id: str, context: ProjectContext, at: int
    ) -> bool | None:
        """Tell whether harnez was installed at the time, or return None if it was disabled."""
        registered = self._sessions.get((host_id, session_id))
        switch = registered.was_recording(at) if registered else None
        if switch is False:
            return None
        installs = self._installs[host_id]
        return switch or any(install.covers(context.project.root, at) for install in installs)


def join(record: Event, event: Event) -> bool:
    """Add an event to an earlier one of its call, unless the two disagree. Return whether it did.

    Where they disagree, as two endings do, derivation has to weigh them. Otherwise it makes the
    same row of one event as of two, so it makes no difference where a batch ends.
    """
    known = vars(record)
    news = {name: v for name, v in vars(event).items() if v is not None and known.get(name) != v}
    news.pop("id", None)
    news.pop("ts", None)
    if any(known.get(name) is not None for name in news):
        return False
    known.update(news)
    record.id = short_hash(record.id, event.id)
    record.ts = record.ended_at or record.started_at or record.ts
    return True


def _wait_kind(host: Host, event: Event) -> str | None:
    if event.facts_version:
        return event.wait_kind
    return facts_of(event.command or "", host.errexit_works).wait_kind


def _masked_steps_of(host: Host, seen: Observation, event: Event) -> "MaskedSteps | None":
    # One more step drops the status of all before it, as a script does that does not print it.
    after = "\necho" if seen.get("status_hidden") else ""
    if not event.facts_version:
        return facts_of((event.command or "") + after, host.errexit_works).masked_steps
    if not (event.exit_masked or after):
        return None
    command = (seen["command"] or "") + after
    masked_steps = classify(command, errexit_works=host.errexit_works).masked_steps
    # It is stored until the call ends, and the other programs' names have not been redacted.
    return masked_steps and {**masked_steps, "programs": [event.program or ""]}


def _identify(event: Event, adapter_version: int) -> None:
    """Give an event an id that is the same however often one adapter version reads its line."""
    ending = f"{event.status} {event.exit_code} {event.tool}"
    if event.request:
        ending += f" {event.output_tokens}"
    if adapter_version > 1:
        event.adapter_version = adapter_version
        ending += f" {adapter_version}"
    event.id = short_hash(event.ref or "", str(event.ts), ending)


def storable_state(state: Json, context_at: Callable[[str], ProjectContext]) -> Json | None:
    """Return `state` redacted, and without the names of projects that are not recorded.

    None means that reading could not go on from that, so that the file must be read anew.
    """
    texts = set(texts_in({**state, "path": None}))
    folders = {text: context_at(text) for text in texts if text.startswith(os.sep)}
    hidden = {folder for folder, context in folders.items() if not context.is_recorded}
    contexts = {context.settings.stamp: context for context in folders.values()}
    replacements = {folder: HIDDEN_FOLDER * folder.count(os.sep) for folder in hidden}
    for text in texts - hidden:
        redacted = text
        for context in contexts.values() or [context_at(os.sep)]:
            redacted = context.redact(redacted, len(redacted) + 100, is_name=True)
        if redacted != text:
            if text in folders:  # A redacted path would not lead to its project's settings.
                return None
            replacements[text] = redacted

    def replaced(value: object) -> Any:
        if isinstance(value, dict):
            return {
                replacements.get(key, key): replaced(item)
                if not (hidden and key in _NAMES_OF_A_PROJECT)
                else None
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [replaced(item) for item in value]
        return replacements.get(value, value) if isinstance(value, str) else value

    return dict(replaced(state)) if replacements else state
