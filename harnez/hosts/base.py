"""The interface of an adapter: all that the rest of harnez knows of a host."""

from __future__ import annotations

import os

from harnez.hosts import shell_variable
from harnez.hosts.history import History
from harnez.journal.sessions import announced_session
from harnez.runner.limits import TIMED_OUT, TIMEOUT_SIGN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Literal

    from harnez.config.cached import Settings
    from harnez.core.errors import Instruction
    from harnez.journal.context import ProjectContext
    from harnez.journal.event import Event, Observation
    from harnez.journal.ratings import Rating
    from harnez.journal.sessions import Session
    from harnez.runner.limits import Limit

    Json = dict[str, Any]
    Moment = Literal["start", "before", "limit", "after", "end"]
    """The start is a session's, the end a turn's, and the others are a call's."""


class Receipt:
    """A rating (None for a heartbeat) that a sandboxed `harnez rate` left for the hook to store."""

    def __init__(self, at: int, rating: Rating | None, chosen_session: str | None) -> None:
        self.at = at
        self.rating = rating
        self.chosen_session = chosen_session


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
        self.has_expired = False
        """After a call: whether the host's own timeout has ended it at harnez's limit."""
        self.receipts: list[Receipt] = []
        """After a call: what each `harnez rate` in it could not store itself."""
        self.is_subagent = False
        """Whether it is a subagent's, under its parent's session id."""
        self.subagent_to_brief: str | None = None
        """After a call: its subagent, where that can be told nothing before its first result."""
        self.earlier_context: Literal["resumed", "forked"] | None = None
        """At a start: why the agent still has what a hook said at an earlier one, if it does."""

    def note_stop(self, message: str) -> None:
        """After a call that the watchdog stopped. The host saw a signal, or even a clean exit."""
        for seen in self.calls:
            output = seen.pop("output", None) or seen.get("error") or ""
            if message not in output:  # Only some hosts give a command a stderr that can be opened.
                output = f"{output}\n{message}"
                self.tips.append(message.removeprefix(TIMEOUT_SIGN).removesuffix(" [harnez]"))
            seen["status"], seen["exit_code"], seen["error"] = "timeout", TIMED_OUT, output


class RunningCall:
    """The call that a watchdog stands beside."""

    def __init__(self, command: str, limit: Limit, call_ids: list[str]) -> None:
        self.command = command
        self.limit = limit
        self.call_ids = call_ids
        """More than one where calls of the same command run side by side."""

    @property
    def call_id(self) -> str | None:
        return self.call_ids[0] if len(self.call_ids) == 1 else None


class Prompt:
    """Something in a transcript that the person said, or did to stop the agent."""

    def __init__(self, text: str, interrupts: bool = False) -> None:
        self.text = text
        self.interrupts = interrupts


