"""Validators whose errors teach the fix. A project's own can report in the same way."""

from harnez.checks.reporter import Reporter, one_of

__all__ = ["Reporter", "one_of"]
