-- Which calls exited 0 behind a pipe, `;` or `||`, though a step of theirs failed?
CREATE OR REPLACE MACRO internal.suspected_failures(filters) AS TABLE
SELECT
    id, started_at, session_id, agent, model, project, project_id, ticket, tool, program, command,
    duration_ms, suspect AS evidence,
    masked_evidence, task, signature, signature_text, failure_class
FROM internal.failures_matching(filters)
WHERE masked_evidence IS NOT NULL;

CREATE OR REPLACE VIEW suspected_failures AS FROM internal.suspected_failures(internal.no_filters());