class Host(History):
    id: str
    title: str
    program: str
    package: str
    """Its name on npm."""
    min_version: str
    """The lowest version of the client that is supported. It knows every hook of the template."""
    min_version_for_shell: str | None = None
    """If the `shell` route needs a later one."""
    old_client_risk = "An older one may not know harnez's hooks."
    routes: tuple[str, ...]
    """The default comes first."""
    after_install = ""
    """What the person must still do, such as trust the hooks."""
    shell_caveat = ""
    """What the person must know about the `shell` route."""
    version = 1
    """Raise it when `read` makes something else of the same lines. Stores then read the
    transcripts that still exist again."""
    edit_tools: tuple[str, ...] = ()
    """Its own tools that change files. Other tools are judged by their names."""
    instructions_file: str | None = None
    """The file in a project that it loads into every session."""
    has_shim = False
    """Whether its template is `hooks/<id>.js`, a file that it loads, and not hooks in JSON."""
    automatic_keys: tuple[str, ...] = ()
    """What it adds to a settings file by itself. A file with nothing else in it is empty."""
    reads_comments = False
    reads_bom = False
    """Whether it takes a settings file that has comments, or a byte order mark."""
    mcp_key = "mcpServers"
    """The object in a JSON file that lists its MCP servers."""
    max_hook_text_bytes = 10_000
    """How much of a hook's text it is known to give the agent whole."""
    rewrite_sign: str | None = None
    """A pattern for another tool's hook that changes a call's input, where hooks can."""
    before_event = "PreToolUse"
    """The event of such a hook."""
    sandboxes_by_default = False
    errexit_works = True
    """Whether `set -e` has an effect in the script in which it runs a command."""
    shell_knows_session = True
    """Whether its `SHELL_VARIABLE` holds the session id. If not, every hook announces the id."""

    # In its shell. These run on the hot path.

    def shell_session(self) -> str | None:
        """Return the id of the session whose shell this process runs in."""
        if self.shell_knows_session:
            return os.environ.get(shell_variable(self.id)) or None
        return announced_session(self.program)

    def session_of_request(self, meta: Json) -> str | None:
        """Return the id of the session that an MCP request's `_meta` names."""
        return None

    def sandbox_folders(self, temporary: list[str]) -> list[str]:
        """Return the folders that its sandbox leaves writable, given the temporary folders."""
        return []

    def receipt(self, event: Event, session: Session) -> str | None:
        """Return a line by which its hook can store a rating that `harnez rate` could not."""
        return None

    # Hooks. These run on the hot path.

    def read_hook(self, payload: Json) -> HookEvent | None:
        """Read a payload. None means that it is of no interest, or another host's."""
        raise NotImplementedError

    def disable_notice(self, is_disabled: bool) -> str | None:
        """At a start: tell the person if `HARNEZ_DISABLE` cannot hold for this session alone."""
        return None

    def start_session(self, hook: HookEvent, route: str) -> None:
        """Prepare the host's shell for `route`."""

    def instructions_names(self, root: str) -> list[str]:
        """Return the names of the files that its settings have it load in a project."""
        return [self.instructions_file] if self.instructions_file else []

    def loaded_instructions(self, folder: str, root: str) -> list[str]:
        """Return the text of each file that it loads by itself, in `folder` of a project."""
        from harnez.hosts.instructions import files_named, texts_of

        return texts_of(files_named(self.instructions_names(root), folder, root))

    def before_call(self, hook: HookEvent, route: str, context: ProjectContext) -> Json | None:
        """Return the whole input that a shell call is to run with, if that is to change."""
        return None

    def usual_limit(self, route: str, settings: Settings) -> float | None:
        """Return the seconds after which harnez stops a command that asks for nothing else."""
        return None if route == "observe" else settings["exec.timeout"] or None

    def running_call(
        self, script: str, session_id: str, began: int, context: ProjectContext
    ) -> RunningCall | None:
        """For the watchdog: identify the call whose shell got `script` at the time `began`.

        None means that the command is not to be limited, since it is not the agent's, say.
        """
        return None

    def is_in_background(self, session_id: str, call: RunningCall) -> bool:
        """For the watchdog: tell whether the person has moved a call to the background."""
        return False

    def wait_for_turn(self, hook: HookEvent) -> None:
        """At a turn's end: return once the transcript has all of the turn, or after a moment."""

    def same_turn(self, hook: HookEvent, call: Observation) -> list[str] | None:
        """Return the host's ids of the other calls to this tool in this turn; None if unknown."""
        return None

    def answer(self, hook: HookEvent, context: str | None, new_input: Json | None) -> Json:
        """Put text for the agent, and a changed input, in the shape that the host reads."""
        raise NotImplementedError

    # Transcripts.

    def history(self) -> Iterable[tuple[str, str]]:
        """Return the folders that hold transcripts, each with a glob for the files below it."""
        raise NotImplementedError

    def transcripts_beside(self, path: str) -> list[str]:
        """Return the transcripts that belong with a session's main one, such as its subagents'."""
        return []

    def first_state(self, path: str) -> Json:
        """Return the `state` to start a file with, for a host that keeps facts in its path."""
        return {}

    def read(self, line: Json, state: Json) -> Iterable[Observation]:
        """Read one line of a transcript. Each observation has a `session_id`, a `cwd` and a time.

        `state` lasts from line to line of one file and is stored, so it holds nothing but ids,
        times and names.
        """
        raise NotImplementedError

    def prompts(self, line: Json) -> Iterable[Prompt]:
        """Read what the person said in one line of a transcript."""
        return ()

    def is_transcript_of(self, session_id: str, path: str) -> bool:
        """Tell whether `path`, from `history`, is the main transcript of a session."""
        return os.path.splitext(path)[0].endswith((f"/{session_id}", f"-{session_id}"))

    # Installing.

    def home(self) -> str:
        """Return the host's own folder in the user's home."""
        raise NotImplementedError

    def own_programs(self) -> list[str]:
        """Return where its own installer puts the client, which may not be on the PATH."""
        return []

    def settings_path(self, project_root: str | None) -> str:
        """Return the file of its hooks or shim: the project's, or without one the user's."""
        raise NotImplementedError

    def mcp_settings(self, project_root: str | None) -> tuple[str, Json] | None:
        """Return the file that lists MCP servers, and what an entry needs beside its command."""
        return None

    def mcp_command(self, words: list[str]) -> Json:
        """Return the fields of an entry in that file that say what to run."""
        return {"command": words[0], "args": words[1:]}

    def rate_rules(self, program: str) -> dict[tuple[str, ...], list[str]]:
        """Return what to add to which list of the settings so that `program rate` may run."""
        return {}

    def rate_rule_files(self, program: str) -> dict[str, str]:
        """As `rate_rules`, for a host that reads such rules from files: path and content."""
        return {}

    def lessons_folder(self, kind: str, project_root: str | None) -> str | None:
        """Return the folder from which it loads `rules` or `skills`, if it has one."""
        return None

    def link_caveat(self, leads_outside: bool) -> str | None:
        """Say when it would skip a symlink in a project's folder of rules."""
        return None

    # `harnez doctor`.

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

    def diagnose(self, settings_path: str, project_root: str | None) -> list[Instruction]:
        """Return what keeps the host from running the hooks that `settings_path` holds."""
        return []

    def doubts(self, route: str) -> list[Instruction]:
        """Return what may keep `route` from working here."""
        from harnez.hosts.shell_route import missing_bash

        return [] if self.has_shim else missing_bash(route)

    def version_in(self, transcript: str) -> str | None:
        """Return the version of the client that last wrote to a transcript, if that says."""
        return None


def start_that_keeps_context(payload: Json, session_id: str) -> HookEvent:
    """Read a start for a host whose resumed and forked sessions keep a hook's earlier text."""
    hook = HookEvent(payload, "start", session_id)
    hook.is_subagent = payload["hook_event_name"] == "SubagentStart"
    if payload.get("source") in ("resume", "fork"):
        hook.earlier_context = "resumed" if payload["source"] == "resume" else "forked"
    return hook


def hook_specific_output(hook: HookEvent, fields: Json) -> Json:
    """Return the shape of answer that several hosts share, without the fields that are unset."""
    given = {name: value for name, value in fields.items() if value}
    answer: Json = {"systemMessage": "\n".join(hook.notices)} if hook.notices else {}
    if given:
        answer["hookSpecificOutput"] = {"hookEventName": hook.payload["hook_event_name"], **given}
    return answer


def folder_from(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))
