"""Tool-call telemetry for coding agents.

The public Python names are those in the `__all__` of `harnez`, `harnez.feedback` and
`harnez.checks`. Every other module is private and may change in any release.
"""

__version__ = "0.1.0"
