"""The interface to a host's hooks: payloads in, answers out."""

import os
from typing import Literal, NamedTuple

from harnez.calls.context import ProjectContext
from harnez.calls.event import Observation
from harnez.calls.ratings import Rating
from harnez.config.cached import Settings
from harnez.hosts.base import Host, Json
from harnez.hosts.reading import as_object, last_lines, wait_for
from harnez.runner.limits import TIMED_OUT, TIMEOUT_SIGN, Limit

Moment = Literal["start", "before", "limit", "after", "end"]
"""The start is a session's, the end a turn's, and the others are a call's."""
_FLUSH_TIMEOUT = 3.0
"""How long a hook waits for a transcript in all. On a busy machine that may be seconds late."""


class Receipt(NamedTuple):
    """A rating (None for a heartbeat) that a sandboxed `harnez rate` left for the hook to store."""

    at: int
    rating: Rating | None
    chosen_session: str | None


class HookEvent:
    """What one hook payload says, in the same words for every host."""

    def __init__(self, payload: Json, moment: Moment, session_id: str) -> None:
        self.payload = payload
        self.moment = moment
        self.session_id = session_id
        self.cwd: str | None = payload.get("cwd")
        self.transcript: str | None = payload.get("transcript_path")
        self.command: str | None = None
        """Before a shell call: the agent's command."""
        self.calls: list[Observation] = []
        """What is to be recorded."""
        self.tips: list[str] = []
        """What the adapter itself has to tell the agent."""
        self.notices: list[str] = []
        """What to tell the person, where the host can do that without telling the agent."""
        self.drops_tips = False
        """Whether the host would throw an answer's text away, so that it must wait for the next."""
        self.escaped_chars = ""
        """After a call: what the host escapes in an answer, which a command in it must avoid."""
        self.has_expired = False
        """After a call: whether the host's own timeout has ended it at harnez's limit."""
        self.is_late = False
        """After a call: whether `calls` are those before it, as its own end is not known yet."""
        self.receipts: list[Receipt] = []
        """After a call: what each `harnez rate` in it could not store itself."""
        self.is_subagent = False
        """Whether it is a subagent's, under its parent's session id."""
        self.subagent_to_brief: str | None = None
        """After a call: its subagent, if that can get a briefing only with its first result."""
        self.earlier_context: Literal["resumed", "forked"] | None = None
        """At a start: why the agent still has what a hook said at an earlier one, if it does."""
        self.is_in_transcript: bool | None = None
        """The answer of `Hooks.has_caught_up`, which several tips ask for; None until one has."""

    def note_stop(self, message: str) -> None:
        """Mark the call as stopped by the watchdog. The host saw a signal, or even a clean exit."""
        from harnez.runner.retry import retry_line

        for seen in () if self.is_late else self.calls:
            output = seen.pop("output", None) or seen.get("error") or ""
            if message not in output:  # Only some hosts give a command a stderr that can be opened.
                output = f"{output}\n{message}"
                tip = message.removeprefix(TIMEOUT_SIGN).removesuffix(" [harnez]")
                command, context = seen.get("command") or "", ProjectContext(self.cwd)
                retry = retry_line(message, command, context, escaped_chars=self.escaped_chars)
                self.tips.append(f"{tip} {retry}")
            seen["status"], seen["exit_code"], seen["error"] = "timeout", TIMED_OUT, output


class RunningCall(NamedTuple):
    """The call that a watchdog stands beside."""

    command: str
    limit: Limit
    call_ids: list[str]
    """More than one where calls of the same command run side by side."""

    @property
    def call_id(self) -> str | None:
        return self.call_ids[0] if len(self.call_ids) == 1 else None


