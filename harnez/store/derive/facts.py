"""Work out what each call's command or tool says of it: its program, masking and effect."""

from functools import lru_cache

from harnez.core.versions import DERIVATION_VERSION
from harnez.hosts import HOSTS, adapter
from harnez.hosts.tools import is_rating_tool, tool_effect
from harnez.journal.calls import SHELL_TOOL
from harnez.shell.classify import CommandFacts, classify
from harnez.store.sql import Connection, column_types, put_rows, shipped_sql

_TOOL_COLUMNS = {"agent": "VARCHAR", "tool": "VARCHAR", "effect": "VARCHAR", "only_rates": "BOOL"}


@lru_cache(maxsize=32_768)
def classify_cached(command: str, errexit_works: bool) -> CommandFacts:
    """The reader of a transcript asks about the same commands just before. Each batch clears it."""
    return classify(command, errexit_works=errexit_works)


def classify_calls(db: Connection) -> None:
    """Define the temporary view `classified`, from `gathered`."""
    new = db.execute(shipped_sql("derive/new_commands")).fetchall()
    commands = [
        {
            "session_id": session_id,
            "command_hash": command_hash,
            "derivation_version": DERIVATION_VERSION,
            **vars(classify_cached(command, agent not in HOSTS or adapter(agent).errexit_works)),
        }
        for session_id, command_hash, command, agent in new
    ]
    classify_cached.cache_clear()
    if commands:
        put_rows(db, "new_commands", column_types(db, "internal.commands"), commands)
        db.execute("INSERT INTO internal.commands BY NAME FROM new_commands")
    query = "SELECT DISTINCT agent, tool FROM gathered WHERE kind = 'call' AND tool <> ?"
    tools = [
        {
            "agent": agent,
            "tool": tool,
            "effect": tool_effect(agent, tool),
            "only_rates": is_rating_tool(tool),
        }
        for agent, tool in db.execute(query, [SHELL_TOOL]).fetchall()
    ]
    put_rows(db, "tools", _TOOL_COLUMNS, tools)
    db.execute(shipped_sql("derive/classified"))
