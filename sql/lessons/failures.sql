-- How often did each of some signatures fail, where last, and what fixed it most often?
WITH wanted AS (
    FROM internal.failures
    WHERE signature IN (SELECT unnest($signatures::VARCHAR[]))
        AND coalesce($project::VARCHAR, project_id) IN (project_id, lower(project))
), latest AS (
    SELECT
        signature,
        signature_text AS text,
        failure_class,
        coalesce(program, tool) AS program,
        count(*) OVER alike AS failure_count,
        count(masked_evidence) OVER alike AS hidden_count,
        count(DISTINCT session_id) OVER alike AS session_count,
        id AS call_id,
        started_at AS last_seen_at,
        command
    FROM wanted
    WINDOW alike AS (PARTITION BY signature)
    QUALIFY row_number() OVER (PARTITION BY signature ORDER BY started_at DESC, id) = 1
), fixes AS (
    SELECT
        signature,
        fix,
        unnest(arg_max({
            'fixed_command': command, 'task': failed_task, 'fix_kind': fix_kind,
            'fix_value': fix_value
        }, started_at)),
        count(*) AS fix_count
    FROM wanted
    WHERE fix IS NOT NULL
    GROUP BY signature, fix
    QUALIFY row_number() OVER (
        PARTITION BY signature ORDER BY count(*) DESC, max(started_at) DESC, fix
    ) = 1
)
SELECT latest.*, fix, fixed_command, task, fix_kind, fix_value, coalesce(fix_count, 0) AS fix_count
FROM latest LEFT JOIN fixes USING (signature)
