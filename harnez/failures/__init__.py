"""A failure: what the output shows, its signature, and what resolved it. No DuckDB."""
