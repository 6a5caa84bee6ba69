-- How often could a rule's failure have happened, and how often did it, in each session and day?
-- A chance is a call of a program that has failed in this way, in a project where it has.
WITH counted AS NOT MATERIALIZED (
    SELECT
        started_at,
        session_id,
        project_id,
        coalesce(program, tool) AS actor,
        coalesce(list_contains($signatures, signature), false) AS recurred
    FROM calls
    WHERE internal.is_counted(outcome)
        AND started_at >= $since::TIMESTAMP - to_days($days::INTEGER)
        AND ($project_id::VARCHAR IS NULL OR project_id = $project_id)
)
SELECT
    started_at >= $since::TIMESTAMP AS is_after,
    epoch(min(started_at)) AS first_at,
    count(*) AS opportunity_count,
    count(*) FILTER (recurred) AS failure_count
FROM counted
SEMI JOIN (SELECT DISTINCT project_id, actor FROM counted WHERE recurred) USING (project_id, actor)
GROUP BY is_after, session_id, started_at::DATE
