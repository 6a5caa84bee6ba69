-- Did each failure's command pass later in its session, how soon, and thanks to what?
CREATE OR REPLACE MACRO internal.failure_resolutions(filters) AS TABLE
SELECT
    id, started_at, session_id, agent, model, project, project_id, ticket, tool, program, command,
    signature, signature_text, failure_class, score, summary,
    resolution IS NOT NULL AS resolved, resolution, recovery_ms, fix,
    masked_evidence IS NOT NULL AS hidden, task, target, origin
FROM internal.failures_matching(filters)
WHERE signature IS NOT NULL;

CREATE OR REPLACE VIEW failure_resolutions AS FROM internal.failure_resolutions(internal.no_filters());
