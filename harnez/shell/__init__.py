"""Parse shell commands, and tell what they run and what they declare."""
