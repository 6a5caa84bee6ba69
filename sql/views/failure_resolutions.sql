-- Did each failure's command pass later in its session, how soon, and thanks to what?
CREATE OR REPLACE VIEW failure_resolutions AS
SELECT
    id, started_at, session_id, agent, model, project, project_id, ticket, tool, program, command,
    signature, signature_text, failure_class, score, summary,
    resolution IS NOT NULL AS resolved, resolution, recovery_ms, fix
FROM internal.failures
WHERE signature IS NOT NULL;
