-- Which calls could be the sample of each id that rules list? The latest few of each signature that
-- has or had the id, the commonest signature first, with the fields of `FailedCall`.
SELECT
    listed,
    signature,
    tool,
    program,
    if(facts_version IS NULL, command, NULL) AS command,
    error,
    if(masked_result = 'failed', 0, exit_code) AS exit_code,
    outcome = 'timeout' AS timed_out,
    task,
    check_kind
FROM (
    SELECT *, unnest(list_prepend(signature, coalesce(former_signatures, []))) AS listed
    FROM internal.calls
    WHERE signature IS NOT NULL
        AND coalesce($project::VARCHAR, project_id) IN (project_id, lower(project))
)
WHERE listed IN (SELECT unnest($signatures::VARCHAR[]))
QUALIFY row_number() OVER (PARTITION BY listed, signature ORDER BY started_at DESC, id) <= 5
ORDER BY count(*) OVER (PARTITION BY listed, signature) DESC, signature, started_at DESC, id
