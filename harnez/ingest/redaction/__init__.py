"""Apply the present redaction to what was stored earlier."""
