"""Every command, by job, as `module:attribute` in this package. Each loads only when used."""

GROUPS: dict[str, dict[str, str]] = {
    "Set up": {
        "config": "config:config",
    },
    "Record": {},
    "Read": {},
    "Feedback": {},
    "Teach": {
        "lessons": "lessons:lessons",
        "check": "check:check",
    },
    "Share": {},
    "Look after the store": {},
}
