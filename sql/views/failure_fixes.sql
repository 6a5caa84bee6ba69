-- Which commands have fixed each fault, and how often?
CREATE OR REPLACE MACRO internal.failure_fixes(filters) AS TABLE
SELECT
    signature,
    fix,
    resolution,
    count(*) AS fix_count,
    count(DISTINCT session_id) AS session_count,
    max(started_at) AS last_seen_at
FROM internal.failures_matching(filters)
WHERE fix IS NOT NULL
GROUP BY signature, fix, resolution;

CREATE OR REPLACE VIEW failure_fixes AS FROM internal.failure_fixes(internal.no_filters());
