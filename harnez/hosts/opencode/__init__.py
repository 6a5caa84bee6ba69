"""OpenCode."""

SHELL_VARIABLE = "OPENCODE_SESSION_ID"
"""harnez's plugin sets it."""
