"""Keep what cannot be known any more when a transcript is read again.

A call's project, and the privacy settings that applied to it, came from its folder at the time.
That folder may have changed or gone, so the stored events have the last word on them.
"""

import os
from functools import cache

from harnez.calls.event import Event
from harnez.calls.observation import keep_facts
from harnez.store.sql import Connection, Row, select

_PLACE = ("cwd", "project_id")
_STORED = """
    SELECT
        ref, session_id, arg_min(cwd, ts) AS cwd, arg_min(project, ts) AS project,
        arg_min(project_id, ts) AS project_id, arg_min(checkout, ts) AS checkout,
        bool_or(tracked) AS tracked,
        bool_or(recording) AS recording, max(branch_ticket) AS branch_ticket,
        arg_min(command, ts) AS command, arg_max(error, ts) AS error,
        bool_or(command IS NULL AND exit_masked IS NOT NULL) AS withholds_text
    FROM internal.events
    WHERE source = 'transcript' AND session_id IN (SELECT unnest(?))
    GROUP BY ref, session_id
"""


def reconcile(db: Connection, events: list[Event]) -> list[Event]:
    """Return those of `events`, from lines that were read before, that may be stored."""
    sessions = list({event.session_id for event in events})
    stored = select(db, _STORED, [sessions]) if events else []
    calls = {row["ref"]: row for row in stored}
    # A call may have run in a folder of the session's project where no stored call did.
    places = {(row["session_id"], row[key]): row for key in _PLACE for row in stored}
    without_text = {
        (row["session_id"], row[key]) for key in _PLACE for row in stored if row["withholds_text"]
    }
    exists = cache(os.path.isdir)
    kept = []
    for event in events:
        folder, call = (event.session_id, event.cwd), calls.get(event.ref)
        if folder not in places:
            folder = (event.session_id, event.project_id)
        if call:
            _keep_call(event, call, has_folder=exists(call["cwd"] or ""))
        elif folder not in places:
            continue  # Nothing of the session was stored there, which its owner may have meant.
        if folder in places:
            _keep_project(event, call or places[folder])
        if folder in without_text or (call and call["withholds_text"]):
            _drop_text(event)
        kept.append(event)
    return kept


def _keep_project(event: Event, stored: Row) -> None:
    event.project, event.project_id = stored["project"], stored["project_id"]
    event.checkout, event.tracked = stored["checkout"], stored["tracked"]


def _keep_call(event: Event, stored: Row, has_folder: bool) -> None:
    event.recording = stored["recording"]
    event.branch_ticket = stored["branch_ticket"] or event.branch_ticket
    # Without its folder, a project's own patterns could not be applied to the text again.
    if event.tool and stored["command"] and not (has_folder and event.command):
        event.command = stored["command"]
    if event.status and stored["error"] and not (has_folder and event.error):
        event.error = stored["error"]


def _drop_text(event: Event) -> None:
    command, event.command = event.command, None
    if command and not event.facts_version:
        keep_facts(event, command, command)
    if event.facts_version:
        event.task = event.program
    event.error = event.suspect = event.file = None
