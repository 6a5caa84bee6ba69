"""`harnez hook HOST`: record what a payload says and answer it. It exits 0 whatever happens."""

import json
import os
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from harnez.agent.state import SessionState
from harnez.agent.tips.pacing import add_tips, allow_skipping
from harnez.calls.context import ProjectContext
from harnez.calls.digest import digest
from harnez.calls.event import Event, Observation
from harnez.calls.observation import call_event, secrets_of
from harnez.calls.ratings import rating_event
from harnez.calls.sessions import Session, announce_session, call_file
from harnez.core import launcher, paths
from harnez.core.durations import now
from harnez.core.environment import is_disabled
from harnez.core.files import read_text, remove
from harnez.core.flags import HelpWanted
from harnez.core.hashing import short_hash
from harnez.core.log import log_error
from harnez.failures.masked_results import judge_output, judge_steps, may_drop_status
from harnez.hosts import HOSTS, adapter
from harnez.hosts.base import Host, Json
from harnez.hosts.hooks import HookEvent
from harnez.hosts.watched import WatchedHooks, stop_message
from harnez.journal.session_registry import is_registered, register_session
from harnez.journal.writer import collect_project_spool, is_first_today, record

MAX_PAYLOAD_BYTES = 32 << 20
P = ParamSpec("P")
T = TypeVar("T")


def main(arguments: list[str]) -> int:
    if "--help" in arguments or "-h" in arguments:
        raise HelpWanted
    try:
        if arguments and arguments[0] in HOSTS and not os.isatty(0):
            _answer(adapter(arguments[0]), arguments[1:])
    except BrokenPipeError:
        pass  # The client has exited, as `opencode run` does before a turn's last hook answers.
    except BaseException as error:
        log_error("hook", error)
    return 0


def _answer(host: Host, flags: list[str]) -> None:
    # Only an installed hook names its route, and hook.sh sets that variable.
    is_outdated = "--route" in flags and "harnez_hooks" not in os.environ
    if is_outdated and launcher.RELINK in flags:
        is_outdated = False
        _attempt(launcher.write)
    with open(0, "rb", closefd=False) as stdin:
        data = stdin.read(MAX_PAYLOAD_BYTES + 1)
    if len(data) > MAX_PAYLOAD_BYTES or not data.strip():
        return
    if not (hook := host.hooks.read_hook(json.loads(data.decode("utf-8-sig", errors="replace")))):
        return
    hook.drops_tips |= "--background" in flags
    route = next((route for route in host.routes if route in flags), host.routes[0])
    if answer := respond(host, hook, route, is_outdated=is_outdated):
        with open(1, "w", encoding="ascii", closefd=False) as stdout:
            stdout.write(json.dumps(answer) + "\n")


def respond(host: Host, hook: HookEvent, route: str, *, is_outdated: bool = False) -> Json | None:
    """Do what a hook is for, and return the answer to its host, if there is one."""
    is_start = hook.moment == "start"
    if is_start and not hook.is_subagent:
        hook.notices += filter(None, [_attempt(host.hooks.disable_notice, is_disabled())])
    if is_disabled():
        if is_start:
            register_session(host.id, hook.session_id, hook.transcript or "", now(), False)
        return host.hooks.answer(hook, None, None) if hook.notices else None
    watched = host.hooks if route == "shell" and isinstance(host.hooks, WatchedHooks) else None
    if watched and hook.moment == "limit":
        from harnez.agent.watchdog import stop_at_limit

        return {"stopped": stop_at_limit(watched, hook)}
    if watched:
        _follow_stop(watched, hook)
    steps, new_input = _Steps(host, hook), None
    if is_start:
        _attempt(host.hooks.start_session, hook, route)
    if hook.moment == "before":
        new_input = _attempt(host.hooks.before_call, hook, route, steps.context)
        # On these routes the hook after the call records it, since only a few calls come here.
        if watched or route == "observe":
            return host.hooks.answer(hook, None, new_input)
    _attempt(steps.register_session)
    # A shim can show the person a notice only at a turn's end.
    if is_outdated and (hook.moment == "end" or (is_start and not host.has_shim)):
        _attempt(steps.ask_for_install)
    if hook.moment == "end":
        from harnez.daemon.launch import wake

        wake()
        if watched and not host.has_shim:
            _attempt(steps.note_end_of_turn)
        # Text for the agent would make it go on, so tips wait.
        _attempt(steps.give_verdict)
        return host.hooks.answer(hook, None, None) if hook.notices else None
    if steps.context.is_recorded:
        _attempt(steps.store_receipts)
        _attempt(steps.record_and_advise)
    else:
        _attempt(allow_skipping, hook.session_id)
    if is_start:
        _attempt(steps.maintain_store)
        _attempt(steps.tell_of_broken_config)
    lines = []
    if is_start or (hook.subagent_to_brief and _attempt(_is_first_result, hook)):
        lines = _attempt(_opening, host, hook, route, steps.context) or []
    text = "\n".join([*lines, *(f"harnez tip: {tip}" for tip in hook.tips)]) or None
    return host.hooks.answer(hook, text, new_input) if text or new_input or hook.notices else None


