"""Word a check's violations, print them, and record the run."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Literal

from harnez.calls.context import MAX_NAME_CHARS, ProjectContext
from harnez.core.environment import is_disabled
from harnez.core.errors import HarnezError, Instruction
from harnez.core.text import closest, printable
from harnez.hosts.base import current_session
from harnez.journal import writer

COLUMNS = ("check", "path", "field", "instruction", "source")
_MAX_FIELDS = 50

_MAX_OPTIONS = 30
_MAX_COMPARED_CHARS = 100


class Reporter:
    """One run of the check called `name`. `source` says where it is configured."""

    def __init__(self, name: str, *, source: str | None = None) -> None:
        self._name = name
        self._source = source or name
        self._violations: list[Instruction] = []

    def add(self, path: object, field: str, instruction: str, *, source: str | None = None) -> None:
        """Add a violation. `instruction` says what is wrong, the fix, and in a few words why."""
        self._violations.append(Instruction(str(path), field, instruction, source or self._source))

    def finish(self, output_format: Literal["text", "json"] = "text") -> int:
        """Record the run, print each violation, and return the exit status: 1 if there are any.

        Text goes to stderr, JSON to stdout.
        """
        if output_format not in ("text", "json"):
            raise ValueError(f'output_format is {output_format!r}; use "text" or "json"')
        record_run(self._name, self._violations)
        if output_format == "json":
            print(json.dumps(as_rows(self._name, self._violations), indent=2))
        else:
            for violation in self._violations:
                print(violation, file=sys.stderr)
        return 1 if self._violations else 0


def as_rows(name: str, violations: Sequence[Instruction]) -> list[dict[str, str]]:
    return [{"check": name, **violation.as_dict()} for violation in violations]


def record_run(name: str, violations: Sequence[Instruction]) -> None:
    """Record which fields failed. Messages quote people's files, so they are not kept."""
    if is_disabled():
        return
    try:
        context = ProjectContext()
        if not context.is_recorded:
            return
        fields = list(dict.fromkeys(violation.field for violation in violations))[:_MAX_FIELDS]
        data = {
            "violation_count": len(violations),
            "fields": [printable(context.redact(field, MAX_NAME_CHARS)) for field in fields],
        }
        event = context.new_event("check", current_session(), "check")
        event.tool = context.redact(name, MAX_NAME_CHARS)
        event.status = "failed" if violations else "ok"
        event.data = json.dumps(data)
        writer.append(vars(event))
    except (OSError, HarnezError):
        pass  # A full disk must not change the result.


def one_of(options: Iterable[object], found: object = "") -> str:
    """Write `one of: a, b, c`, starting with the option that is most like `found`."""
    ranked = closest(str(found)[:_MAX_COMPARED_CHARS], dict.fromkeys(map(str, options)))
    hidden = len(ranked) - _MAX_OPTIONS
    more = f" (and {hidden:,} more)" if hidden > 0 else ""
    return f"one of: {', '.join(ranked[:_MAX_OPTIONS])}{more}"
