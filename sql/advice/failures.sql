-- Each project's recent failures of the set-up, in order of time.

SELECT
    id, started_at, session_id, project, project_id, tool, coalesce(failed_task, task) AS task,
    command, cwd, target, signature, signature_text AS text, failure_class, cause, resolution,
    tokens, fix, fix_kind, fix_value
FROM (
    FROM internal.failures_matching($filters)
    WHERE signature IS NOT NULL AND project_id IS NOT NULL
    QUALIFY started_at > max(started_at) OVER (PARTITION BY project_id) - to_days($days)
)
WHERE cause IS NOT NULL
ORDER BY started_at, id;
