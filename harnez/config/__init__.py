"""Settings: `schema` declares them, `load` reads and checks them, `cached` serves the hot path."""
