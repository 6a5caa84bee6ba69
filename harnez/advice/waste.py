"""Find the calls that succeed and keep costing much: large outputs, and polls that could block."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from re import fullmatch

from harnez.advice.faults import MAX_FILES, CountedCall
from harnez.advice.passes import MAX_AGE_DAYS, MIN_SESSIONS
from harnez.advice.wording import Sentence
from harnez.calls.call import Call
from harnez.core.grouping import grouped
from harnez.reports.filters import Filters
from harnez.reports.queries import filtered
from harnez.shell.programs import FILLER, program_named
from harnez.shell.safe_fixes import INSIDE
from harnez.shell.waiting import SLEEP, WATCH
from harnez.store.sql import Connection, scalar, shipped_sql

LARGE_OUTPUT, POLLING = "large_output", "polling"

_MIN_CALLS = 3
_MIN_POLLS = 4
_MIN_SESSIONS_OF_A_FILE = 3
# A plan or a guide is of use only as a whole.
_MEANT_TO_BE_READ = r"(?i)(?!.*changelog).*\.md"
_MAX_TASKS = 2
# Of the project's tokens.
_MIN_SHARE, _MIN_SHARE_OF_A_FILE = 0.01, 0.0025
# Of the task's calls. Where it is rarer, the output is mostly that of another step.
_MIN_LARGE_RATE = 0.1
# CI takes longer than the usual time limit.
_LIMIT = "HTO=30m"
_BLOCKING_FORMS = {
    "gh pr checks": "gh pr checks --watch",
    "gh pr view": "gh pr checks --watch",
    "gh run view": "gh run watch RUN_ID --exit-status",
    "gh run list": "gh run watch RUN_ID --exit-status",
    "glab ci status": "glab ci status --live",
}
_SUMMARIES = {
    "git diff": "git diff --stat",
    "git show": "git show --stat",
    "git log": "git log --oneline -20",
}
_LISTERS = ("find", "fd", "ls", "tree", "ps")


@dataclass(eq=False)
class Costly(CountedCall):
    """A row of sql/advice/waste.sql.

    The `tokens` of a large output are those that later requests carried.
    """

    wait_kind: str | None
    is_large: bool | None
    project_tokens: int | None
    task_call_count: int
    project_last_at: datetime


Waste = tuple[Sentence, list[Costly]]


def may_hold_waste(db: Connection, calls: list[Call]) -> bool:
    """Tell whether some calls include a poll or a large output."""
    if any(call.wait_kind not in (None, WATCH) and call.task in _BLOCKING_FORMS for call in calls):
        return True
    largest = max(call.output_chars or 0 for call in calls)
    return bool(scalar(db, "SELECT internal.is_large(?)", [largest]))


def recurring_waste(db: Connection, filters: Filters) -> Iterator[Waste]:
    query, tasks = shipped_sql("advice/waste"), list(_BLOCKING_FORMS)
    rows = filtered(db, filters, query, days=MAX_AGE_DAYS, polled_tasks=tasks)[1]
    for calls in _costliest_groups((Costly(**row) for row in rows), lambda call: call.project_id):
        large = [call for call in calls if call.is_large]
        yield from _flooding_files([call for call in large if call.target])
        yield from _flooding_tasks([call for call in large if not call.target])
        yield from _polling([call for call in calls if not call.is_large])


def _costliest_groups(
    calls: Iterable[Costly], key: Callable[[Costly], str | None]
) -> list[list[Costly]]:
    """Return the groups of like calls, the costliest first."""
    return sorted(grouped(calls, key).values(), key=lambda group: (-_share(group), -len(group)))


def _share(calls: list[Costly]) -> float:
    return sum(call.tokens / (call.project_tokens or 1) for call in calls if call.tokens)


def _recurs(calls: list[Costly], times: int = _MIN_CALLS) -> bool:
    return len(calls) >= times and len({call.session_id for call in calls}) >= MIN_SESSIONS


def _flooding_files(calls: list[Costly]) -> Iterator[Waste]:
    files = [
        reads
        for reads in _costliest_groups(calls, lambda call: call.target)
        if len({read.session_id for read in reads}) >= _MIN_SESSIONS_OF_A_FILE
        and _share(reads) >= _MIN_SHARE_OF_A_FILE
        and fullmatch(INSIDE, reads[0].target or "")
        and not fullmatch(_MEANT_TO_BE_READ, reads[0].target or "")
    ][:MAX_FILES]
    counted = [call for reads in files for call in reads]
    if _share(counted) >= _MIN_SHARE:
        phrase = "Read whole, these flood the context"
        names = ", ".join(f"`{reads[0].target}`" for reads in files)
        text = f"{phrase}: {names}. Search, and read only the part that you need."
        yield Sentence(text, LARGE_OUTPUT, phrase=phrase), counted


def _flooding_tasks(calls: list[Costly]) -> list[Waste]:
    return [
        (sentence, runs)
        for runs in _costliest_groups(calls, lambda call: call.task or call.tool)
        if _recurs(runs)
        and _share(runs) >= _MIN_SHARE
        and len(runs) >= _MIN_LARGE_RATE * runs[0].task_call_count
        and (sentence := _task_sentence(runs[0]))
    ][:_MAX_TASKS]


def _task_sentence(run: Costly) -> Sentence | None:
    """Say how a task can print less. Return None if its name does not tell what was run."""
    name = run.task or run.tool
    if not fullmatch(r"[\w.:+ -]{1,80}", name) or name.startswith("hidden-"):
        return None
    phrase, command = f"`{name}` keeps flooding the context", _SUMMARIES.get(name)
    program = program_named(name.partition(" ")[0])
    if not run.task:
        if not name.startswith("mcp__"):  # A host's own tools cut their output as it sees fit.
            return None
        cure = "Ask it for less, with a filter or a limit."
    elif command:
        cure = f"Ask for one path at a time, after `{command}`"
    elif program.family == "grep":
        cure = "List the files with `-l` first, and then search only those that matter."
    elif name in _LISTERS or (program.kind == "reader" and program.shows):
        cure = "Search first, and print only the part that you need."
    elif program.kind in ("reader", "interpreter", "shell") or program.rank >= FILLER:
        return None
    else:
        cure = "Ask it for less, or send its output to a file and search that."
    return Sentence(f"{phrase}. {cure}", LARGE_OUTPUT, command, phrase=phrase)


def _polling(calls: list[Costly]) -> Iterator[Waste]:
    """Yield a line for the costliest poll. One look in a session, without a sleep, is no habit."""
    for looks in _costliest_groups(calls, lambda call: _BLOCKING_FORMS[call.task or ""]):
        polls = [
            call
            for own in _costliest_groups(looks, lambda call: call.session_id)
            if len(own) > 1 or own[0].wait_kind == SLEEP
            for call in own
        ]
        if _recurs(polls, _MIN_POLLS):
            form = _BLOCKING_FORMS[polls[0].task or ""]
            command = f"{_LIMIT} {form}"
            text = f"Each look at running CI costs a request. Wait for it in one call: `{command}`"
            yield Sentence(text, POLLING, command, phrase=form), polls
            return
