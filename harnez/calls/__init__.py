"""A call: what each source saw of it, as redacted events, and the one row that they make."""
