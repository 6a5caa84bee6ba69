"""The journal, to which commands and hooks append events, and the other small files they keep."""
