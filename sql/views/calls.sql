-- What did the agents call, and how did each call end?
CREATE OR REPLACE VIEW calls AS
SELECT
    id, started_at, session_id, subagent_id, agent, model, project, project_id, cwd,
    tool, program, command, call_type, outcome, exit_code, timed_out, timeout_s, timeout_source,
    duration_ms, error, ticket, score, rateable,
    exit_masked, signature, signature_text, failure_class
FROM internal.calls;
