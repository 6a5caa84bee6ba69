-- Which failures of the swept sessions recur: three times in one of them, or in another session?
WITH by_session AS (
    SELECT
        signature,
        session_id,
        max(started_at) AS last_at,
        count(*) FILTER (
            session_id IN (SELECT unnest($sessions::VARCHAR[]))
            AND started_at >= coalesce($since::TIMESTAMP, started_at)
        ) AS swept_count
    FROM internal.failures
    WHERE signature IS NOT NULL
        AND coalesce($project::VARCHAR, project_id) IN (project_id, lower(project))
    GROUP BY signature, session_id
)
SELECT
    signature,
    arg_max(session_id, last_at) FILTER (swept_count > 0) AS session_id,
    max(swept_count) >= 3 AS is_repeated
FROM by_session
GROUP BY signature
HAVING is_repeated OR (max(swept_count) >= 1 AND count(*) >= 2)
