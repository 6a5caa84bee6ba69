"""Turn what a source saw into redacted events, and append them to the journal."""
