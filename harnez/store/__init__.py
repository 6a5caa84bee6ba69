"""The DuckDB database: migrations, ingestion, derived calls and queries."""
