-- When did each check run, and which try was it?
CREATE OR REPLACE VIEW check_runs AS
WITH runs AS (
    SELECT
        *,
        -- A session's tries at one check belong together up to and including the pass.
        count(*) FILTER (status = 'ok') OVER (
            PARTITION BY session_id, project_id, tool ORDER BY ts, id
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS earlier_passes
    FROM internal.events_in_projects
    WHERE kind = 'check'
)
SELECT
    id,
    make_timestamp(ts) AS ran_at,
    session_id,
    agent,
    project,
    project_id,
    tool AS check_name,
    status AS outcome,
    row_number() OVER (
        PARTITION BY session_id, project_id, tool, earlier_passes ORDER BY ts, id
    ) AS try_number,
    try((data ->> 'violation_count')::INTEGER) AS violation_count,
    try((data -> 'fields')::VARCHAR[]) AS fields
FROM runs;
