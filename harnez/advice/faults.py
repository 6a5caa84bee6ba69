"""Group the failures of the set-up by their error, whichever program or operand met it."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TypeVar

from harnez.core.grouping import grouped
from harnez.core.hashing import short_hash
from harnez.failures.causes import ERROR, LIMIT, NO_FILE, PROGRAM
from harnez.failures.differences import REFUSES_A_WORD, is_named_by
from harnez.failures.errors.shared import refusal_text
from harnez.failures.invocations import Invocation, invocation_of_task
from harnez.failures.signatures import is_generic
from harnez.reports.filters import Filters
from harnez.reports.queries import filtered
from harnez.shell.safe_fixes import INSIDE, Fix, Kind
from harnez.store.sql import Connection, shipped_sql

MAX_FILES = 3
# To parse a command is slow, so a fault's form is judged by this many of its latest failures.
MAX_PARSED = 100
# Two programs that say these words have two faults.
_OF_ONE_PROGRAM = ("missing_program", "usage")
_LINT_RULE = re.compile(r"[(\[]([\w@/-]{3,40})[)\]]$")
_TYPED_WORD = re.compile(r"-{0,2}[\w@][\w@./:+-]{0,59}")
_QUOTED_WORD = re.compile(r"""['"`]([^\s'"`]+)['"`]|: ([^\s'"`]+)$""")

T = TypeVar("T", bound=Hashable)


@dataclass(eq=False)
class CountedCall:
    """A call that a line of advice may count."""

    id: str
    started_at: datetime
    session_id: str
    project: str
    project_id: str
    tool: str
    task: str | None
    """In a failure, that of the step that failed."""
    target: str | None
    tokens: int | None


@dataclass(eq=False)
class Failure(CountedCall):
    """A row of sql/advice/failures.sql. An export may lack its text."""

    command: str | None
    cwd: str | None
    signature: str
    text: str | None
    failure_class: str
    cause: str
    resolution: str | None
    fix: str | None
    fix_kind: Kind | None
    fix_value: str | None

    @property
    def error(self) -> str:
        """Return the signature's text without the program in front. A hook's name stays."""
        head, _, rest = (self.text or "").partition(": ")
        is_own = f"{self.task or self.tool} ".startswith(f"{head} ") or self.never_ran
        return rest if rest and is_own else self.text or ""

    @cached_property
    def run(self) -> Invocation | None:
        if not (self.command and self.task):
            return None
        return invocation_of_task(self.command, self.task, self.cwd)

    @cached_property
    def named_words(self) -> list[str]:
        """Return the words that the agent typed and the error repeats, the options first."""
        if not self.run:
            return []
        options = sorted(option.partition("=")[0] for option in self.run.options)
        refused = options if self.failure_class in REFUSES_A_WORD else []
        # A word of a script may be in the error by chance, so the error must set it apart.
        quoted = {"".join(match) for match in _QUOTED_WORD.findall(self.error)}
        typed = _TYPED_WORD.findall(" ".join([*self.run.operands, self.run.script]))
        named = [option for option in refused if is_named_by(self.error, option)]
        named += [word for word in typed if word in quoted]
        return [word for word in dict.fromkeys(named) if _TYPED_WORD.fullmatch(word)]

    @property
    def never_ran(self) -> bool:
        """Tell whether the host or its hook refused the call, so that no program is to blame."""
        return (self.text or "").startswith("refused: ")

    @property
    def lint_rule(self) -> str | None:
        found = _LINT_RULE.search(self.error) if self.failure_class == "lint" else None
        return found[1] if found else None

    @property
    def own_fix(self) -> Fix | None:
        """Return the fix that ended the failure in its own session."""
        if self.fix and self.fix_kind:
            return Fix(self.fix, self.fix_kind, self.fix_value or "")
        return None


@dataclass(eq=False)
class Fault:
    """The failures with one error, or with one cure, in order of time."""

    key: tuple[str, ...]
    failures: list[Failure]
    project_id: str | None
    """None for a fault of the machine."""
    cure: Fix | None = None

    @cached_property
    def sessions(self) -> set[str]:
        return {failure.session_id for failure in self.failures}

    @property
    def latest(self) -> list[Failure]:
        return self.failures[-MAX_PARSED:]

    @cached_property
    def runs(self) -> list[Invocation]:
        """Return how the latest failures ran their program."""
        return [failure.run for failure in self.latest if failure.run]

    @cached_property
    def cause(self) -> str:
        causes = [failure.cause for failure in self.failures]
        return PROGRAM if PROGRAM in causes else commonest(causes)

    @cached_property
    def tasks(self) -> list[str]:
        """Return the failed tasks, the commonest first. A call without one gives its tool."""
        tasks = Counter(failure.task or failure.tool for failure in self.failures)
        return [task for task, _ in tasks.most_common()]

    @cached_property
    def files(self) -> list[str]:
        """Return the project's files that several sessions failed on, the commonest first."""
        seen = dict.fromkeys(
            (failure.target or "", failure.session_id) for failure in self.failures
        )
        counts = Counter(file for file, _ in seen if re.fullmatch(INSIDE, file))
        return [file for file, sessions in counts.most_common(MAX_FILES) if sessions > 1]

    @cached_property
    def typical(self) -> Failure:
        """Return the latest failure with the commonest task and signature."""
        usual = commonest((each.task, each.signature) for each in reversed(self.failures))
        return next(it for it in reversed(self.failures) if (it.task, it.signature) == usual)

    @cached_property
    def culprit(self) -> str | None:
        """Return the word that every failed command has, and that the error repeats."""
        named = self.typical.named_words
        return next((w for w in named if all(w in each.named_words for each in self.latest)), None)

    @property
    def missing_program(self) -> str:
        """Return the name in "NAME: command not found" or, without the text, the task's program."""
        return (self.typical.text or self.typical.task or "").split()[0].rstrip(":")

    @cached_property
    def options_of_a_reader(self) -> list[str]:
        """Return the options that all failed commands have, if a tool like `sed` rejects them."""
        run = self.typical.run
        if not (
            run and self.typical.failure_class == "usage" and run.step.program.kind == "reader"
        ):
            return []
        if (self.culprit or "").startswith("-"):
            return [self.culprit or ""]
        shared = run.options.intersection(*(each.options for each in self.runs))
        return sorted(option for option in shared if re.fullmatch(r"--?\w[\w-]{0,30}", option))


