-- Which commands have fixed each fault, and how often?
CREATE OR REPLACE VIEW failure_fixes AS
SELECT
    signature,
    fix,
    resolution,
    count(*) AS fix_count,
    count(DISTINCT session_id) AS session_count,
    max(started_at) AS last_seen_at
FROM internal.failures
WHERE fix IS NOT NULL
GROUP BY signature, fix, resolution;
