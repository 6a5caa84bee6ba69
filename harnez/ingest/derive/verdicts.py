"""Say of each failure how it was resolved, and whether the session broke a check that failed."""

from bisect import bisect_right
from collections import defaultdict

from msgspec import Struct, field

from harnez.calls.call import NEVER_RAN, Call
from harnez.calls.observation import SHELL_TOOL
from harnez.core.hashing import short_hash
from harnez.failures.command_match import OPEN_TO_ANY_PROGRAM
from harnez.failures.signatures import is_denial
from harnez.ingest.derive.long_texts import whole
from harnez.ingest.derive.resolutions import Attempt, Resolver
from harnez.shell.effects import EDIT

_ANY = ""
_MAX_KEY_CHARS = 100


class Verdict(Struct, array_like=True, gc=False):
    """What later calls say of a failure."""

    resolved_at: int
    """The start of the call that resolved it; until then, its own."""
    origin_by_edits: str | None = None
    next_pass_at: int | None = None
    """The start of the next run of the same check, if that passed."""
    recovery_ms: int | None = None
    resolution: str | None = None
    fix: str | None = None
    fix_kind: str | None = None
    fix_value: str | None = None

    @property
    def is_flaky(self) -> bool:
        return self.resolution == "retry" and self.next_pass_at is not None

    @property
    def decided_at(self) -> int:
        """Return the start of the last call that had a say."""
        return max(self.resolved_at, self.next_pass_at or 0) if self.is_flaky else self.resolved_at

    def columns(self) -> dict[str, str | int | None]:
        return {
            "decided_at": self.decided_at,
            "origin": "flaky" if self.is_flaky else self.origin_by_edits,
            "recovery_ms": self.recovery_ms,
            "resolution": self.resolution,
            "fix": self.fix,
            "fix_kind": self.fix_kind,
            "fix_value": self.fix_value,
        }


class History(Struct):
    """What the calls of one session in one project have shown so far."""

    verdicts: dict[str, Verdict] = {}
    resolver: Resolver = field(default_factory=Resolver)
    has_failed: bool = False
    first_edit: int | None = None
    last_edit: int | None = None
    preexisting: set[str] = set()
    """The signatures that were seen before the first edit."""
    first_passes: dict[str | None, int] = {}
    """By task."""
    last_failures: dict[str | None, str] = {}
    """The id of each task's last run, if that failed."""

    def add(self, calls: list[Call], programs: set[str]) -> None:
        """`calls` are in order of time, and later than all before them."""
        for call in calls:
            if call.signature:
                self.verdicts[call.id] = Verdict(call.started_at)
                self.has_failed = True
            if self.has_failed and _bears_on_failures(call, programs):
                for row in self.resolver.add(_attempt(call)):
                    verdict = self.verdicts[row.pop("id")]
                    for name, value in {**row, "resolved_at": call.started_at}.items():
                        setattr(verdict, name, value)
        self._add_origins(calls)

    def _add_origins(self, calls: list[Call]) -> None:
        edits = [] if self.last_edit is None else [self.last_edit]
        edits += [call.started_at for call in calls if call.is_edit and call.project_id]
        if edits:
            self.last_edit = edits[-1]
            self.first_edit = edits[0] if self.first_edit is None else self.first_edit
        checks = [c for c in calls if (c.check_kind or c.is_check) and c.outcome not in NEVER_RAN]
        self.preexisting |= {
            call.signature
            for call in checks
            if call.signature and (self.first_edit is None or _edited_up_to(call) < self.first_edit)
        }
        for call in checks:
            failure = self.last_failures.pop(call.task, None)
            if call.passed:
                self.first_passes.setdefault(call.task, call.started_at)
                if failure:
                    self.verdicts[failure].next_pass_at = call.started_at
            elif call.signature:
                # A sandbox's denial ends when the call is allowed, which no command shows.
                if not is_denial(call.error or ""):
                    self.last_failures[call.task] = call.id
                self.verdicts[call.id].origin_by_edits = self._origin(call, edits)

    def _origin(self, call: Call, edits: list[int]) -> str | None:
        if call.signature in self.preexisting:
            return "preexisting"
        before = bisect_right(edits, _edited_up_to(call))
        first_pass = self.first_passes.get(call.task)
        return (
            "new" if before and first_pass is not None and first_pass < edits[before - 1] else None
        )

    def drop_final_verdicts(self) -> dict[str, Verdict]:
        """Forget, and return, those on which no later call can have a say."""
        waiting = set(self.last_failures.values())
        final = {i: v for i, v in self.verdicts.items() if v.resolution and i not in waiting}
        self.verdicts = {i: v for i, v in self.verdicts.items() if i not in final}
        return final


Histories = dict[tuple[str, str | None], History]
"""By session and project."""


Programs = dict[str, set[str]]
"""For each session with a failure, the programs and tools whose calls could resolve one."""


def programs_to_follow(earlier: Programs, calls: list[Call]) -> Programs:
    programs = {session: set(names) for session, names in earlier.items()}
    for call in calls:
        if call.signature:
            name = _ANY if call.failure_class in OPEN_TO_ANY_PROGRAM else call.program or call.tool
            programs.setdefault(call.session_id, set()).add(name)
    return {session: {_ANY} if _ANY in names else names for session, names in programs.items()}


def add_to_histories(histories: Histories, calls: list[Call], programs: Programs) -> None:
    groups = defaultdict(list)
    for call in calls:
        groups[call.session_id, call.project_id].append(call)
    for key, group in groups.items():
        histories.setdefault(key, History()).add(group, programs.get(key[0], set()))


def _bears_on_failures(call: Call, programs: set[str]) -> bool:
    return call.outcome not in NEVER_RAN and (
        call.effect is not None
        or call.program == "cd"
        or _ANY in programs
        or (call.program or call.tool) in programs
    )


def _edited_up_to(call: Call) -> int:
    """A command that edits and then checks has edited first."""
    return call.started_at if call.effect == EDIT else call.started_at - 1


def _attempt(call: Call) -> Attempt:
    command = whole(call.command)
    key = command or call.digest or call.id if call.tool == SHELL_TOOL else call.tool
    return Attempt(
        call.id,
        call.started_at,
        call.ended_at or call.started_at,
        call.program or call.tool,
        key if len(key) <= _MAX_KEY_CHARS else short_hash(key),
        command,
        call.cwd,
        call.passed,
        call.outcome in ("ok", "unknown") and not call.signature,
        call.effect,
        call.signature or "",
        call.signature_text or "",
        call.failure_class or "",
    )
