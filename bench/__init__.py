"""Measurements. Each is a ratio to a baseline taken in the same run."""