class Hooks:
    """The defaults read and write the format that several hosts share."""

    moments: dict[str, Moment] = {
        "SessionStart": "start",
        "SubagentStart": "start",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "PostToolUseFailure": "after",
        "Stop": "end",
    }
    """The events that harnez uses, by their `hook_event_name`."""
    shell_tools: tuple[str, ...] = ()
    """The tools whose input has a `command` that harnez may limit."""
    new_input_field = "updatedInput"
    keeps_context = False
    """Whether a resumed or forked session still has the text of the hook at its first start."""
    max_hook_text_bytes = 10_000
    """How much of a hook's text it is known to give the agent whole."""
    message_key = ""
    """For a host that runs hooks before it writes its transcript: what each message's line has."""

    def __init__(self, host: Host) -> None:
        self.host = host

    def read_hook(self, payload: Json) -> HookEvent | None:
        """Read a payload, or return None if it is of no interest or is another host's.

        A host's own method adds the `calls`.
        """
        name, session_id = str(payload.get("hook_event_name")), payload.get("session_id")
        if not session_id or name not in self.moments:
            return None
        hook = HookEvent(payload, self.moments[name], session_id)
        if hook.moment == "before":
            hook.command = as_object(payload.get("tool_input")).get("command")
            if hook.command is None or payload.get("tool_name") not in self.shell_tools:
                return None
        elif hook.moment == "start":
            hook.is_subagent = name == "SubagentStart"
            if self.keeps_context and payload.get("source") in ("resume", "fork"):
                hook.earlier_context = "resumed" if payload["source"] == "resume" else "forked"
        return hook

    def disable_notice(self, is_disabled: bool) -> str | None:
        """Return a notice for a start, if `HARNEZ_DISABLE` cannot hold for this session alone."""
        return None

    def start_session(self, hook: HookEvent, route: str) -> None:
        """Prepare the host's shell for `route`."""

    def remove_scripts(self) -> None:
        """Undo `start_session`, so that the commands of open sessions run without a watchdog."""

    def before_call(self, hook: HookEvent, route: str, context: ProjectContext) -> Json | None:
        """Return the whole input that a shell call is to run with, if that is to change."""
        return None

    def usual_limit(self, route: str, settings: Settings) -> float | None:
        """Return the seconds after which harnez stops a command that asks for nothing else."""
        return None if route == "observe" else settings["exec.timeout"] or None

    def running_call(
        self, script: str, session_id: str, began: int, context: ProjectContext
    ) -> RunningCall | None:
        """Tell the watchdog which call's shell got `script` at the time `began`.

        None means that the command is not to be limited, since it is not the agent's, say.
        """
        return None

    def is_in_background(self, session_id: str, call: RunningCall) -> bool:
        """Tell the watchdog whether the person has moved a call to the background."""
        return False

    def has_caught_up(self, hook: HookEvent) -> bool:
        """Tell whether the transcript has all that came before a hook. It may wait a moment."""
        history, main = self.host.history, hook.transcript or ""
        if not (self.message_key and os.path.exists(main)):
            return True

        def has_last_message() -> bool:
            if hook.moment == "end":
                return any(map(history.is_answer, last_lines(main, self.message_key, 1)))
            path = history.transcript_of(main, hook.calls[-1].get("subagent_id"))
            return any(last_lines(path, f'"{hook.calls[-1].get("host_call_id")}"', 1))

        if hook.is_in_transcript is None:
            hook.is_in_transcript = bool(wait_for(has_last_message, _FLUSH_TIMEOUT))
        return hook.is_in_transcript

    def same_turn(self, hook: HookEvent, call: Observation) -> list[str] | None:
        """Return the host's ids of the other calls to this tool in this turn; None if unknown."""
        return None

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        """Put text for the agent, and a changed input, in the shape that the host reads."""
        answer: Json = {"systemMessage": "\n".join(hook.notices)} if hook.notices else {}
        fields = {"additionalContext": context, self.new_input_field: new_input}
        if given := {name: value for name, value in fields.items() if value}:
            event = hook.payload["hook_event_name"]
            answer["hookSpecificOutput"] = {"hookEventName": event, **given}
        return answer

    def probe_payload(self, session_id: str, folder: str) -> Json:
        """Return what its hook gets when a session starts in `folder`."""
        return {
            "hook_event_name": "SessionStart",
            "source": "startup",
            "session_id": session_id,
            "transcript_path": os.path.join(folder, "transcript.jsonl"),
            "cwd": folder,
        }

    def probe_environment(self, folder: str) -> dict[str, str]:
        """Return the variables that it sets for that hook. Their files go in `folder`."""
        return {}

    def probe_call(self, command: str, session_id: str, folder: str) -> list[str] | None:
        """Return how it would run `command` after that hook, if harnez takes part in that."""
        return None
