-- What did the agent rate 1 or 2 in the swept sessions, and which call was that?
WITH swept AS (SELECT unnest($sessions::VARCHAR[]) AS session_id)
SELECT
    ratings.session_id,
    ratings.tool,
    ratings.score,
    ratings.summary,
    calls.id AS call_id,
    coalesce(calls.command, calls.tool) AS command,
    calls.signature,
    calls.signature_text
FROM ratings
LEFT JOIN (FROM calls SEMI JOIN swept USING (session_id)) AS calls ON calls.id = ratings.call_id
WHERE ratings.session_id IN (FROM swept)
    AND ratings.score <= 2
    AND ratings.rated_at >= coalesce($since::TIMESTAMP, ratings.rated_at)
    AND coalesce($project::VARCHAR, ratings.project_id)
        IN (ratings.project_id, lower(ratings.project))
ORDER BY ratings.rated_at, ratings.id
