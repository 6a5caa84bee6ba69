-- The recent calls with a large output, and the polls of some tasks, in order of time. Each has the
-- totals that it is to be held against: its project's tokens, and the calls of its task.

SELECT
    id, started_at, session_id, project, project_id, tool, task, target, wait_kind, is_large,
    if(is_large, carried_tokens, tokens) AS tokens, project_tokens, task_call_count,
    project_last_at
FROM (
    SELECT
        *,
        sum(tokens) OVER (PARTITION BY project_id) AS project_tokens,
        count(*) OVER (PARTITION BY project_id, tool, task) AS task_call_count
    FROM (
        SELECT
            id, started_at, session_id, project, project_id, tool, task, target, wait_kind, tokens,
            project_last_at, carried_tokens,
            is_large AND NOT is_edit AND is_waiting IS NOT TRUE AS is_large
        FROM internal.spending_matching($filters)
        JOIN (
            SELECT project_id, max(started_at) AS project_last_at
            FROM internal.calls_matching($filters) GROUP BY project_id
        ) USING (project_id)
        WHERE started_at > project_last_at - to_days($days)
    )
)
WHERE is_large OR (wait_kind <> 'watch' AND list_contains($polled_tasks, task))
ORDER BY started_at, id;
