"""Find out, within one session, whether each failure was resolved and what did it.

A failure is resolved when a call that does the same job passes. A command is named as the fix only
when nothing else that the session did in between could have been.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from harnez.failures.command_match import (
    CODE_FAILURES,
    OPEN_TO_ANY_PROGRAM,
    can_substitute,
    is_same_job,
    may_be_same_job,
)
from harnez.failures.differences import command_fix, difference
from harnez.failures.invocations import Invocation, failed_invocation, invocations_of
from harnez.shell.effects import EDIT
from harnez.shell.safe_fixes import Fix
from harnez.store.sql import Row

# After longer than this, a person may well have stepped in unseen.
_EVIDENCE_MICROSECONDS = 30 * 60 * 1_000_000
_MAX_CHANGES = 20
# Older failures are resolved only by the very same command, which needs no parsing.
_LATEST_COMPARED = 10
_CALLS_COMPARED = 100
_FORGOTTEN = "…"
"""In place of the command of such a failure."""
_BOOKKEEPING = re.compile(r"git (add|commit|push|fetch|tag|branch|remote)\b")
_QUOTED_NAME = re.compile(r"""['"`]([\w@./-]{3,})['"`]""")

_Identity = tuple[str, str | None]


class Attempt(NamedTuple):
    id: str
    began: int
    ended: int
    name: str
    key: str
    """Equal for calls of the very same command, or of one tool."""
    command: str | None
    cwd: str | None
    passed: bool
    """It succeeded, and its status can be believed."""
    took_effect: bool
    effect: str | None
    signature: str
    """Empty unless it failed."""
    signature_text: str
    failure_class: str

    @property
    def identity(self) -> _Identity:
        return self.key, self.cwd if self.command else None

    @property
    def runs(self) -> tuple[Invocation, ...]:
        return invocations_of(self.command, self.name, self.cwd) if self.command else ()

    @property
    def failed_run(self) -> Invocation | None:
        if not self.command:
            return None
        return failed_invocation(self.command, self.name, self.cwd, self.failure_class)


@dataclass(slots=True, eq=False)
class _Unresolved:
    """The failures of one command with one signature, and where the last of them stands."""

    last: Attempt
    starts: list[tuple[str, int]]
    """The id and the start of each."""
    position: int
    changes_before: int


