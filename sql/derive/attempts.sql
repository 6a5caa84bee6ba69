-- The calls that bear on whether and how a failure was resolved: a session's, from its first failure.

WITH failing AS (
    SELECT
        session_id,
        min(began) AS first_failure,
        list(DISTINCT coalesce(program, tool)) AS names,
        -- Another program may then do the job: a stand-in, or the one that a wrapper was to start.
        bool_or(failure_class IN ('missing_program', 'usage')) AS takes_any_program
    FROM merged JOIN signed USING (id)
    GROUP BY session_id
),
attempts AS (
    FROM merged JOIN failing USING (session_id) LEFT JOIN signed USING (id)
    WHERE began >= first_failure AND outcome NOT IN ('denied', 'cancelled')
)
SELECT
    session_id, project_id, id, began, coalesce(ended, began), coalesce(program, tool),
    CASE WHEN tool = 'Bash' THEN coalesce(command, digest, id) ELSE tool END,
    command, cwd, internal.is_pass(outcome, exit_masked, masked_result),
    outcome IN ('ok', 'unknown') AND signature IS NULL,
    effect, coalesce(signature, ''), signature_text, failure_class
FROM attempts
WHERE effect IS NOT NULL OR program = 'cd' OR takes_any_program OR coalesce(program, tool) IN names
ORDER BY session_id, project_id, began, id;
