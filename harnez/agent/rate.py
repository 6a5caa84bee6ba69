"""`harnez rate`: check the arguments, store a rating or a heartbeat, and confirm it in one line."""

from __future__ import annotations

import os

from harnez.agent.state import SessionState
from harnez.calls.context import ProjectContext
from harnez.calls.ratings import Rating, find_problem, is_score, rating_event
from harnez.calls.sessions import Session
from harnez.core import paths
from harnez.core.environment import is_disabled
from harnez.core.errors import HarnezError, Instruction, warn
from harnez.core.flags import HelpWanted, read_flags
from harnez.core.project import Project
from harnez.core.text import closest, printable, quoted, shell_quote
from harnez.core.tickets import ticket_names
from harnez.hosts import HOSTS, adapter
from harnez.hosts.base import current_session
from harnez.journal import writer
from harnez.redact import REDACTED, redaction_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from harnez.calls.event import Event


FLAGS = {"--ok": False, "--call": True, "--session": True}

_MAX_JOURNAL_BYTES = 1 << 18
_LATEST_UNRATED_FAILURE = """
    SELECT arg_max(id, started_at) FROM internal.failures
    WHERE score IS NULL AND lower($1) IN (lower(tool), lower(program))
        AND project_id = (SELECT project_id FROM internal.ratings WHERE id = $2)
"""


def main(arguments: list[str]) -> int:
    rating, chosen_session = read_arguments(arguments)
    confirmation, warnings = rate(rating, current_session(chosen_session))
    for warning in warnings:
        warn(warning)
    try:
        os.write(1, f"{confirmation}\n".encode(errors="replace"))
    except OSError:
        pass
    return 0


def rate(rating: Rating | None, session: Session) -> tuple[str, list[Instruction]]:
    """Store a rating, or a heartbeat for None. Returns the line that confirms it, and warnings."""
    context = ProjectContext()
    if is_disabled() or not context.is_recorded:
        return "not stored: recording is off here", []
    writer.warn_about_config(context)
    event = rating_event(rating, context, session)
    if not _store(event, session):
        problem = "the rating was not stored. Make this folder writable, then rate again."
        raise HarnezError(Instruction(paths.store(), "store", problem))
    with SessionState(context.session_name(session)) as state:
        state.count_rating()
        ticket = state.ticket = event.ticket or state.ticket
    if rating is None:
        return "noted: all is well", []
    ticket = ticket or event.branch_ticket
    line = f"rated {event.tool} {rating.score}/5" + (f" on {ticket}" if ticket else "")
    warnings = []
    if REDACTED in (summary := event.summary or "") and REDACTED not in rating.summary:
        warnings += redaction_warnings("harnez rate", "SUMMARY", rating.summary, summary)
    if rating.ticket and not context.known_ticket(rating.ticket):
        warnings.append(_unknown_ticket(event.ticket or "", context.project))
    if unattached := _unattached_warning(event):
        warnings.append(unattached)
    return printable(line), warnings


def _store(event: Event, session: Session) -> bool:
    """Store a rating. A sandbox may refuse that; a printed receipt then passes it to a hook."""
    receipt = adapter(session.agent).receipt(event, session) if session.agent in HOSTS else None
    if not receipt:
        return writer.record(event)
    try:
        writer.append(vars(event))
    except OSError:
        warn(receipt)
    return True


def _unknown_ticket(ticket: str, project: Project) -> Instruction:
    nearest = closest(ticket.rpartition("/")[2], ticket_names(project))[:3]
    if nearest:
        fix = "The closest: " + ", ".join(f"{project.name}/{name}" for name in nearest) + "."
    else:
        fix = f"{project.name} has no tickets in issues/; give a key like ENG-482, or a number."
    problem = f"{quoted(ticket)} is not a known ticket; the rating is stored under it anyway. {fix}"
    return Instruction("harnez rate", "TICKET", problem, "issues/")


def read_arguments(arguments: list[str]) -> tuple[Rating | None, str | None]:
    """Return the rating (None for `--ok`) and the session chosen. An error shows the right line."""
    flags, words = read_flags("rate", arguments, FLAGS, exit_code=2, mixed=True)
    if "--ok" in flags:
        if words or "--call" in flags:
            problem = "it takes no tool, score, ticket or call. Run: harnez rate --ok"
            raise HarnezError(Instruction("harnez rate", "--ok", problem), exit_code=2)
        return None, flags.get("--session")
    words = [word.strip() for word in words]
    if mistake := _find_mistake(words):
        field, problem = mistake
        fixed = _corrected(words)
        for flag in ("--call", "--session"):
            if flag in flags:
                fixed += [flag, flags[flag]]
        line = " ".join(map(shell_quote, fixed))[:2000]
        text = f"{problem}; nothing was stored. Run: harnez rate {line}"
        raise HarnezError(Instruction("harnez rate", field, text), exit_code=2)
    tool, score, summary, ticket = _four(words)
    return Rating(tool, int(score), summary, ticket, flags.get("--call")), flags.get("--session")


