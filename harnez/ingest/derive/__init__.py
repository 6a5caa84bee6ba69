"""Derive calls, failures and ratings from the stored events."""
