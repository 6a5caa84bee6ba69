"""Every command, by job, as `module:attribute` in this package. Each loads only when used."""

GROUPS: dict[str, dict[str, str]] = {
    "Set up": {
        "install": "install:install",
        "uninstall": "install:uninstall",
        "config": "config:config",
        "schema": "schema:schema",
    },
    "Record": {
        "exec": "hot:exec_",
        "rate": "hot:rate",
        "hook": "hot:hook",
        "import": "history:import_",
        "record": "record:record",
    },
    "Read": {
        "stats": "stats:stats",
        "failures": "failures:failures",
        "advise": "advise:advise",
        "session": "session:session",
        "ticket": "ticket:ticket",
        "timeouts": "timeouts:timeouts",
        "dashboard": "dashboard:dashboard",
        "log": "calls:log",
        "show": "calls:show",
        "sql": "calls:sql",
    },
    "Feedback": {
        "init": "init:init",
        "generate": "init:generate",
        "feedback": "feedback:feedback",
        "mcp": "mcp:mcp",
    },
    "Teach": {
        "lessons": "lessons:lessons",
        "check": "check:check",
    },
    "Share": {
        "export": "export:export",
    },
    "Look after the store": {
        "doctor": "doctor:doctor",
        "daemon": "daemon:daemon",
        "prune": "removal:prune",
        "forget": "removal:forget",
        "backup": "backup:backup",
        "restore": "backup:restore",
    },
}