def recent_failures(db: Connection, filters: Filters, days: int) -> list[Failure]:
    rows = filtered(db, filters, shipped_sql("advice/failures"), days=days)[1]
    for row in rows:
        if not row["signature"]:
            row["text"] = refusal_text(row["text"], row["command"])
            row["signature"] = short_hash(row["text"])
    return [Failure(**row) for row in rows]


def commonest(values: Iterable[T]) -> T:
    return Counter(values).most_common(1)[0][0]


def faults_of(failures: Iterable[Failure]) -> list[Fault]:
    """Return each project's faults."""
    groups = grouped(failures, lambda failure: (failure.project_id, _key(failure)))
    return [Fault(key, alike, project_id) for (project_id, key), alike in groups.items()]


def joined(faults: list[Fault], project_id: str | None) -> Fault:
    """Make one fault of several. It keeps the key of the earliest, and so its line's id."""
    failures = [failure for fault in faults for failure in fault.failures]
    failures.sort(key=lambda failure: (failure.started_at, failure.id))
    cures = [fault.cure for fault in faults if fault.cure for _ in fault.failures]
    earliest = min(faults, key=lambda fault: fault.failures[0].started_at)
    return Fault(earliest.key, failures, project_id, commonest(cures) if cures else None)


def _key(failure: Failure) -> tuple[str, ...]:
    """Return what the failures of one fault have in common."""
    if failure.cause == LIMIT:
        return LIMIT, failure.task or ""
    if failure.cause == NO_FILE:
        return failure.cause, failure.target or ""
    if failure.cause not in (ERROR, PROGRAM):
        return (failure.cause,)
    if not failure.text or failure.failure_class == "missing_program":
        return ERROR, failure.signature
    if is_generic(failure.text, failure.failure_class):
        return ERROR, failure.signature, failure.task or ""
    if failure.lint_rule:
        return ERROR, failure.lint_rule
    if failure.failure_class not in _OF_ONE_PROGRAM:
        return ERROR, failure.error
    # One option is refused in several wordings.
    option = "".join(failure.named_words[:1])
    if failure.run and option.startswith("-"):
        return ERROR, failure.run.program, option
    return ERROR, failure.signature