def rate_commands_in(command: str) -> list[Rating | None]:
    """Return what each valid `harnez rate` in shell text would store."""
    if "harnez" not in command or " rate " not in command:
        return []
    from harnez.shell.parse import parse
    from harnez.shell.words import peel

    ratings = []
    for simple in parse(command).commands:
        name, arguments = peel(simple.words)[-1]
        if name == "harnez" and arguments[:1] == ["rate"]:
            try:
                ratings.append(read_arguments(["…" if w is None else w for w in arguments[1:]])[0])
            except (HarnezError, HelpWanted):
                continue
    return ratings


def _four(words: list[str]) -> list[str]:
    return [*words, "", "", "", ""][:4]


def _find_mistake(words: list[str]) -> tuple[str, str] | None:
    tool, score, summary, ticket = _four(words)
    is_swapped = (
        _is_like_a_summary(tool, summary)
        or (" " in ticket and _is_like_a_ticket(summary))
        or (not is_score(score) and _score_in(words))
    )
    if len(words) >= 3 and is_swapped:
        return "arguments", "they go in the order TOOL SCORE SUMMARY [TICKET]"
    if problem := find_problem(tool, score, summary):
        return problem
    return ("SUMMARY", "it must be one argument, so put it in quotes") if len(words) > 4 else None


def _is_like_a_summary(tool: str, summary: str) -> bool:
    """Tell whether the two are swapped, as in `"no hit" 2 Grep` but not `"uv run" 2 broken`."""
    is_a_name = bool(summary) and " " not in summary
    return is_a_name and tool.count(" ") > (0 if summary[0].isupper() else 1)


def _is_like_a_ticket(word: str) -> bool:
    return " " not in word and ("/" in word or word[:1].isdigit())


def _score_in(words: list[str]) -> str | None:
    return next(filter(is_score, words), None)


def _corrected(words: list[str]) -> list[str]:
    """Make the most likely valid arguments of wrong ones."""
    rest = [word for word in words if word]
    numbers = [w for w in rest if w.lstrip("-").replace(".", "", 1).isdecimal() and len(w) < 10]
    given = _score_in(rest) or next(iter(numbers), None)
    if given:
        rest.remove(given)
    elif len(words) >= 3 and words[1] in rest and " " not in words[1]:
        rest.remove(words[1])
    score = str(min(max(round(float(given)), 1), 5)) if given else "1"
    tool = next((word for word in rest if " " not in word and "/" not in word), None)
    if tool:
        rest.remove(tool)
    ticket = [word for word in (*rest[-1:], *rest[:1]) if _is_like_a_ticket(word)][:1]
    if ticket:
        rest.remove(ticket[0])
    elif len(rest) == 2 and " " in rest[0]:
        ticket = [rest.pop()]
    return [tool or "Bash", score, " ".join(rest) or "what went wrong", *ticket]


def _unattached_warning(rating: Event) -> Instruction | None:
    """Return a warning if a rating found no call, as happens in another terminal than the call's.

    Only the database knows, and it is slow to open. So an agent never waits for it, and a script
    only when the journal suggests that it meant another session's call.
    """
    if rating.agent or not (os.isatty(2) or _may_mean_another_session(rating)):
        return None
    import duckdb

    from harnez.ingest.access import reading
    from harnez.store.sql import scalar

    try:
        with reading() as db:
            if not scalar(db, "SELECT call_id IS NULL FROM ratings WHERE id = ?", [rating.id]):
                return None
            call = scalar(db, _LATEST_UNRATED_FAILURE, [rating.tool, rating.id])
    except (HarnezError, OSError, duckdb.Error):  # The rating is stored all the same.
        return None
    words = (rating.tool, str(rating.score), rating.summary, rating.ticket)
    line = " ".join(["harnez rate", *map(shell_quote, filter(None, words)), "--call"])
    cause = "no call has that id" if rating.target else "this session has no such unrated call"
    if call:
        fix = f"To rate the project's latest unrated failure of it, run: {line} {call}"
    else:
        fix = f"Take an id from `harnez log`, and run: {line} ID"
    return Instruction("harnez rate", "--call", f"it attached to no call, since {cause}. {fix}")


def _may_mean_another_session(rating: Event) -> bool:
    """Tell whether today's journal has a failure, and calls of this tool only by other sessions."""
    if rating.target:
        return False
    try:
        with open(os.path.join(paths.store(), writer.todays_file()), "rb") as journal:
            journal.seek(max(journal.seek(0, os.SEEK_END) - _MAX_JOURNAL_BYTES, 0))
            text = journal.read().decode(errors="replace").lower()
    except OSError:
        return False
    if '"status":"failed"' not in text and '"status":"timeout"' not in text:
        return False
    tool, session = (rating.tool or "").lower(), f'"{rating.session_id.lower()}"'
    calls = [line for line in text.split("\n") if '"kind":"call"' in line and tool in line]
    return bool(calls) and not any(session in line for line in calls)
