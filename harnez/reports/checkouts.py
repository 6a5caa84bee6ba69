"""Find where a stored project is on this machine."""

import os

from harnez.calls.context import ProjectContext
from harnez.core.known_projects import stored_id
from harnez.core.project import find_project
from harnez.store.sql import Connection

_ROOTS = "SELECT DISTINCT disk_root FROM internal.folders WHERE project_id = ? ORDER BY 1"


def checkout_of(
    db: Connection, project_id: str, project: str, here: ProjectContext
) -> ProjectContext | None:
    """Find a project on this machine: `here`, else a folder that its calls ran in."""
    if here.is_in_project(project_id, project):
        return here
    for (root,) in db.execute(_ROOTS, [project_id]).fetchall():
        if root and os.path.isdir(root) and stored_id(find_project(root)) == project_id:
            return ProjectContext(root)
    return None
