"""Calls that another agent framework reports itself: as JSON Lines, or from Python."""
