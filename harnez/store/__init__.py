"""The DuckDB database: its connection, lock, schema and recovery."""
