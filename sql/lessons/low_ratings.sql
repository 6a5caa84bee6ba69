-- What did the agent rate 1 or 2 in a session, and which call was that?
SELECT
    ratings.tool,
    ratings.score,
    ratings.summary,
    calls.id AS call_id,
    coalesce(calls.command, calls.tool) AS command,
    calls.signature,
    calls.signature_text
FROM ratings
LEFT JOIN (SELECT * FROM calls WHERE session_id = $session_id) AS calls ON calls.id = ratings.call_id
WHERE ratings.session_id = $session_id
    AND ratings.score <= 2
    AND ratings.project_id = coalesce($project_id::VARCHAR, ratings.project_id)
ORDER BY ratings.rated_at, ratings.id
