-- For each of some projects (all if $1 is NULL), the fix that worked most often for each fault.
-- A signature that many faults share says too little, so there the command must match too.

WITH counted AS (
    SELECT
        project_id,
        signature,
        CASE
            WHEN failure_class IN ('missing_file', 'timeout', 'crash', 'resource')
                OR regexp_matches(signature_text, ': (exit -?\d+|failed)$')
            THEN trim(command)
        END AS only_for,
        fix,
        arg_max(resolution, started_at) AS resolution,
        count(*) AS times,
        max(started_at) AS last_at
    FROM internal.failures
    WHERE fix IS NOT NULL AND project_id IS NOT NULL
        AND ($1::VARCHAR[] IS NULL OR list_contains($1::VARCHAR[], project_id))
    GROUP BY project_id, signature, only_for, fix
),
best AS (
    FROM counted
    QUALIFY row_number() OVER (
        PARTITION BY project_id, signature, only_for ORDER BY times DESC, last_at DESC, fix
    ) = 1
)
SELECT project_id, signature, only_for, fix, resolution, times
FROM best
QUALIFY row_number() OVER (PARTITION BY project_id ORDER BY last_at DESC, signature) <= $2
ORDER BY project_id, signature, only_for;
