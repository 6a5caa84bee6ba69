-- What did the agents call, and how did each call end?
CREATE OR REPLACE MACRO internal.public_calls(filters) AS TABLE
SELECT
    id, started_at, session_id, subagent_id, agent, model, project, project_id, cwd,
    tool, program, command, call_type, outcome, exit_code, timed_out, timeout_s, timeout_source,
    duration_ms, error, ticket, score, rateable,
    exit_masked, signature, signature_text, failure_class,
    task, target, masked_result, masked_evidence, tokens, cost_usd
FROM internal.calls_matching(filters);

CREATE OR REPLACE VIEW calls AS FROM internal.public_calls(internal.no_filters());