def _attempt(step: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | None:
    """Run a step, and log its error: a full disk must not cost the call its time limit, say."""
    try:
        return step(*args, **kwargs)
    except Exception as error:
        log_error("hook", error)
        return None


def _follow_stop(hooks: WatchedHooks, hook: HookEvent) -> None:
    """Finish with a call that was stopped at its limit, by the host or by the watchdog."""
    # A host's own timeout reaches only the process group. Its shim has marked the others.
    if hook.has_expired and (mark := hooks.mark_of(hook)):
        from harnez.runner.host_shell import stop_marked

        _attempt(stop_marked, *mark)
    if message := stop_message():
        hook.note_stop(message)


def _is_first_result(hook: HookEvent) -> bool:
    """Tell whether this is a subagent's first result. The host's gate looks for the file too."""
    name = "".join(c for c in hook.subagent_to_brief or "" if c.isalnum() or c in "_-")[:100]
    return paths.create_once(call_file(hook.session_id, f"briefed-{name}"))


def _opening(host: Host, hook: HookEvent, route: str, context: ProjectContext) -> list[str]:
    from harnez.agent.briefing import briefing, rules_for_session

    advice = _attempt(briefing, host, hook, route, context)
    return list(filter(None, [advice, _attempt(rules_for_session, host, hook, context)]))


class _Steps:
    """The parts of a hook's work, each of which may fail without the others."""

    def __init__(self, host: Host, hook: HookEvent) -> None:
        self.host = host
        self.hook = hook
        self.context = ProjectContext(hook.cwd)
        self.session = Session(host.id, hook.session_id, os.environ.get("HARNEZ_SESSION"))

    def register_session(self) -> None:
        host, hook = self.host, self.hook
        if hook.moment == "start" or not host.shell_knows_session:
            announce_session(host.program, hook.session_id)
        if not self.context.is_recorded:
            return
        collect_project_spool(self.context.project)
        if hook.moment == "start":
            if not hook.is_subagent:  # This event ends the usual limit that an earlier one stated.
                record(self.context.new_event("session", self.session, "hook"))
                remove(paths.session_file(hook.session_id, "limit"))
            own = paths.own_temporary_folders()
            paths.register_temporary_folders([*own, *host.sandbox_folders(own)])
            digest("")  # Makes the key now, since a sandboxed exec could not.
        if hook.moment == "start" or not is_registered(host.id, hook.session_id):
            register_session(host.id, hook.session_id, hook.transcript or "", now(), True)

    def ask_for_install(self) -> None:
        """Tell the person which settings still hold the hooks of an earlier release."""
        from harnez.journal.installs import load_installs

        host, root = self.host, self.context.project.root
        commands = []
        for scope, path in (
            ("", host.settings_path(None)),
            (" --scope project", host.settings_path(root)),
        ):
            text = read_text(path, errors="replace") if os.path.isfile(path) else ""
            if f"harnez hook {host.id}" in text and launcher.RELINK not in text:
                commands.append(f"`harnez install {host.id}{scope}`")
        is_installed = any(e.host == host.id and e.covers(root, now()) for e in load_installs())
        if commands and is_installed and is_first_today("entry point", host.id, root, urgent=False):
            self.hook.notices.append(
                f"harnez was upgraded, and its hooks were not. Run {' and '.join(commands)}, and "
                "start a new session. Until then calls are recorded, but may have no time limit."
            )

    def tell_of_broken_config(self) -> None:
        """Tell the person, since the defaults apply meanwhile, and calls may lose their text."""
        if self.context.settings.has_problems and not self.hook.is_subagent:
            from harnez.config.load import load_config

            self.hook.notices += map(str, load_config(self.context.project).problems[:3])

    def maintain_store(self) -> None:
        from harnez.daemon.launch import autostart
        from harnez.journal.cleanup import clean_up, is_due

        if self.context.is_recorded and self.context.settings["daemon.autostart"]:
            autostart()
        if is_due("hook"):
            clean_up()

    def note_end_of_turn(self) -> None:
        """Let the watchdog of a call that never started know that it need not look any longer."""
        with SessionState(self.hook.session_id) as state:
            state.turn_ended_at = time.monotonic()

    def give_verdict(self) -> None:
        context = self.context
        if context.is_recorded and context.settings["tips.verdict"]:
            from harnez.agent.verdict import verdict

            with SessionState(context.session_name(self.session)) as state:
                if line := verdict(self.host, self.hook, context, state):
                    self.hook.notices.append(line)

    def store_receipts(self) -> None:
        for receipt in self.hook.receipts:
            chosen = receipt.chosen_session or self.session.id
            session = Session(self.host.id, self.session.own, chosen)
            event = rating_event(receipt.rating, self.context, session)
            # With a random id, a second hook on the same call would store it twice.
            event.id, event.ts = short_hash(self.hook.session_id, str(receipt.at)), receipt.at
            record(event)

    def record_and_advise(self) -> None:
        if events := list(map(self._event, self.hook.calls)):
            record(*events)
        with SessionState(self.context.session_name(self.session)) as state:
            add_tips(self.host, self.hook, events, self.context, state)

    def _event(self, seen: Observation) -> Event:
        errexit_works = self.host.errexit_works
        seen.setdefault("branch", self.context.project.branch)
        event = call_event(seen, self.context, self.session, "hook", errexit_works=errexit_works)
        if seen.get("output") is not None and may_drop_status(seen.get("command") or ""):
            _attempt(self._judge_masked, seen, event)
        return event

    def _judge_masked(self, seen: Observation, event: Event) -> None:
        """Note in the event whether a step failed behind the call's exit status."""
        from harnez.shell.classify import classify

        # Derivation will read the stored command, if that is whole.
        command = seen["command"] if event.facts_version else event.command
        facts = classify(command or "", errexit_works=self.host.errexit_works)
        if not facts.exit_masked:
            return
        output, values = seen["output"] or "", secrets_of(seen, event, self.context)
        if facts.masked_steps:
            judge_output(event, facts.masked_steps, output, self.context, values)
        if statuses := seen.get("statuses"):
            judge_steps(event, seen["command"] or "", statuses, output, self.context, values)
