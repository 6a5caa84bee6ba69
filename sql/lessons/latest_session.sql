-- Which was a project's last session? An agent's goes before a terminal's.
SELECT arg_max(session_id, (agent IS NOT NULL, started_at))
FROM internal.calls_and_ratings
WHERE ? IN (project_id, lower(project))
