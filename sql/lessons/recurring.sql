-- Which of a session's failures recur: three times in it, or in another session too?
SELECT
    signature,
    any_value(signature_text) AS signature_text,
    count(*) FILTER (is_here) AS here_count,
    count(*) AS failure_count,
    count(DISTINCT session_id) AS session_count,
    arg_max(id, started_at) FILTER (is_here) AS call_id,
    arg_max(coalesce(command, tool), started_at) FILTER (is_here) AS command
FROM (SELECT *, session_id = $session_id AS is_here FROM calls)
WHERE signature IN (SELECT signature FROM calls WHERE session_id = $session_id)
    AND project_id = coalesce($project_id::VARCHAR, project_id)
GROUP BY signature
HAVING here_count >= 3 OR (here_count >= 1 AND session_count >= 2)
ORDER BY failure_count DESC, signature
