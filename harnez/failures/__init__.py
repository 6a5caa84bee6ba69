"""Tell what a failure's output shows, what its signature is, and what resolved it. No DuckDB."""
