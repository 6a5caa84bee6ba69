-- How often could each rule's failure have happened, and how often did it, by session and day?
-- An opportunity is a call of a program that has failed in this way, in a project where it has.
-- `measured_rules` is a temporary table with each rule's name, signatures and date.
WITH named AS (
    SELECT name, since, since - to_days($days::INTEGER) AS start, unnest(signatures) AS signature
    FROM measured_rules
), scope AS (
    SELECT DISTINCT name, since, start, project_id, coalesce(program, tool) AS actor
    FROM named
    JOIN calls USING (signature)
    WHERE started_at >= start AND project_id = coalesce($project_id::VARCHAR, project_id)
)
SELECT
    scope.name,
    started_at >= scope.since AS is_after,
    epoch(min(started_at)) AS first_at,
    count(*) AS opportunity_count,
    count(named.signature) AS failure_count
FROM calls
JOIN scope ON scope.project_id = calls.project_id AND actor = coalesce(program, tool)
LEFT JOIN named ON named.name = scope.name AND named.signature = calls.signature
WHERE internal.is_counted(outcome) AND started_at >= scope.start
GROUP BY scope.name, is_after, session_id, started_at::DATE
