"""Find a ticket's page in its tracker."""

import os
from urllib.parse import quote

from harnez.calls.context import ProjectContext
from harnez.store.sql import Connection

_CHECKOUTS = """
    SELECT DISTINCT project_id, disk_root
    FROM (SELECT DISTINCT project_id FROM internal.calls_and_ratings WHERE ticket = ?)
    LEFT JOIN internal.folders USING (project_id) ORDER BY ALL
"""


def ticket_link(db: Connection, ticket: str) -> str | None:
    """Return the link that `tickets.link` gives, in a checkout of one of the ticket's projects."""
    found = db.execute(_CHECKOUTS, [ticket]).fetchall()
    ids = {project_id for project_id, _ in found}
    roots = [os.curdir, *(root for _, root in found if root and os.path.isdir(root))]
    name = ticket.rpartition("/")[2]
    number = name.partition("-")[0]
    for context in map(ProjectContext, roots):
        if (link := context.settings["tickets.link"]) and context.project_key in ids:
            return str(link).replace("{ticket}", quote(number if number.isdigit() else name, ""))
    return None
