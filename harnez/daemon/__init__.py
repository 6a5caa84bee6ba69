"""The daemon: keeps the database up to date, so that no query has to. Nothing depends on it."""
