"""The version of the rules that derive calls from events."""

DERIVATION_VERSION = 5
"""Raise it with any change that gives the same events another row: in `shell/`, `calls/`,
`failures/`, `ingest/derive/` or `sql/derive/`. Every store then derives its rows again."""
