"""Every command by job, with its module in this package and its line in `harnez --help`.

The lines stand here so that help and completion load none of the modules.
"""

GROUPS: dict[str, dict[str, tuple[str, str]]] = {
    "Set up": {
        "install": ("install", "Add harnez's hooks to your agents' settings."),
        "uninstall": ("install", "Remove all that `harnez install` added."),
        "config": ("config", "Show each setting in force, and where it comes from."),
        "schema": ("schema", "Print the JSON Schema of one of harnez's formats."),
    },
    "Record": {
        "exec": ("hot", "Run a command under a time limit, and record how it ended."),
        "rate": ("hot", "Score a call that went wrong."),
        "hook": ("hot", "Answer a host's hook."),
        "import": ("history", "Read the calls in your agents' existing transcripts."),
        "record": ("record", "Record the calls of any agent framework, from JSON Lines."),
    },
    "Read": {
        "stats": ("stats", "Show how often calls fail."),
        "report": ("report", "Sum up the week on one page."),
        "failures": ("failures", "Rank the faults that cost the most, with what fixed them."),
        "advise": ("advise", "Say what to change so that recurring failures stop."),
        "session": ("session", "Show where a session got stuck, and what it left open."),
        "ticket": ("session", "Show what a ticket took, and what is still open."),
        "timeouts": ("timeouts", "Show how long each program takes, and the limit to set."),
        "dashboard": ("dashboard", "Open a live dashboard in the browser."),
        "log": ("calls", "List the latest calls."),
        "show": ("calls", "Show one call in full."),
        "sql": ("calls", "Run a read-only query on the views."),
    },
    "Feedback": {
        "init": ("init", "Choose how agents report what they find."),
        "generate": ("init", "Update the harnez block in the agents' instructions."),
        "feedback": ("feedback", "Report, triage and promote bugs, ideas and questions."),
        "mcp": ("mcp", "Serve feedback, rating and reports as MCP tools."),
    },
    "Teach": {
        "lessons": ("lessons", "Turn failures into rules, and measure whether they work."),
        "check": ("check", "Run the project's checks."),
    },
    "Share": {
        "export": ("export", "Send calls to a shared folder or to OpenTelemetry."),
    },
    "Look after the store": {
        "doctor": ("doctor", "Check the store, the daemon and each host's hooks."),
        "daemon": ("daemon", "Keep the database up to date in the background."),
        "prune": ("removal", "Remove what is older than an age."),
        "forget": ("removal", "Remove a session or a project."),
        "backup": ("backup", "Copy the store into one file."),
        "restore": ("backup", "Add to the store what a backup has and it lacks."),
    },
}
