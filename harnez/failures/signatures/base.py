"""What goes into a signature, and what comes out."""

from typing import NamedTuple


class FailedCall(NamedTuple):
    tool: str
    program: str | None
    command: str | None
    """None unless it is stored whole."""
    error: str | None
    exit_code: int | None
    timed_out: bool
    task: str | None = None
    check_kind: str | None = None
    """Give it whenever `program` and `task` are given, or leave all three to the `command`."""


class Signature(NamedTuple):
    id: str
    text: str
    failure_class: str