@dataclass(slots=True)
class Resolver:
    """Takes the calls of one session and project in order of time.

    It is saved between batches, so it keeps the text of only the latest commands.
    """

    position: int = 0
    waiting: dict[_Identity, dict[str, _Unresolved]] = field(default_factory=dict)
    recent: list[tuple[_Identity, str]] = field(default_factory=list)
    """Where in `waiting` the latest failures are, unless they have been resolved."""
    change_count: int = 0
    changes: list[Attempt] = field(default_factory=list)
    """The last ones. Of too many it matters only that they are too many."""

    def add(self, call: Attempt) -> list[Row]:
        """Return a row for each failure that `call` resolves."""
        self.position += 1
        rows = self._resolve(call) if call.passed and self.waiting else []
        # A command that edits and then fails its tests has edited all the same.
        edited = call.effect == EDIT and call.command
        if edited or (call.took_effect and (call.effect or call.name == "cd")):
            self.change_count += 1
            self.changes.append(call)
            del self.changes[: -_MAX_CHANGES - 1]
        if call.signature:
            self._add_failure(call)
        return rows

    def _add_failure(self, call: Attempt) -> None:
        faults = self.waiting.setdefault(call.identity, {})
        starts = faults[call.signature].starts if call.signature in faults else []
        starts.append((call.id, call.began))
        faults[call.signature] = _Unresolved(call, starts, self.position, self.change_count)
        self.recent.append((call.identity, call.signature))
        if len(self.recent) > _LATEST_COMPARED and (old := self.recent.pop(0)) not in self.recent:
            fault = self.waiting.get(old[0], {}).get(old[1])
            if fault and fault.last.command:
                fault.last = fault.last._replace(command=_FORGOTTEN)

    def _resolve(self, call: Attempt) -> list[Row]:
        waiting, nearest = self.waiting, self.position - _CALLS_COMPARED
        faults = [*waiting[call.identity].values()] if call.identity in waiting else []
        for fault in faults:
            if fault.last.command == _FORGOTTEN:
                fault.last = fault.last._replace(command=call.command)
        for identity, signature in self.recent:
            other = (alike := waiting.get(identity)) and alike.get(signature)
            if other and other.position >= nearest and _retries(other.last, call):
                faults.append(other)
        found = []
        for fault, rows in self._resolved_by(call, faults) if faults else ():
            found += rows
            del waiting[fault.last.identity][fault.last.signature]
            if not waiting[fault.last.identity]:
                del waiting[fault.last.identity]
        return found

    def _resolved_by(
        self, call: Attempt, faults: list[_Unresolved]
    ) -> Iterator[tuple[_Unresolved, list[Row]]]:
        credited = set()
        for fault in sorted(set(faults), key=lambda fault: -fault.position):
            if call.ended <= fault.last.ended:
                continue
            count = self.change_count - fault.changes_before
            resolution, fix = _explain(fault.last, self.changes[-count:] if count else [], call)
            rows: list[Row] = [
                {"id": id_, "recovery_ms": (call.ended - began) // 1000, "resolution": resolution}
                for id_, began in fault.starts
            ]
            # One success is one piece of evidence, however many ways had failed before it.
            if fix and fault.last.signature not in credited:
                credited.add(fault.last.signature)
                rows[-1] |= {"fix": fix.text, "fix_kind": fix.kind, "fix_value": fix.value}
            yield fault, rows


def _retries(failed: Attempt, call: Attempt) -> bool:
    """Tell whether `call` does the job of `failed`. Most are ruled out without being parsed."""
    if not (failed.name == call.name or _may_stand_in(failed, call)):
        return False
    old = failed.failed_run
    if old is None or not may_be_same_job(old, call.command or "", failed.failure_class):
        return False
    return _same_job_in(call, failed) is not None


def _may_stand_in(failed: Attempt, call: Attempt) -> bool:
    """`python3` does for a missing `python`, and `make` for `wrap make` if `wrap` refuses it."""
    if _follows_another(failed, call):
        return True
    if failed.failure_class not in OPEN_TO_ANY_PROGRAM:
        return False
    is_missing = failed.failure_class == "missing_program"
    is_wrapped = f"{failed.name} {call.name}" in (failed.command or "")
    return is_wrapped or (is_missing and can_substitute(failed.name, call.name))


def _follows_another(failed: Attempt, call: Attempt) -> bool:
    """`make generate && go test` is a call of `make`, and runs `go` all the same."""
    command = call.command or ""
    return "&&" in command and call.name != failed.name and f"&& {failed.name} " in f"{command} "


def _same_job_in(call: Attempt, failed: Attempt) -> Invocation | None:
    old = failed.failed_run
    runs = call.runs
    if call.command and _follows_another(failed, call):
        runs = invocations_of(call.command, failed.name, call.cwd)
    alike = (run for run in runs if old and is_same_job(old, run, failed.failure_class))
    return next(alike, None)


def _explain(failed: Attempt, between: list[Attempt], passed: Attempt) -> tuple[str, Fix | None]:
    """Return how the failure was resolved, and what did it if that is plain and safe to say."""
    is_late = passed.began - failed.ended > _EVIDENCE_MICROSECONDS
    if is_late or len(between) > _MAX_CHANGES or not failed.command or passed.began < failed.ended:
        return "unclear", None
    if failed.name != "git":
        between = [call for call in between if not _BOOKKEEPING.match(call.command or "")]
    others = list({call.key: call for call in between if call.effect != EDIT}.values())
    if any(call.effect == EDIT for call in between) or (
        passed.effect == EDIT and failed.effect != EDIT
    ):
        return "unclear" if others else "edit", None
    old = failed.failed_run
    new = old if passed.identity == failed.identity else _same_job_in(passed, failed)
    if old and new and old.folder != new.folder:
        others = [call for call in others if call.name != "cd"]
    if others:
        others = others if len(others) == 1 else _naming_the_fault(failed, others)
        if len(others) != 1 or (old and new and old.start != new.start):
            return "unclear", None
        fix = command_fix(others[0].command or "", failed.failure_class)
        return "command" if fix else "unclear", fix
    if old is None or new is None or old == new:
        return "retry", None
    if old.script != new.script:
        return "edit", None
    # Quieter output makes no test pass; a variable, a wrapper or a step in front of it can.
    if old.start == new.start and failed.failure_class in CODE_FAILURES:
        return "unclear", None
    return "variant", difference(old, new, failed.failure_class, failed.signature_text)


def _naming_the_fault(failed: Attempt, calls: list[Attempt]) -> list[Attempt]:
    """Of several commands, those that name what was missing, as an install of it does."""
    if failed.failure_class == "missing_program":
        names = [failed.name]
    elif failed.failure_class == "missing_module":
        names = _QUOTED_NAME.findall(failed.signature_text)
    else:
        return []
    return [c for c in calls if any(name.lower() in (c.command or "").lower() for name in names)]
