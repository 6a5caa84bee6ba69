-- The recent calls with a large output, and the polls of some tasks, in order of time. Each has the
-- totals that it is to be held against: its project's tokens, and the calls of its task.

SELECT
    id, started_at, session_id, project, project_id, tool, task, target, wait_kind, is_large,
    if(is_large AND tokens IS NOT NULL, carried_tokens, tokens) AS tokens,
    sum(recent.tokens) OVER (PARTITION BY project_id) AS project_tokens,
    count(*) OVER (PARTITION BY project_id, tool, task) AS task_call_count,
    project_last_at
FROM (
    SELECT
        id, started_at, session_id, project, project_id, tool, task, target, wait_kind, tokens,
        carried_tokens,
        internal.is_large(output_chars) AND NOT is_edit AND is_waiting IS NOT TRUE AS is_large,
        max(started_at) OVER (PARTITION BY project_id) AS project_last_at
    FROM internal.calls_matching($filters)
    WHERE project_id IS NOT NULL
    QUALIFY started_at > project_last_at - to_days($days)
) AS recent
QUALIFY is_large OR (wait_kind <> 'watch' AND list_contains($polled_tasks, task))
ORDER BY started_at, id;
