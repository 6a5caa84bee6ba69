-- Each project's recent failures, by signature, task and file, with the fix that worked most often.

WITH recent AS (
    FROM internal.failures_matching($filters)
    WHERE signature IS NOT NULL AND project_id IS NOT NULL AND failure_class <> 'edit_mismatch'
    QUALIFY started_at > max(started_at) OVER (PARTITION BY project_id) - to_days($days)
),
fixes AS (
    SELECT
        project_id, signature, task, fix, fix_kind, fix_value, count(*) AS fix_count,
        count(DISTINCT session_id) AS fix_session_count
    FROM recent WHERE fix IS NOT NULL
    GROUP BY project_id, signature, task, fix, fix_kind, fix_value
    QUALIFY row_number() OVER (
        PARTITION BY project_id, signature, task ORDER BY count(*) DESC, max(started_at) DESC, fix
    ) = 1
),
faults AS (
    SELECT
        project_id, signature, task, target,
        min(project) AS project, min(signature_text) AS text, min(failure_class) AS failure_class,
        min(tool) AS tool, min(program) AS program, arg_max(command, (started_at, id)) AS command,
        count(*) AS failure_count, list(DISTINCT session_id) AS sessions,
        sum(tokens)::BIGINT AS lost_tokens, min(started_at) AS first_at, max(started_at) AS last_at
    FROM recent GROUP BY ALL
)
SELECT faults.*, fix, fix_kind, fix_value, fix_count, fix_session_count
FROM faults LEFT JOIN fixes
    ON fixes.project_id = faults.project_id AND fixes.signature = faults.signature
    AND fixes.task IS NOT DISTINCT FROM faults.task
WHERE text IS NOT NULL
ORDER BY failure_count DESC, last_at DESC, faults.signature, faults.task, target;
