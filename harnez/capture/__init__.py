"""The hot path: run a command, redact what is said of it, and append that to the journal.

These modules load on every call, so they import nothing slow at the top: no `re`, `json`,
`typing`, `enum`, `dataclasses`, `pathlib` or third-party package.
"""
