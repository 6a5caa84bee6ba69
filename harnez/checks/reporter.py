"""Collect a check's violations, print them, and record the run."""

import json
import sys
from collections.abc import Sequence
from typing import Literal

from harnez.capture import journal
from harnez.capture.events import LONGEST_NAME, Place, is_disabled
from harnez.capture.session import current_session
from harnez.instruction import Instruction, Refusal, printable

COLUMNS = ("check", "path", "field", "instruction", "source")
_MOST_FIELDS = 50


class Reporter:
    """One run of the check called `name`. `source` says where its rules are set."""

    def __init__(self, name: str, *, source: str | None = None) -> None:
        self._name = name
        self._source = source or name
        self._violations: list[Instruction] = []

    def add(self, path: object, field: str, instruction: str, *, source: str | None = None) -> None:
        """Note a violation. `instruction` says what is wrong, the fix, and in a few words why."""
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
    """Journal which fields failed. Messages quote people's files, so they are not kept."""
    if is_disabled():
        return
    try:
        place = Place()
        if not place.recorded:
            return
        fields = list(dict.fromkeys(violation.field for violation in violations))[:_MOST_FIELDS]
        data = {
            "violation_count": len(violations),
            "fields": [printable(place.clean(field, LONGEST_NAME)) for field in fields],
        }
        event = place.event("check", current_session(), "check")
        event["tool"] = place.clean(name, LONGEST_NAME)
        event["status"] = "failed" if violations else "ok"
        event["data"] = json.dumps(data)
        journal.append(event)
    except (OSError, Refusal):
        pass  # A full disk must not change the verdict.
