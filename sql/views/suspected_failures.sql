-- Which calls exited 0 behind a pipe, `;` or `||`, though their output reports a failure?
CREATE OR REPLACE MACRO internal.suspected_failures(filters) AS TABLE
SELECT
    id, started_at, session_id, agent, model, project, project_id, ticket, tool, program, command,
    duration_ms, suspect AS evidence
FROM internal.failures_matching(filters)
WHERE suspect IS NOT NULL;

CREATE OR REPLACE VIEW suspected_failures AS FROM internal.suspected_failures(internal.no_filters());
