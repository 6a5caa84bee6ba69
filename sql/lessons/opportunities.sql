-- How often could each rule's failure have happened, and how often did it, by session and day?
-- An opportunity is a call of a program that has failed in this way, in a project where it has.
-- Two temporary tables hold each rule's name, signatures and date, and each adapter's version.
WITH rules AS (
    SELECT *, since - to_days($days::INTEGER) AS start FROM measured_rules
), compared AS NOT MATERIALIZED (
    SELECT
        *,
        coalesce(program, tool) AS actor,
        list_prepend(signature, coalesce(former_signatures, [])) AS signature_ids
    FROM internal.calls LEFT JOIN adapters USING (agent)
    WHERE (started_at >= $until::TIMESTAMP) IS NOT TRUE AND (NOT $only_current OR (
        (adapter_version < adapters.version) IS NOT TRUE
        AND (facts_version < $derivation_version) IS NOT TRUE
    ))
), scope AS (
    SELECT DISTINCT name, since, start, signatures, project_id, actor
    FROM rules JOIN compared ON list_has_any(signature_ids, signatures)
    WHERE signature IS NOT NULL AND started_at >= start
        AND coalesce($project::VARCHAR, project_id) IN (project_id, lower(project))
)
SELECT
    name,
    started_at >= since AS is_after,
    epoch(min(started_at)) AS first_at,
    count(*) AS opportunity_count,
    count(*) FILTER (list_has_any(signature_ids, signatures)) AS failure_count
FROM compared JOIN scope USING (project_id, actor)
WHERE internal.is_counted(outcome) AND started_at >= start
GROUP BY name, is_after, session_id, started_at::DATE
