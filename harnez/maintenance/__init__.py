"""Backup, restore, prune and forget."""
