"""`harnez hook HOST`: record what a payload says and answer it. It exits 0 whatever happens."""

from __future__ import annotations

import os

from harnez import places
from harnez.capture.arguments import HelpWanted
from harnez.capture.calls import SHELL_TOOL, call_event
from harnez.capture.events import Place, call_id, digest, is_disabled, now
from harnez.capture.journal import rescue_stranded
from harnez.capture.notices import record
from harnez.capture.rating import Rating, ratings_in
from harnez.capture.session import Session, announce_session
from harnez.hashing import short_hash
from harnez.hosts import HOSTS, adapter
from harnez.hosts.sessions import is_noted, note_session
from harnez.log import log_error
from harnez.tips import quiet
from harnez.tips.failure import as_failure, failure_tips
from harnez.tips.state import SessionState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from harnez.capture.events import Sighting
    from harnez.hosts.base import Host, Json, Report

LARGEST_PAYLOAD = 32 << 20


def main(arguments: list[str]) -> int:
    if "--help" in arguments or "-h" in arguments:
        raise HelpWanted
    try:
        if arguments and arguments[0] in HOSTS and not os.isatty(0):
            _answer(adapter(arguments[0]), arguments[1:])
    except BaseException as error:
        log_error("hook", error)
    return 0


def _answer(host: Host, flags: list[str]) -> None:
    import json

    with open(0, "rb", closefd=False) as stdin:
        data = stdin.read(LARGEST_PAYLOAD + 1)
    if len(data) > LARGEST_PAYLOAD or not data.strip():
        return
    report = host.report(json.loads(data.decode("utf-8-sig", errors="replace")))
    route = next((route for route in host.routes if route in flags), host.routes[0])
    if report and (answer := respond(host, report, route)):
        with open(1, "w", encoding="ascii", closefd=False) as stdout:
            stdout.write(json.dumps(answer) + "\n")


def respond(host: Host, report: Report, route: str) -> Json | None:
    if is_disabled():
        if report.moment == "start":
            note_session(host.id, report.session_id, report.transcript or "", now(), False)
        return None
    hook = _Hook(host, report)
    # Each step stands alone: a full disk must not cost the call its time limit, say.
    if report.moment == "start":
        _attempt(lambda: host.start_session(report, route))
    new_input = None
    if report.moment == "before":
        new_input = _attempt(lambda: host.changed_input(report, route))
    _attempt(hook.note_session)
    if hook.place.recorded:
        _attempt(hook.store_ratings)
        _attempt(hook.record_and_advise)
    else:
        _attempt(hook.stand_aside)
    if report.moment == "start":
        _attempt(hook.look_after_store)
    context = "\n".join(f"harnez tip: {line}" for line in hook.tips) or None
    return host.answer(report, context, new_input) if context or new_input else None


def _attempt(step: Callable[[], Json | None]) -> Json | None:
    try:
        return step()
    except Exception as error:
        log_error("hook", error)
        return None


class _Hook:
    def __init__(self, host: Host, report: Report) -> None:
        self.host = host
        self.report = report
        self.place = Place(report.cwd)
        self.session = Session(host.id, report.session_id, os.environ.get("HARNEZ_SESSION"))
        self.tips: list[str] = []

    def note_session(self) -> None:
        host, report = self.host, self.report
        announce_session(host.id, report.session_id, is_new=report.moment == "start")
        if not self.place.recorded:
            return
        rescue_stranded(self.place.project)
        if report.moment == "start":
            record(self.place.event("session", self.session, "hook"))
            places.note_temporary_folders()
            digest("")  # Makes the key now, since a sandboxed exec could not.
        if report.moment == "start" or not is_noted(host.id, report.session_id):
            note_session(host.id, report.session_id, report.transcript or "", now(), True)

    def stand_aside(self) -> None:
        self.host.let_calls_pass(self.report, quiet.MOST_CALLS, quiet.LOOK_AGAIN_SECONDS)

    def look_after_store(self) -> None:
        from harnez.hosts.autostart import autostart
        from harnez.hosts.tidy import is_due, tidy

        if self.place.recorded and self.place.settings["daemon.autostart"]:
            autostart()
        if is_due("hook"):
            tidy()

    def store_ratings(self) -> None:
        for at, arguments in self.report.ratings:
            rating = Rating(arguments)
            session = Session(self.host.id, self.session.own, rating.session or self.session.id)
            # With an id of its own making, a second hook on the same call would store it twice.
            same_id = short_hash(self.report.session_id, str(at))
            record({**rating.event(self.place, session), "id": same_id, "ts": at})

    def record_and_advise(self) -> None:
        host, report, place = self.host, self.report, self.place
        branch = place.project.branch
        calls: list[Sighting] = [{"branch": branch, **seen} for seen in report.calls]
        events = [call_event(seen, place, self.session, "hook") for seen in calls]
        if events:
            record(*events)
        with SessionState(self.session.id) as state:
            state.counts_before |= report.moment == "before"
            ended = [seen.get("command") or "" for seen in calls if seen["tool"] == SHELL_TOOL]
            commands = [report.command or ""] if report.moment == "before" else ended
            is_counted = state.counts_before == (report.moment == "before")
            quiet.count_calls(state, host.calls_passed(report) + len(commands) * is_counted)
            for command in commands:
                self._note_ratings(command, state)
            for seen, event in zip(calls, events, strict=True):
                if failure := as_failure(seen, event, place):
                    failure.passed_since = self._passed_since(seen)
                    self.tips += failure_tips(failure, state, self._same_turn(seen))
                elif seen.get("status") == "ok":
                    state.failing.pop(event.get("digest") or "", None)
            if commands and (nudge := quiet.nudge(state, place)):
                self.tips.append(nudge)
            calls_left, seconds_left = quiet.time_left(state, place)
            self._hold_or_release(state)
            host.let_calls_pass(report, 0 if state.held_tips else calls_left - 1, seconds_left)

    def _hold_or_release(self, state: SessionState) -> None:
        if not self.report.drops_tips:
            self.tips, state.held_tips = state.held_tips + self.tips, []
        elif self.tips:
            about = "".join(f"(about the earlier {call['tool']}) " for call in self.report.calls)
            self.tips, state.held_tips = [], [about + tip for tip in self.tips]

    def _note_ratings(self, command: str, state: SessionState) -> None:
        """From a sandbox, `harnez rate` cannot reach the session's state itself."""
        for rating in ratings_in(command):
            state.note_answer()
            state.ticket = self.place.ticket(rating.ticket) if rating.ticket else state.ticket

    def _passed_since(self, seen: Sighting) -> Callable[[int], bool]:
        def ask(since: int) -> bool:
            from harnez.hosts.passes import has_passed

            path, command = self.report.transcript, seen.get("command")
            return bool(path and command and has_passed(self.host, path, command, since))

        return ask

    def _same_turn(self, seen: Sighting) -> Callable[[], list[str] | None]:
        def ask() -> list[str] | None:
            others = self.host.same_turn(self.report, seen)
            return None if others is None else [call_id(self.session, other) for other in others]

        return ask
