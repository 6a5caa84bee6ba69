"""Backup, restore, prune, forget, and redacting what is stored."""
