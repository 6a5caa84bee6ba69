"""Every command, by job, as `module:attribute` in this package. Each loads only when used."""

GROUPS: dict[str, dict[str, str]] = {
    "Set up": {
        "config": "config:config",
        "schema": "schema:schema",
    },
    "Record": {},
    "Read": {},
    "Feedback": {
        "init": "rules:init",
        "generate": "rules:generate",
        "feedback": "feedback:feedback",
    },
    "Teach": {
        "lessons": "lessons:lessons",
        "check": "check:check",
    },
    "Share": {},
    "Look after the store": {},
}
