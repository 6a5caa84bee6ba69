-- Each project's recent failures of the set-up, in order of time.
-- A call that a hook denied has not failed, and so has no signature, but its reason is advice too.

SELECT *
FROM (
    SELECT
        id, started_at, session_id, project, project_id, tool, coalesce(failed_task, task) AS task,
        command, cwd, target, signature, signature_text AS text, failure_class, cause, resolution,
        tokens, fix, fix_kind, fix_value
    FROM internal.failures_matching($filters) WHERE signature IS NOT NULL
    UNION ALL BY NAME
    SELECT
        id, started_at, session_id, project, project_id, tool, task, command, cwd, target,
        error AS text, 'refused' AS failure_class, 'error' AS cause, tokens
    FROM internal.calls_matching($filters) WHERE outcome = 'denied' AND error <> ''
)
WHERE project_id IS NOT NULL
QUALIFY started_at > max(started_at) OVER (PARTITION BY project_id) - to_days($days)
    AND cause IS NOT NULL
ORDER BY started_at, id;
