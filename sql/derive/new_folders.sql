-- The folders that are not known yet, or of which more is known now.

SELECT seen.*
FROM (
    SELECT
        cwd, min(project) AS project, project_id, min(remote) AS remote,
        coalesce(bool_or(on_branch), false) AS on_branch
    FROM gathered WHERE cwd IS NOT NULL AND project_id IS NOT NULL AND project IS NOT NULL
    GROUP BY cwd, project_id
) AS seen
LEFT JOIN internal.folders AS known
    ON known.cwd = seen.cwd AND known.seen_project_id = seen.project_id
WHERE known.cwd IS NULL
    OR seen.on_branch > known.on_branch
    OR least(seen.remote, known.remote) IS DISTINCT FROM known.remote;
