-- Which were the last three calls before each prompt, in the turn that it answers?
-- A temporary table holds each prompt's number, session and time, and the time of the one before.
SELECT
    number,
    calls.id,
    row_number() OVER (PARTITION BY number ORDER BY started_at DESC, calls.id) AS distance,
    signature,
    signature_text,
    program,
    command,
    coalesce(started_at + to_milliseconds(recovery_ms) < said_at, false) AS had_passed
FROM prompts JOIN internal.calls USING (session_id)
WHERE started_at < said_at
    AND started_at >= coalesce(turn_began_at, started_at)
    AND subagent_id IS NULL
    AND internal.is_counted(outcome)
    AND coalesce($project::VARCHAR, project_id) IN (project_id, lower(project))
QUALIFY distance <= 3 AND signature IS NOT NULL
ORDER BY number, distance
