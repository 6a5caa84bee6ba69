-- The recent calls with a large output, and the polls of some tasks, in order of time. Each has the
-- totals that it is to be held against: its project's tokens, and the calls of its task.

WITH matching AS (
    SELECT
        id, started_at, session_id, project, project_id, tool, task, target, wait_kind, tokens,
        carried_tokens,
        internal.is_large(output_chars) AND NOT is_edit AND is_waiting IS NOT TRUE AS is_large
    FROM internal.calls_matching($filters)
), recent AS (
    FROM matching
    JOIN (SELECT project_id, max(started_at) AS project_last_at FROM matching GROUP BY ALL)
        USING (project_id)
    WHERE started_at > project_last_at - to_days($days)
), totals AS (
    SELECT
        project_id, tool, task, count(*) AS task_call_count,
        sum(sum(tokens)) OVER (PARTITION BY project_id) AS project_tokens
    FROM recent GROUP BY project_id, tool, task
)
SELECT
    id, started_at, session_id, project, project_id, tool, recent.task, target, wait_kind, is_large,
    if(is_large AND tokens IS NOT NULL, carried_tokens, tokens) AS tokens,
    project_tokens, task_call_count, project_last_at
FROM recent JOIN totals USING (project_id, tool)
WHERE recent.task IS NOT DISTINCT FROM totals.task
    AND (is_large OR (wait_kind <> 'watch' AND list_contains($polled_tasks, recent.task)))
ORDER BY started_at, id;
